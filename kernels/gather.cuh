// Copies of the rows or columns that indices name.
#pragma once

#include "engines/sweep.cuh"

template <class T>
RK_INLINE void gather_rows(Size packs, Matrix<T> y, Matrix<T> x, Indices indices) {
  struct Picked {
    Pack<T> cells;
    Size cols;  // 0 for a bad index, whose row is left as it was.
  };
  const auto read = [&](Size row, Size col) {
    const Size from = indices.below(x.rows, row), cols = from < 0 ? 0 : y.cols;
    return Picked{load(x.row(from), col, cols), cols};
  };
  sweep<kDepth>(packs, y, read, [&](Size row, Size col, const Picked &picked) {
    store(y.row(row), col, picked.cols, picked.cells);
  });
}

template <class T>
RK_INLINE void gather_cols(Size packs, Matrix<T> y, Matrix<T> x, Indices indices, T missing) {
  generate(packs, y, [&](Size row, Size col) {
    return pack_of<T>([&](int k) {
      const Size from = col + k >= 0 && col + k < y.cols ? indices[col + k] : -1;
      return from >= 0 && from < x.cols ? x.row(row)[from] : missing;
    });
  });
}

template <class T>
RK_INLINE void splice(Size packs, Matrix<T> y, Matrix<T> x, Indices offsets) {
  generate(packs, y, [&](Size row, Size col) {
    if (col >= y.cols) return Pack<T>{};
    const auto source = [&](Size block) {
      return x.row(row + lesser(greater(offsets[block], -row), x.rows - 1 - row));
    };
    Size block = greater<Size>(col, 0) / x.cols, from = col - block * x.cols;
    if (from + kLanes<T> <= x.cols) return load(source(block), from, x.cols);
    return pack_of<T>([&](int k) {
      if (from + k == x.cols) {
        from -= x.cols;
        ++block;
      }
      return col + k >= 0 && col + k < y.cols ? source(block)[from + k] : T();
    });
  });
}

RK_KERNEL(gather_rows, kBlock, (Size packs, Matrix<T> y, Matrix<T> x, Indices indices),
          gather_rows(packs, y, x, indices))
RK_KERNEL(gather_cols, kBlock,
          (Size packs, Matrix<T> y, Matrix<T> x, Indices indices, double missing),
          gather_cols(packs, y, x, indices, T(missing)))
RK_KERNEL(splice, kBlock, (Size packs, Matrix<T> y, Matrix<T> x, Indices offsets),
          splice(packs, y, x, offsets))
