// Rows and columns that move between a dense matrix and the places that indices or addresses pick.
#pragma once

#include "engines/cells.cuh"
#include "engines/sweep.cuh"

// The emulated driver in the tests defines this, as it keeps device memory at other addresses.
#ifndef RK_ADDRESS
#define RK_ADDRESS(word) (word)
#endif

template <class T>
struct Picked {
  Indices picks;
  T *first;  // Null if the picks are addresses.
  Size stride;

  // Null where there is none.
  RK_INLINE T *row(Size i) const {
    const Size pick = picks[i];
    if (!first)
      return reinterpret_cast<T *>(RK_ADDRESS(pick));  // NOLINT(performance-no-int-to-ptr)
    return pick < 0 ? nullptr : first + pick * stride;
  }
};

template <class T>
RK_INLINE void read_picked(Size packs, Matrix<T> y, Picked<T> x, Update update) {
  generate<2>(packs, y, [&](Size row, Size col) {
    const T *from = x.row(row);
    const Pack<T> old = load(y.row(row), col, update.kind == Update::kAssign ? 0 : y.cols);
    if (!from) return old;
    const Pack<T> picked = load(from, col, y.cols);
    return pack_of<T>([&](int k) { return update(old[k], picked[k]); });
  });
}

// Rows may be picked twice, so they are added atomically.
template <class T>
RK_INLINE void write_picked(Matrix<T> x, Picked<T> y, Update update) {
  each_cell(x.rows, x.cols, [&](Size i, Size j) {
    T *to = y.row(i);
    if (to && update.kind == Update::kAdd) add_atomically(to + j, T(update.alpha) * x.row(i)[j]);
    if (to && update.kind == Update::kAssign) to[j] = x.row(i)[j];
  });
}

// A thread owns one column of the rows in one residue class, so it adds their terms in order.
template <class T>
RK_INLINE void add_in_order(Matrix<T> y, T alpha, Matrix<T> x, Indices indices, Size classes) {
  each_cell(classes, y.cols, [&](Size own, Size j) {
    for (Size i = 0; i < x.rows; ++i) {
      const Size row = indices.below(y.rows, i);
      if (row >= 0 && (row & (classes - 1)) == own)
        y.row(row)[j] = fma(alpha, x.row(i)[j], y.row(row)[j]);
    }
  });
}

template <class T>
RK_INLINE void read_cols(Size packs, Matrix<T> y, Matrix<T> x, Indices indices, Update update) {
  generate<2>(packs, y, [&](Size row, Size col) {
    const Pack<T> old = load(y.row(row), col, update.kind == Update::kAssign ? 0 : y.cols);
    return pack_of<T>([&](int k) {
      const Size from = col + k >= 0 && col + k < y.cols ? indices[col + k] : -1;
      return from < 0 ? old[k] : update(old[k], x.row(row)[from]);
    });
  });
}

RK_KERNEL(read_picked, kBlock, (Size packs, Matrix<T> y, Picked<T> x, Update update),
          read_picked(packs, y, x, update))
RK_KERNEL(write_picked, kBlock, (Matrix<T> x, Picked<T> y, Update update),
          write_picked(x, y, update))
RK_KERNEL(add_in_order, kBlock,
          (Matrix<T> y, double alpha, Matrix<T> x, Indices indices, Size classes),
          add_in_order(y, T(alpha), x, indices, classes))
RK_KERNEL(read_cols, kBlock, (Size packs, Matrix<T> y, Matrix<T> x, Indices indices, Update update),
          read_cols(packs, y, x, indices, update))
