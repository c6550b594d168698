// Transposed copies and sums. A block turns one square over in shared memory, so that both its
// reads and its writes run along rows.
#pragma once

#include "engines/kernel.cuh"

// Sets each cell of `y` to `value(i, j, x[j][i])`.
template <class T, class Value>
RK_INLINE void transpose(Size squares_across, Matrix<T> y, Matrix<T> x, Value value) {
  constexpr int kStep = kBlock / kWarp;
  // The spare column puts the cells of a column in different banks.
  __shared__ T square[kWarp][kWarp + 1];
  const unsigned across = squares_across, lane = threadIdx.x, first = threadIdx.y;
  const Size top = Size(blockIdx.x / across) * kWarp, left = Size(blockIdx.x % across) * kWarp;
#pragma unroll
  for (unsigned turn = 0; turn < kWarp / kStep; ++turn) {
    const unsigned i = first + turn * kStep;
    if (top + i < x.rows && left + lane < x.cols) square[i][lane] = x.row(top + i)[left + lane];
  }
  __syncthreads();
#pragma unroll
  for (unsigned turn = 0; turn < kWarp / kStep; ++turn) {
    const unsigned j = first + turn * kStep;
    const Size row = left + j, col = top + lane;
    if (row < y.rows && col < y.cols) y.row(row)[col] = value(row, col, square[lane][j]);
  }
}

RK_KERNEL(transpose, kBlock, (Size squares_across, Matrix<T> y, Matrix<T> x),
          transpose(squares_across, y, x, [](Size, Size, T cell) { return cell; }))

// y = alpha * transpose(x) * factor + beta * y. The factor may be one row or one column, or null
// for 1.
RK_KERNEL(add_transposed, kBlock,
          (Size squares_across, Matrix<T> y, Matrix<T> x, Matrix<T> factor, double alpha,
           double beta),
          transpose(squares_across, y, x, [&](Size i, Size j, T cell) {
            const T by =
                factor.data ? factor.row(factor.rows > 1 ? i : 0)[factor.cols > 1 ? j : 0] : 1;
            return fma(cell * T(alpha), by, beta == 0 ? T(-0.0) : y.row(i)[j] * T(beta));
          }))
