// The variance of each column, from one reading of the matrix. `src/cuda/plans/columns.rs` plans
// it.
//
// Parts of a column are merged by Chan, Golub and LeVeque's formula. Cells are first scaled by a
// power of two near 1 / sqrt(rows), so the sum of squares overflows only if the variance does.
#pragma once

#include "columns.cuh"

// The mean is `first + offset`, where `first` is one of the cells: a large mean costs no digits.
template <class T>
struct alignas(16) Moments {
  T count, first, offset, squares;
};

template <class T>
RK_INLINE Moments<T> merge(Moments<T> a, Moments<T> b) {
  if (a.count == 0) return b;
  if (b.count == 0) return a;
  const T count = a.count + b.count, share = b.count / count;
  const T gap = (b.first - a.first) + (b.offset - a.offset);
  return {count, a.first, fma(gap, share, a.offset),
          fma(gap * gap, a.count * share, a.squares + b.squares)};
}

// Merges any number of parts in turn, with a compensated sum of their squares.
template <class T>
class RunningMoments {
 public:
  RK_INLINE void add(Moments<T> part) {
    so_far_ = merge(so_far_, part);
    squares_.add(so_far_.squares);
    so_far_.squares = 0;
  }

  RK_INLINE Moments<T> total() const {
    return {so_far_.count, so_far_.first, so_far_.offset, squares_.total()};
  }

 private:
  Moments<T> so_far_{};
  Compensated<T> squares_;
};

template <class T>
RK_INLINE T variance(Moments<T> column, T scale) {
  return column.squares / (column.count * scale * scale);
}

// Column `k` of the first `count` packs.
template <class T>
RK_INLINE Moments<T> moments_of(const Array<Pack<T>, kGroup> &packs, int count, int k, T scale) {
  const T first = packs[0][k] * scale;
  T cells[kGroup], offset = 0, squares = 0;
#pragma unroll
  for (int g = 0; g < kGroup; ++g) {
    cells[g] = g < count ? fma(packs[g][k], scale, -first) : 0;
    offset += cells[g];
  }
  offset = count == kGroup ? offset * (T(1) / kGroup) : offset / T(count);
#pragma unroll
  for (int g = 0; g < kGroup; ++g) {
    if (g < count) squares = fma(cells[g] - offset, cells[g] - offset, squares);
  }
  return {T(count), first, offset, squares};
}

// With one band it gives the variances. With several it leaves a row of `bands` for each.
template <class T>
RK_INLINE void col_moments(Matrix<T> y, Moments<T> *bands, Matrix<T> x, T scale) {
  using Columns = Array<Moments<T>, kLanes<T>>;
  RunningMoments<T> running[kLanes<T>];
  for_groups(x, [&](const Array<Pack<T>, kGroup> &packs, int count) {
#pragma unroll
    for (int k = 0; k < kLanes<T>; ++k) running[k].add(moments_of(packs, count, k, scale));
  });
  Columns columns;
#pragma unroll
  for (int k = 0; k < kLanes<T>; ++k) columns[k] = running[k].total();
  columns = join_down(columns, [](Columns a, const Columns &b) {
#pragma unroll
    for (int k = 0; k < kLanes<T>; ++k) a[k] = merge(a[k], b[k]);
    return a;
  });
#pragma unroll
  for (int k = 0; k < kLanes<T>; ++k) {
    const Size col = own_col(x) + k;
    if (threadIdx.y > 0 || col < 0 || col >= x.cols) continue;
    if (gridDim.y == 1) {
      y.data[col] = variance(columns[k], scale);
    } else {
      bands[blockIdx.y * x.cols + col] = columns[k];
    }
  }
}

template <class T>
RK_INLINE void col_var(Matrix<T> y, const Moments<T> *bands, Size count, T scale) {
  const Size col = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  RunningMoments<T> running;
  for (Size band = threadIdx.y; band < count && col < y.cols; band += blockDim.y) {
    running.add(bands[band * y.cols + col]);
  }
  const Moments<T> column =
      join_down(running.total(), [](Moments<T> a, Moments<T> b) { return merge(a, b); });
  if (threadIdx.y == 0 && col < y.cols) y.data[col] = variance(column, scale);
}

RK_KERNEL(col_moments, kBlockWithoutSpills,
          (Matrix<T> y, Moments<T> *bands, Matrix<T> x, double scale),
          col_moments(y, bands, x, T(scale)))
RK_KERNEL(col_var, kBlock, (Matrix<T> y, const Moments<T> *bands, Size count, double scale),
          col_var(y, bands, count, T(scale)))
