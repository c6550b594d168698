// Sums down columns. `src/cuda/plans/columns.rs` plans them.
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

// Rows that a thread loads before it uses any.
constexpr int kGroup = 4;

// Calls `body(packs, count)` for each group of this thread's rows. Packs past `count` are 0.
// With `Multiplies`, each is the product of that pack of `x` and of `factors`.
template <bool Multiplies = false, class T, class Body>
RK_INLINE void for_groups(Matrix<T> x, Body body, Matrix<T> factors = {}) {
  const Size col = own_col(x), step = Size(gridDim.y) * blockDim.y;
  for (Size row = blockIdx.y * blockDim.y + threadIdx.y; row < x.rows; row += kGroup * step) {
    Array<Pack<T>, kGroup> packs;
    int count = 0;
#pragma unroll
    for (int g = 0; g < kGroup; ++g) {
      const bool exists = row + g * step < x.rows;
      packs[g] = load(x.row(row + g * step), col, exists ? x.cols : 0);
      if constexpr (Multiplies) {
        const Pack<T> by = load(factors.row(row + g * step), col, exists ? x.cols : 0);
        packs[g] = pack_of<T>([&](int k) { return packs[g][k] * by[k]; });
      }
      count += exists;
    }
    body(packs, count);
  }
}

// Joins the values of the threads that share `threadIdx.x`, for the one whose `threadIdx.y` is 0.
template <class V, class Join>
RK_INLINE V join_down(V value, Join join) {
  __shared__ V partial[kBlock];
  const unsigned own = threadIdx.y * blockDim.x + threadIdx.x;
  partial[own] = value;
  for (unsigned half = blockDim.y / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.y < half) partial[own] = join(partial[own], partial[own + half * blockDim.x]);
  }
  return partial[own];
}

template <bool Multiplies, class T>
RK_INLINE void col_sum(Matrix<T> y, T alpha, Matrix<T> x, T beta, Matrix<T> factors = {}) {
  Compensated<T> totals[kLanes<T>];
  const auto add = [&](const Array<Pack<T>, kGroup> &packs, int) {
    const Pack<T> sum = (packs[0] + packs[1]) + (packs[2] + packs[3]);
#pragma unroll
    for (int k = 0; k < kLanes<T>; ++k) totals[k].add(sum[k]);
  };
  for_groups<Multiplies>(x, add, factors);
  const Pack<T> sums = join_down(pack_of<T>([&](int k) { return totals[k].total(); }), Plus());
  if (threadIdx.y > 0) return;
  T *out = y.row(blockIdx.y);
  const Size col = own_col(x);
  const Pack<T> old = load(out, col, beta == 0 ? 0 : y.cols);
  store(out, col, y.cols, pack_of<T>([&](int k) { return fma(sums[k], alpha, old[k] * beta); }));
}

RK_KERNEL(col_sum, kBlock, (Matrix<T> y, double alpha, Matrix<T> x, double beta),
          col_sum<false>(y, T(alpha), x, T(beta)))
RK_KERNEL(col_dot, kBlockWithoutSpills,
          (Matrix<T> y, double alpha, Matrix<T> a, double beta, Matrix<T> b),
          col_sum<true>(y, T(alpha), a, T(beta), b))
