// 16-byte accesses, with the edges of a row and unaligned rows done a cell at a time.
#pragma once

#include <type_traits>

#include "kernel.cuh"

template <class T>
constexpr int kLanes = 16 / sizeof(T);

template <class T, int N = kLanes<T>>
struct alignas(N * sizeof(T)) Pack {
  T cells[N];
  RK_INLINE T &operator[](int k) { return cells[k]; }
  RK_INLINE T operator[](int k) const { return cells[k]; }
};

template <class T, int N = kLanes<T>, class Cell>
RK_INLINE Pack<T, N> pack_of(Cell cell) {
  Pack<T, N> pack;
#pragma unroll
  for (int k = 0; k < N; ++k) pack[k] = cell(k);
  return pack;
}

template <class T>
RK_INLINE Pack<T> splat(T value) {
  return pack_of<T>([&](int) { return value; });
}

template <class T>
RK_INLINE Pack<T> operator+(Pack<T> a, Pack<T> b) {
  return pack_of<T>([&](int k) { return a[k] + b[k]; });
}

// sum + factor * x
template <class T>
RK_INLINE Pack<T> add_scaled(Pack<T> sum, T factor, Pack<T> x) {
  return pack_of<T>([&](int k) { return fma(factor, x[k], sum[k]); });
}

// The cells between the last pack boundary and `cell`. A row's first pack starts this far before
// the row, so that the others are aligned.
template <class T, int N = kLanes<T>>
RK_INLINE int misalignment(const T *cell) {
  return static_cast<int>(reinterpret_cast<unsigned long long>(cell) / sizeof(T) % N);
}

// The cells from `col` on. Those outside 0 to `cols` are not read, and come back as `padding`.
template <class T, int N = kLanes<T>, class Index>
RK_INLINE Pack<T, N> load(const T *row, Index col, Index cols, T padding = T()) {
  const T *first = row + col;
  if (col >= 0 && col + N <= cols && misalignment<T, N>(first) == 0) {
    return *reinterpret_cast<const Pack<T, N> *>(first);
  }
  return pack_of<T, N>([&](int k) { return col + k >= 0 && col + k < cols ? first[k] : padding; });
}

template <class T, int N, class Index>
RK_INLINE void store(T *row, Index col, Index cols, Pack<T, N> pack) {
  T *first = row + col;
  if (col >= 0 && col + N <= cols && misalignment<T, N>(first) == 0) {
    // nvcc would merge a plain assignment with the single stores below.
    std::conditional_t<sizeof(pack) == sizeof(uint4), uint4, uint2> words;
    memcpy(&words, &pack, sizeof(pack));
    __stwb(reinterpret_cast<decltype(words) *>(first), words);
    return;
  }
#pragma unroll
  for (int k = 0; k < N; ++k) {
    if (col + k >= 0 && col + k < cols) first[k] = pack[k];
  }
}
