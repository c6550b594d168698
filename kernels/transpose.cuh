// The transposed copy. A block turns one square over in shared memory, so that both its reads and
// its writes run along rows.
#pragma once

#include "engines/kernel.cuh"

template <class T>
RK_INLINE void transpose(Size squares_across, Matrix<T> y, Matrix<T> x) {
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
    if (left + j < y.rows && top + lane < y.cols) y.row(left + j)[top + lane] = square[lane][j];
  }
}

RK_KERNEL(transpose, kBlock, (Size squares_across, Matrix<T> y, Matrix<T> x),
          transpose(squares_across, y, x))
