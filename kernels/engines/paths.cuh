// The three products along paths through a binary tree. `src/cuda/plans/paths.rs` plans them.
//
// `t` has a row for each sample and a column for each step. `Paths` is any type whose `of(sample)`
// gives a path with an int `length` and a `node(step)`; RK_PATH_KERNELS declares its kernels.
#pragma once

#include "sort.cuh"
#include "sweep.cuh"
#include "team.cuh"

// t[i][step] += dot(weight[node], input[i]), with a team for each cell of t.
template <class T, class Paths>
RK_INLINE void path_forward(Paths paths, Matrix<T> t, Matrix<T> weight, Matrix<T> input) {
  const Size cell = Size(blockIdx.x) * blockDim.y + threadIdx.y, sample = cell / t.cols;
  const int step = static_cast<int>(cell - sample * t.cols);
  Size node = -1;
  if (sample < t.rows) {
    const auto path = paths.of(sample);
    if (step < path.length) node = path.node(step);
  }
  const T *w = weight.row(node), *x = input.row(sample);
  const Size cols = node < 0 ? 0 : input.cols, stride = Size(blockDim.x) * kLanes<T>;
  Pack<T> sums{};
  for (Size col = Size(threadIdx.x) * kLanes<T> - misalignment(w); col < cols; col += 2 * stride) {
    const Pack<T> w0 = load(w, col, cols), w1 = load(w, col + stride, cols);
    const Pack<T> x0 = load(x, col, cols), x1 = load(x, col + stride, cols);
    sums = pack_of<T>([&](int k) { return fma(w1[k], x1[k], fma(w0[k], x0[k], sums[k])); });
  }
  T dot = 0;
#pragma unroll
  for (const T sum : sums.cells) dot += sum;
  dot = reduce_team(dot, T(0), Plus());
  if (node >= 0 && threadIdx.x == 0) t.row(sample)[step] += dot;
}

// d_input[i] += the sum of t[i][step] * weight[node]
template <class T, class Paths>
RK_INLINE void path_grad_input(Size packs, Paths paths, Matrix<T> d_input, Matrix<T> t,
                               Matrix<T> weight) {
  generate<1>(packs, d_input, [&](Size sample, Size col) {
    const auto path = paths.of(sample);
    Pack<T> sum = load(d_input.row(sample), col, d_input.cols);
    for (int first = 0; first < path.length; first += kDepth) {
      Pack<T> rows[kDepth];
#pragma unroll
      for (int k = 0; k < kDepth; ++k) {
        if (first + k < path.length)
          rows[k] = load(weight.row(path.node(first + k)), col, weight.cols);
      }
#pragma unroll
      for (int k = 0; k < kDepth; ++k) {
        if (first + k < path.length) sum = add_scaled(sum, t.row(sample)[first + k], rows[k]);
      }
    }
    return sum;
  });
}

// The cells of t as keys of (node, sample, step). Sorted, those of one node lie together.
struct Steps {
  Key *keys;
  Size count, step_bits, node_shift;
  Size nowhere;  // The node of cells past the end of their path, which sorts last.

  RK_INLINE Key key(Size node, Size sample, Size step) const {
    return node << node_shift | sample << step_bits | step;
  }
  RK_INLINE Size node(Size at) const { return at < count ? keys[at] >> node_shift : nowhere; }
  RK_INLINE Size sample(Size at) const {
    return (keys[at] & ((1LL << node_shift) - 1)) >> step_bits;
  }
  RK_INLINE Size step(Size at) const { return keys[at] & ((1LL << step_bits) - 1); }
};

template <class Paths>
RK_INLINE void path_sort_steps(Paths paths, Steps steps, Size depth) {
  sort_tile(steps.keys, steps.count, [&](Size cell) {
    const Size sample = cell / depth;
    const int step = static_cast<int>(cell - sample * depth);
    const auto path = paths.of(sample);
    return steps.key(step < path.length ? path.node(step) : steps.nowhere, sample, step);
  });
}

// Sorted steps that one thread sums.
constexpr int kChunk = 8;

// d_weight[node] += the sum of t[i][step] * input[i], where an input without data is all ones.
//
// `spare` has a row for each chunk. A node whose steps began in an earlier chunk is summed there
// instead, so no row has two writers.
template <class T>
RK_INLINE void sum_steps(Size packs, Matrix<T> spare, Steps steps, Matrix<T> d_weight, Matrix<T> t,
                         Matrix<T> input) {
  generate<1>(packs, spare, [&](Size chunk, Size col) {
    const Size first = chunk * kChunk, inherited = chunk > 0 ? steps.node(first - 1) : -1;
    Size nodes[kChunk + 1];
    T factors[kChunk];
    Pack<T> rows[kChunk], olds[kChunk], sum{}, carried{};
#pragma unroll
    for (int k = 0; k < kChunk; ++k) nodes[k] = steps.node(first + k);
    nodes[kChunk] = -1;
#pragma unroll
    for (int k = 0; k < kChunk; ++k) {
      if (nodes[k] == steps.nowhere) break;
      const Size sample = steps.sample(first + k);
      const bool writes = nodes[k] != nodes[k + 1] && nodes[k] != inherited;
      factors[k] = t.row(sample)[steps.step(first + k)];
      rows[k] = input.data ? load(input.row(sample), col, spare.cols) : splat(T(1));
      olds[k] = load(d_weight.row(nodes[k]), col, writes ? spare.cols : 0);
    }
#pragma unroll
    for (int k = 0; k < kChunk; ++k) {
      if (nodes[k] == steps.nowhere) break;
      sum = add_scaled(sum, factors[k], rows[k]);
      if (nodes[k] == nodes[k + 1]) continue;
      if (nodes[k] == inherited) {
        carried = sum;
      } else {
        store(d_weight.row(nodes[k]), col, spare.cols, olds[k] + sum);
      }
      sum = {};
    }
    return carried;
  });
}

// The first chunk that inherited a node adds the spare rows of all that did, in order.
template <class T>
RK_INLINE void join_steps(Size packs, Matrix<T> spare, Steps steps, Matrix<T> d_weight) {
  const auto join = [&](Size chunk, Size col, Size node) {
    const auto inherits = [&](Size c) { return c > 0 && steps.node(c * kChunk - 1) == node; };
    if (node == steps.nowhere || !inherits(chunk) || inherits(chunk - 1)) return;
    Compensated<T> totals[kLanes<T>];
    for (; steps.node(chunk * kChunk) == node; chunk += kChunk) {
      Pack<T> rows[kChunk];
#pragma unroll
      for (int k = 0; k < kChunk; ++k) {
        const bool continues = steps.node((chunk + k) * kChunk) == node;
        rows[k] = load(spare.row(chunk + k), col, continues ? spare.cols : 0);
      }
      Pack<T> sum{};
#pragma unroll
      for (const Pack<T> &row : rows) sum = sum + row;
#pragma unroll
      for (int k = 0; k < kLanes<T>; ++k) totals[k].add(sum[k]);
    }
    const Pack<T> sum = pack_of<T>([&](int k) { return totals[k].total(); });
    store(d_weight.row(node), col, spare.cols, load(d_weight.row(node), col, spare.cols) + sum);
  };
  sweep<1>(
      packs, spare, [&](Size chunk, Size) { return steps.node(chunk * kChunk); }, join);
}

RK_KERNEL(sum_steps, kBlock,
          (Size packs, Matrix<T> spare, Steps steps, Matrix<T> d_weight, Matrix<T> t,
           Matrix<T> input),
          sum_steps(packs, spare, steps, d_weight, t, input))
RK_KERNEL(join_steps, kBlockWithoutSpills,
          (Size packs, Matrix<T> spare, Steps steps, Matrix<T> d_weight),
          join_steps(packs, spare, steps, d_weight))

// Declares the kernels that `src/cuda/plans/paths.rs` launches for one way of reading paths.
// NOLINTBEGIN(bugprone-macro-parentheses): `Paths` is a type.
#define RK_PATH_KERNELS(name, Paths)                                                               \
  RK_KERNEL(name##_forward, kBlock, (Paths paths, Matrix<T> t, Matrix<T> weight, Matrix<T> input), \
            path_forward(paths, t, weight, input))                                                 \
  RK_KERNEL(name##_grad_input, kBlock,                                                             \
            (Size packs, Paths paths, Matrix<T> d_input, Matrix<T> t, Matrix<T> weight),           \
            path_grad_input(packs, paths, d_input, t, weight))                                     \
  RK_ENTRY(name##_sort_steps_i64, kTile / 2, (Paths paths, Steps steps, Size depth),               \
           path_sort_steps(paths, steps, depth))
// NOLINTEND(bugprone-macro-parentheses)
