// Triangular and symmetric matrices. A packed one is a row, which holds the lower half.
#pragma once

#include "engines/cells.cuh"

enum Half : Size { kBoth, kLower, kUpper };

RK_INLINE bool holds(Half half, Size i, Size j) {
  return half == kLower ? j <= i : half == kBoth || j >= i;
}

RK_INLINE Size packed_index(Size i, Size j) {
  return greater(i, j) * (greater(i, j) + 1) / 2 + lesser(i, j);
}

RK_UNTYPED(unpack, (Floats y, Floats packed, Half half), y.fill([&](Size i, Size j) {
  return holds(half, i, j) ? packed.get(0, packed_index(i, j)) : 0;
}))

RK_UNTYPED(
    pack, (Floats x, Floats packed, Half half), each_cell(x.rows, x.cols, [&](Size i, Size j) {
      if (j > i) return;
      const double lower = x.get(i, j), upper = x.get(j, i), mean = 0.5 * lower + 0.5 * upper;
      packed.set(0, packed_index(i, j), half == kLower ? lower : half == kUpper ? upper : mean);
    }))

RK_UNTYPED(mirror, (Floats y, Half from), each_cell(y.rows, y.cols, [&](Size i, Size j) {
             if (!holds(from, i, j)) y.set(i, j, y.get(j, i));
           }))

RK_UNTYPED(clear_above_diagonal, (Floats y), each_cell(y.rows, y.cols, [&](Size i, Size j) {
             if (j > i) y.set(i, j, 0);
           }))

RK_UNTYPED(update_packed_diagonal, (Floats packed, Size size, Update update, double value),
           each_cell(size, 1, [&](Size i, Size) {
             packed.set(0, packed_index(i, i), update(packed.get(0, packed_index(i, i)), value));
           }))

RK_UNTYPED(packed_diagonal, (Floats y, Floats packed),
           y.fill([&](Size i, Size) { return packed.get(0, packed_index(i, i)); }))

RK_UNTYPED(add_triangular_square, (Floats y, double alpha, Floats x, double beta),
           each_cell(y.rows, y.cols, [&](Size i, Size j) {
             const auto term = [&](Size k) { return x.get(k, i) * x.get(k, j); };
             y.blend(i, j, alpha * sum_over(greater(i, j), y.rows, term), beta);
           }))
