// The engine for work along rows. `src/cuda/plans/rows.rs` plans it.
//
// A team holds a row in its registers, so memory is read once. A row too long for that is cut into
// segments with a block each, and the kernel runs twice: the first pass leaves a summary of each
// segment, and the second joins the summaries in a fixed order. Where there are many segments to
// write, only the first joins them, and the others follow in a third launch.
#pragma once

#include "pack.cuh"
#include "team.cuh"

// The largest team. A block of 1,024 has 64 registers for each thread, and softmax would spill.
constexpr int kRowThreads = 512;

// The packs that a thread holds, of all its inputs together.
constexpr int kHeld = 8;

struct alignas(16) Summary {
  unsigned char bytes[32];
};

enum Pass : Size { kSummarise, kJoin, kFollow };

struct Split {
  Size parts;     // Segments in a row.
  Size launched;  // How many of them this launch covers. `kFollow` skips the first.
  Pass pass;
  Summary *summaries;  // If there are several parts: for each row, theirs and then its own.
};

// A team's share of a row, in a kernel that holds `Inputs` matrices.
template <class T, int Inputs>
class Segment {
 public:
  static constexpr int kPacks = kHeld / Inputs;
  using Cells = Array<Pack<T>, kPacks>;

  // Packs follow the alignment of `lead`.
  RK_INLINE Segment(Split split, Matrix<T> lead) : split_(split) {
    const unsigned launched = split.launched;
    part_ = blockIdx.x % launched + (split.pass == kFollow);
    row_ = Size(blockIdx.x / launched) * blockDim.y + threadIdx.y;
    is_real_ = row_ < lead.rows;
    const int span = static_cast<int>(blockDim.x) * kPacks * kLanes<T>;
    const Size first = Size(part_) * span - misalignment(lead.row(row_));
    start_ = greater<Size>(first, 0);
    cols_ = is_real_ ? static_cast<int>(lesser(first + span, lead.cols) - start_) : 0;
    first_ = static_cast<int>(first - start_) + static_cast<int>(threadIdx.x) * kLanes<T>;
  }

  RK_INLINE Size row() const { return row_; }
  RK_INLINE bool is_split() const { return split_.parts > 1; }
  // Whether this is the one thread that writes a row's result.
  RK_INLINE bool leads() const { return is_real_ && part_ == 0 && threadIdx.x == 0; }
  // The column of a thread's `n`th cell.
  RK_INLINE Size col(int n) const { return start_ + at(n / kLanes<T>) + n % kLanes<T>; }

  RK_INLINE Cells load(Matrix<T> x, T padding) const {
    Cells cells;
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      cells[p] =
          at(p) < cols_ ? ::load(x.row(row_) + start_, at(p), cols_, padding) : splat(padding);
    }
    return cells;
  }

  // Calls `body(p, k)` for cell `k` of each pack `p` that is not all padding.
  template <class Body>
  RK_INLINE void each(Body body) const {
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      if (at(p) >= cols_) break;
#pragma unroll
      for (int k = 0; k < kLanes<T>; ++k) body(p, k);
    }
  }

  // The team's sum of `term(p, k)`, which must be 0 for padding.
  template <class Term>
  RK_INLINE T sum(Term term) const {
    Pack<T> sums{};
    each([&](int p, int k) { sums[k] += term(p, k); });
    T sum = sums[0] + sums[1];
    if constexpr (kLanes<T> == 4) sum += sums[2] + sums[3];
    return reduce_team(sum, T(0), Plus());
  }

  template <class Cell>
  RK_INLINE void store(Matrix<T> y, Cell cell) const {
#pragma unroll
    for (int p = 0; p < kPacks; ++p) {
      if (at(p) >= cols_) break;
      ::store(y.row(row_) + start_, at(p), cols_, pack_of<T>([&](int k) { return cell(p, k); }));
    }
  }

  // In a first pass, leaves the team's summary and returns true: the kernel is then done.
  template <class V>
  RK_INLINE bool hands_over(V summary) const {
    static_assert(sizeof(V) <= sizeof(Summary));
    if (split_.pass == kSummarise && threadIdx.x == 0) *slot<V>(part_) = summary;
    return split_.pass == kSummarise;
  }

  // The summary of the whole row: `join()`, unless an earlier launch has left it.
  template <class V, class Join>
  RK_INLINE V of_row(Join join) const {
    if (split_.pass == kFollow) return *slot<V>(split_.parts);
    const V joined = join();
    if (leads()) *slot<V>(split_.parts) = joined;
    return joined;
  }

  // In a second pass, joins `term(summary)` over the row's segments.
  template <class V, class R, class Term, class Join>
  RK_INLINE R join_parts(R identity, Term term, Join join) const {
    R joined = identity;
#pragma unroll 1
    for (Size part = threadIdx.x; part < split_.parts; part += blockDim.x) {
      joined = join(joined, term(*slot<V>(part)));
    }
    return reduce_team(joined, identity, join);
  }

  // As `join_parts` with `Plus`, but as accurate for any number of segments.
  template <class V, class Term>
  RK_INLINE T sum_parts(Term term) const {
    Compensated<T> sum;
#pragma unroll 1
    for (Size part = threadIdx.x; part < split_.parts; part += blockDim.x) {
      sum.add(term(*slot<V>(part)));
    }
    return reduce_team(sum.total(), T(0), Plus());
  }

  // Turns the team's sum into the row's. False in a first pass: the kernel is then done.
  RK_INLINE bool complete(T &sum) const {
    if (hands_over(sum)) return false;
    if (is_split()) sum = of_row<T>([&] { return sum_parts<T>([](T part) { return part; }); });
    return true;
  }

  // The same for any other reduction.
  template <class V, class Join>
  RK_INLINE bool complete(V &value, V identity, Join join) const {
    if (hands_over(value)) return false;
    if (is_split())
      value = join_parts<V>(
          identity, [](V part) { return part; }, join);
    return true;
  }

 private:
  RK_INLINE int at(int p) const { return first_ + p * static_cast<int>(blockDim.x) * kLanes<T>; }

  template <class V>
  RK_INLINE V *slot(Size part) const {
    return reinterpret_cast<V *>(split_.summaries + row_ * (split_.parts + 1) + part);
  }

  Split split_;
  Size row_, start_;
  unsigned part_;
  int first_, cols_;
  bool is_real_;
};
