// The engine for operations that are cold in every profile: a thread for each cell.
// `src/cuda/plans/cells.rs` plans it.
#pragma once

#include "team.cuh"

// Calls `body(row, col)` for this thread's cell, if it has one.
template <class Body>
RK_INLINE void each_cell(Size rows, Size cols, Body body) {
  const Size cell = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  if (cell < rows * cols) body(cell / cols, cell % cols);
}

// Additions to one cell land in no fixed order.
RK_INLINE void add_atomically(float *cell, float term) { atomicAdd(cell, term); }

// Chips before Pascal have no such instruction for doubles.
RK_INLINE void add_atomically(double *cell, double term) {
  auto *word = reinterpret_cast<unsigned long long *>(cell);
  for (unsigned long long seen = *word, expected = ~seen; seen != expected;) {
    expected = seen;
    const double sum = __longlong_as_double(static_cast<long long>(seen)) + term;
    seen = atomicCAS(word, expected, __double_as_longlong(sum));
  }
}

// Floats of either width. A kernel on these computes in doubles, and is compiled once.
struct Floats {
  void *data;
  Size rows, cols, stride, is_wide;

  RK_INLINE double get(Size i, Size j = 0) const {
    return is_wide ? *at<double>(i, j) : *at<float>(i, j);
  }

  RK_INLINE void set(Size i, Size j, double value) const {
    if (is_wide) {
      *at<double>(i, j) = value;
    } else {
      *at<float>(i, j) = static_cast<float>(value);
    }
  }

  // Sets a cell to `value + beta * cell`. With `beta` 0 the cell is not read.
  RK_INLINE void blend(Size i, Size j, double value, double beta) const {
    set(i, j, beta == 0 ? value : value + beta * get(i, j));
  }

  // For a cell that other threads may add to.
  RK_INLINE void add(Size i, Size j, double term) const {
    if (is_wide) {
      add_atomically(at<double>(i, j), term);
    } else {
      add_atomically(at<float>(i, j), static_cast<float>(term));
    }
  }

  // Sets each cell to `value(i, j)`.
  template <class Value>
  RK_INLINE void fill(Value value) const {
    each_cell(rows, cols, [&](Size i, Size j) { set(i, j, value(i, j)); });
  }

  template <class T>
  RK_INLINE T *at(Size i, Size j) const {
    return static_cast<T *>(data) + i * stride + j;
  }
};

// What a cell becomes when a value is moved to it.
struct Update {
  enum : Size { kAssign, kAdd, kMultiply } kind;
  double alpha;

  template <class T>
  RK_INLINE T operator()(T cell, T value) const {
    return kind == kAssign ? value : kind == kAdd ? fma(T(alpha), value, cell) : cell * value;
  }
};

template <class Term>
RK_INLINE double sum_over(Size first, Size end, Term term) {
  Compensated<double> sum;
#pragma unroll 1
  for (Size k = first; k < end; ++k) sum.add(term(k));
  return sum.total();
}

// Declares `name_f64`, for operands whose types are tags.
#define RK_UNTYPED(name, parameters, ...) \
  RK_ENTRY(name##_f64, kBlockWithoutSpills, parameters, __VA_ARGS__)
