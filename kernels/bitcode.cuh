// Paddle's seven operations along the paths of a balanced tree.
#pragma once

#include "engines/paths.cuh"

struct Balanced {
  Size classes;
  Indices labels;

  struct Path {
    unsigned long long code;
    int length;  // -1 for a bad label.
    RK_INLINE Size node(int step) const { return Size(code >> (step + 1)) - 1; }
    RK_INLINE bool bit(int step) const { return code >> step & 1; }
  };

  RK_INLINE Path of(Size sample) const {
    const Size label = labels.below(classes, sample);
    const unsigned long long code = label < 0 ? 0 : 0ULL + classes + label;
    return {code, 63 - __clzll(Size(code))};
  }
};

// Adds `term(path, step)` to each cell on a path, with a thread for each cell of t.
template <class T, class Term>
RK_INLINE void add_to_cells(Balanced paths, Matrix<T> t, Term term) {
  const Size cell = Size(blockIdx.x) * blockDim.x + threadIdx.x, sample = cell / t.cols;
  if (sample >= t.rows) return;
  const int step = static_cast<int>(cell - sample * t.cols);
  const Balanced::Path path = paths.of(sample);
  if (step < path.length) t.row(sample)[step] += term(path, step);
}

template <class T>
RK_INLINE void bitcode_add(Balanced paths, Matrix<T> t, Matrix<T> bias) {
  add_to_cells(paths, t, [&](Balanced::Path path, int step) { return bias.data[path.node(step)]; });
}

template <class T>
RK_INLINE void bitcode_sub(Balanced paths, Matrix<T> t) {
  add_to_cells(paths, t, [](Balanced::Path path, int step) { return -T(path.bit(step)); });
}

// A team for each sample.
template <class T>
RK_INLINE void bitcode_sum(Balanced paths, Matrix<T> sum, Matrix<T> t, T scale) {
  const Size sample = Size(blockIdx.x) * blockDim.y + threadIdx.y;
  const Balanced::Path path = sample < t.rows ? paths.of(sample) : Balanced::Path{0, -1};
  T total = 0;
  for (int step = int(threadIdx.x); step < path.length; step += int(blockDim.x)) {
    if (path.bit(step)) total += t.row(sample)[step];
  }
  total = reduce_team(total, T(0), Plus());
  if (path.length >= 0 && threadIdx.x == 0) *sum.row(sample) = scale * total;
}

RK_PATH_KERNELS(bitcode, Balanced)
RK_KERNEL(bitcode_add, kBlock, (Balanced paths, Matrix<T> t, Matrix<T> bias),
          bitcode_add(paths, t, bias))
RK_KERNEL(bitcode_sub, kBlock, (Balanced paths, Matrix<T> t), bitcode_sub(paths, t))
RK_KERNEL(bitcode_sum, kBlock, (Balanced paths, Matrix<T> sum, Matrix<T> t, double scale),
          bitcode_sum(paths, sum, t, T(scale)))
