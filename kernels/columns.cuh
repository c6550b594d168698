// Sums down columns. `src/cuda/columns.rs` plans them.
//
// Lanes lie along the columns, and each band of rows (`blockIdx.y`) gives one row of sums. A second
// launch adds up the bands, so the order of the additions depends on the shape alone.
#pragma once

#include "engines/pack.cuh"
#include "engines/team.cuh"

// The first column of this thread's pack.
template <class T>
RK_INLINE Size own_col(Matrix<T> x) {
  return (Size(blockIdx.x) * blockDim.x + threadIdx.x) * kLanes<T> - misalignment(x.data);
}

// The band's sums of `term(cell, k)` in this thread's columns, valid where `threadIdx.y` is 0.
template <class T, class Term>
RK_INLINE Pack<T> sum_band(Matrix<T> x, Term term) {
  constexpr int kGroup = 4;
  const Size col = own_col(x), step = Size(gridDim.y) * blockDim.y;
  Compensated<T> sums[kLanes<T>];
  for (Size row = blockIdx.y * blockDim.y + threadIdx.y; row < x.rows; row += kGroup * step) {
    Pack<T> group[kGroup];
#pragma unroll
    for (int g = 0; g < kGroup; ++g) {
      group[g] = load(x.row(row + g * step), col, row + g * step < x.rows ? x.cols : 0);
    }
#pragma unroll
    for (int k = 0; k < kLanes<T>; ++k) {
      const auto at = [&](int g) { return row + g * step < x.rows ? term(group[g][k], k) : 0; };
      sums[k].add((at(0) + at(1)) + (at(2) + at(3)));
    }
  }
  __shared__ Pack<T> partial[kBlock];
  const unsigned own = threadIdx.y * blockDim.x + threadIdx.x;
  partial[own] = pack_of<T>([&](int k) { return sums[k].total(); });
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.y < half) partial[own] = partial[own] + partial[own + half * blockDim.x];
  }
  return partial[own];
}

template <class T>
RK_INLINE void col_sum(Matrix<T> y, T alpha, Matrix<T> x, T beta) {
  const Pack<T> sums = sum_band(x, [](T cell, int) { return cell; });
  if (threadIdx.y > 0) return;
  T *out = y.row(blockIdx.y);
  const Size col = own_col(x);
  const Pack<T> old = load(out, col, beta == 0 ? 0 : y.cols);
  store(out, col, y.cols, pack_of<T>([&](int k) { return fma(sums[k], alpha, old[k] * beta); }));
}

// Each band's sums of the deviations from `mean`, and of their squares.
template <class T>
RK_INLINE void col_deviations(Matrix<T> drifts, Matrix<T> spreads, Matrix<T> x, Matrix<T> mean) {
  const Size col = own_col(x);
  const Pack<T> centre = load(mean.data, col, mean.cols);
  const Pack<T> drift = sum_band(x, [&](T cell, int k) { return cell - centre[k]; });
  const Pack<T> spread =
      sum_band(x, [&](T cell, int k) { return (cell - centre[k]) * (cell - centre[k]); });
  if (threadIdx.y > 0) return;
  store(drifts.row(blockIdx.y), col, x.cols, drift);
  store(spreads.row(blockIdx.y), col, x.cols, spread);
}

// Joins those bands. The drift corrects for the rounding of the mean.
template <class T>
RK_INLINE void col_var(Matrix<T> y, Matrix<T> drifts, Matrix<T> spreads, T rows) {
  const Pack<T> drift = sum_band(drifts, [](T cell, int) { return cell; });
  const Pack<T> spread = sum_band(spreads, [](T cell, int) { return cell; });
  if (threadIdx.y > 0) return;
  store(y.data, own_col(drifts), y.cols, pack_of<T>([&](int k) {
          const T shift = drift[k] / rows;
          return greater(spread[k] / rows - shift * shift, T(0));
        }));
}

RK_KERNEL(col_deviations, kBlock,
          (Matrix<T> drifts, Matrix<T> spreads, Matrix<T> x, Matrix<T> mean),
          col_deviations(drifts, spreads, x, mean))
RK_KERNEL(col_var, kBlock, (Matrix<T> y, Matrix<T> drifts, Matrix<T> spreads, double rows),
          col_var(y, drifts, spreads, T(rows)))
RK_KERNEL(col_sum, kBlock, (Matrix<T> y, double alpha, Matrix<T> x, double beta),
          col_sum(y, T(alpha), x, T(beta)))
