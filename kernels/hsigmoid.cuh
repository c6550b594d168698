// Hierarchical softmax. A batch's paths are first written out as a table, so that the products of
// `engines/paths.cuh` can reach any step at once.
#pragma once

#include "engines/paths.cuh"
#include "formulas.cuh"

// Node n is member n, and class c is member classes - 1 + c. A step is numbered 2 * node + bit.
struct Tree {
  Size classes, root;
  const unsigned *steps_above;  // Of each member. Null for a balanced tree, which is a heap.

  // Calls `body(k, step)` from the leaf up, and returns the path's length.
  template <class Body>
  RK_INLINE int climb(Size label, Body body) const {
    int length = 0;
    for (Size member = classes - 1 + label; member != root; ++length) {
      const Size step = steps_above ? steps_above[member] : member - 1;
      body(length, step);
      member = step / 2;
    }
    return length;
  }
};

// Each row has a path's length, which is -1 for a bad label, and then its steps.
struct PathTable {
  Matrix<Size> rows;

  struct Path {
    const Size *steps;
    int length;
    RK_INLINE Size node(int step) const { return steps[step] / 2; }
    RK_INLINE bool bit(int step) const { return steps[step] % 2; }
  };

  RK_INLINE Path of(Size sample) const {
    return {rows.row(sample) + 1, static_cast<int>(*rows.row(sample))};
  }
};

// Fills the table with a thread for each sample, and sets t[sample][k] to `start(sample, k, node)`.
template <class T, class Start>
RK_INLINE void list_paths(PathTable table, Matrix<T> t, Tree tree, Indices labels, Start start) {
  const Size sample = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  if (sample >= t.rows) return;
  const Size label = labels.below(tree.classes, sample);
  Size *row = table.rows.row(sample);
  *row = label < 0 ? -1 : tree.climb(label, [&](int k, Size step) {
    row[1 + k] = step;
    t.row(sample)[k] = start(sample, k, step / 2);
  });
}

template <class T>
RK_INLINE T softplus(T z) {
  return (z < 0 ? 0 : z) + log1p(exp(-fabs(z)));
}

// A team for each sample turns its logits into the loss and the slopes.
template <class T>
RK_INLINE void hsigmoid_loss(PathTable table, Matrix<T> loss, Matrix<T> saved, Matrix<T> logits) {
  const Size sample = Size(blockIdx.x) * blockDim.y + threadIdx.y;
  const PathTable::Path path = sample < loss.rows ? table.of(sample) : PathTable::Path{nullptr, -1};
  T total = 0;
  for (int k = int(threadIdx.x); path.length >= 0 && k < logits.cols; k += int(blockDim.x)) {
    T slope = 0;
    if (k < path.length) {
      const T sign = path.bit(k) ? -1 : 1, against = sign * logits.row(sample)[k];
      total += softplus(against);
      slope = sign * sigmoid(against);
    }
    if (saved.data) saved.row(sample)[k] = slope;
  }
  total = reduce_team(total, T(0), Plus());
  if (path.length >= 0 && threadIdx.x == 0) *loss.row(sample) = total;
}

// Calls `body(row, col)` with a thread for each cell.
template <class Body>
RK_INLINE void for_cells(Size rows, Size cols, Body body) {
  const Size cell = Size(blockIdx.x) * blockDim.x + threadIdx.x, row = cell / cols;
  if (row < rows) body(row, cell - row * cols);
}

// costs[i][step] = -ln P of that step.
template <class T>
RK_INLINE void hsigmoid_costs(Matrix<T> costs, Matrix<T> products, Matrix<T> bias) {
  for_cells(costs.rows, costs.cols / 2, [&](Size i, Size node) {
    const T z = products.row(i)[node] + (bias.data ? bias.data[node] : 0);
    costs.row(i)[2 * node] = softplus(z);
    costs.row(i)[2 * node + 1] = softplus(-z);
  });
}

template <class T>
RK_INLINE void hsigmoid_log_probs(Matrix<T> out, Tree tree, Matrix<T> costs) {
  for_cells(out.rows, out.cols, [&](Size i, Size label) {
    T sum = 0;
    tree.climb(label, [&](int, Size step) { sum -= costs.row(i)[step]; });
    out.row(i)[label] = sum;
  });
}

RK_PATH_KERNELS(hsigmoid, PathTable)
RK_KERNEL(hsigmoid_biases, kBlock,
          (PathTable table, Matrix<T> t, Tree tree, Indices labels, Matrix<T> bias),
          list_paths(table, t, tree, labels,
                     [&](Size, int, Size node) { return bias.data ? bias.data[node] : T(0); }))
RK_KERNEL(hsigmoid_factors, kBlock,
          (PathTable table, Matrix<T> t, Tree tree, Indices labels, Matrix<T> saved,
           Matrix<T> d_loss, double scale),
          list_paths(table, t, tree, labels, [&](Size i, int k, Size) {
            return T(scale) * (d_loss.data ? *d_loss.row(i) : T(1)) * saved.row(i)[k];
          }))
RK_KERNEL(hsigmoid_loss, kBlock,
          (PathTable table, Matrix<T> loss, Matrix<T> saved, Matrix<T> logits),
          hsigmoid_loss(table, loss, saved, logits))
RK_KERNEL(hsigmoid_costs, kBlock, (Matrix<T> costs, Matrix<T> products, Matrix<T> bias),
          hsigmoid_costs(costs, products, bias))
RK_KERNEL(hsigmoid_log_probs, kBlock, (Matrix<T> out, Tree tree, Matrix<T> costs),
          hsigmoid_log_probs(out, tree, costs))
