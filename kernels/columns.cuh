// Sums down columns. `src/cuda/plans/columns.rs` plans them.
//
// Lanes lie along the columns, and each band of rows (`blockIdx.y`) gives one row of sums. The last
// block of a strip adds up its bands, so the order of the additions depends on the shape alone.
#pragma once

#include "engines/meeting.cuh"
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
// With `Multiplies`, each is the product of that pack of `x` and of `factors`. The block has a band
// of the rows, unless it works `alone`.
template <bool Multiplies = false, class T, class Body>
RK_INLINE void for_groups(Matrix<T> x, Body body, Matrix<T> factors = {}, bool alone = false) {
  const Size col = own_col(x), step = Size(alone ? 1 : gridDim.y) * blockDim.y;
  for (Size row = (alone ? 0 : blockIdx.y) * blockDim.y + threadIdx.y; row < x.rows;
       row += kGroup * step) {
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

// Joins the values of the block's threads whose numbers are `width` apart, for the first of them.
template <class V, class Join>
RK_INLINE V join_apart(unsigned width, V value, Join join) {
  __shared__ V partial[kBlock];
  const unsigned own = threadIdx.y * blockDim.x + threadIdx.x;
  partial[own] = value;
  for (unsigned half = blockDim.x * blockDim.y / 2; half >= width; half /= 2) {
    __syncthreads();
    if (own < half) partial[own] = join(partial[own], partial[own + half]);
  }
  return partial[own];
}

// Joins the values of the threads that share `threadIdx.x`, for the one whose `threadIdx.y` is 0.
template <class V, class Join>
RK_INLINE V join_down(V value, Join join) {
  return join_apart(blockDim.x, value, join);
}

// The sums of this thread's rows.
template <bool Multiplies, class T>
RK_INLINE Pack<T> own_sums(Matrix<T> x, Matrix<T> factors = {}, bool alone = false) {
  Compensated<T> totals[kLanes<T>];
  const auto add = [&](const Array<Pack<T>, kGroup> &packs, int) {
    const Pack<T> sum = (packs[0] + packs[1]) + (packs[2] + packs[3]);
#pragma unroll
    for (int k = 0; k < kLanes<T>; ++k) totals[k].add(sum[k]);
  };
  for_groups<Multiplies>(x, add, factors, alone);
  return pack_of<T>([&](int k) { return totals[k].total(); });
}

template <bool Multiplies, class T>
RK_INLINE void col_sum(Meeting meeting, Matrix<T> y, T alpha, Matrix<T> x, T beta,
                       Matrix<T> factors = {}) {
  Pack<T> sums = join_down(own_sums<Multiplies>(x, factors), Plus());
  const Size col = own_col(x);
  if (gridDim.y > 1) {
    // Its packs start at the same columns as those of `x`.
    const Size stride = Size(gridDim.x) * blockDim.x * kLanes<T>;
    const Matrix<T> bands{meeting.results<T>() + misalignment(x.data), gridDim.y, x.cols, stride};
    if (threadIdx.y == 0) store(bands.row(blockIdx.y), col, x.cols, sums);
    if (!meeting.is_last_of(gridDim.y, blockIdx.x)) return;
    sums = join_down(own_sums<false>(bands, {}, true), Plus());
  }
  if (threadIdx.y > 0) return;
  const Pack<T> old = load(y.data, col, beta == 0 ? 0 : y.cols);
  store(y.data, col, y.cols, pack_of<T>([&](int k) { return fma(sums[k], alpha, old[k] * beta); }));
}

// The sum over all columns too. It is added to `y`, unless `beta` is 0.
template <class T>
RK_INLINE void whole_dot(Meeting meeting, Matrix<T> y, Matrix<T> a, Matrix<T> b, double beta) {
  const unsigned own = threadIdx.y * blockDim.x + threadIdx.x, blocks = gridDim.x * gridDim.y;
  const Pack<T> sums = own_sums<true>(a, b);
  T sum = 0;
#pragma unroll
  for (int k = 0; k < kLanes<T>; ++k) sum += sums[k];
  sum = join_apart(1, sum, Plus());
  if (blocks > 1) {
    T *of_blocks = meeting.results<T>();
    if (own == 0) of_blocks[blockIdx.y * gridDim.x + blockIdx.x] = sum;
    if (!meeting.is_last_of(blocks, 0)) return;
    Compensated<T> total;
    for (unsigned block = own; block < blocks; block += kBlock) total.add(of_blocks[block]);
    sum = join_apart(1, total.total(), Plus());
  }
  if (own == 0) *y.data = beta == 0 ? sum : *y.data + sum;
}

RK_KERNEL(col_sum, kBlockWithoutSpills,
          (Meeting meeting, Matrix<T> y, double alpha, Matrix<T> x, double beta),
          col_sum<false>(meeting, y, T(alpha), x, T(beta)))
RK_KERNEL(col_dot, kBlockWithoutSpills,
          (Meeting meeting, Matrix<T> y, double alpha, Matrix<T> a, double beta, Matrix<T> b),
          col_sum<true>(meeting, y, T(alpha), a, T(beta), b))
RK_KERNEL(whole_dot, kBlockWithoutSpills,
          (Meeting meeting, Matrix<T> y, Matrix<T> a, Matrix<T> b, double beta),
          whole_dot(meeting, y, a, b, beta))
