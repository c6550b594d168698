// Reductions over groups, ranges and blocks of cells, and their gradients.
#pragma once

#include "engines/cells.cuh"

RK_INLINE double group_max(Floats x, Size i, Size first, Size end) {
  double max = -INFINITY;
  for (Size j = first; j < end; ++j) max = fmax(max, x.get(i, j));
  return max;
}

RK_INLINE double power_of(double x, double p) { return p == 1 ? x : p == 2 ? x * x : pow(x, p); }

// In units of the peak, so that no power overflows.
RK_INLINE double group_norm(Floats x, Size i, Size first, Size end, double p) {
  if (p == 0) return sum_over(first, end, [&](Size j) { return x.get(i, j) != 0; });
  double peak = 0;
  for (Size j = first; j < end; ++j) peak = MaxOrNan()(peak, fabs(x.get(i, j)));
  if (p == INFINITY || !(peak > 0 && peak < INFINITY)) return peak;
  const double sum =
      sum_over(first, end, [&](Size j) { return power_of(fabs(x.get(i, j)) / peak, p); });
  return peak * (p == 2 ? sqrt(sum) : power_of(sum, 1 / p));
}

RK_INLINE double norm_slope(double x, double norm, double p) {
  if (p != 1 && norm <= 0) return 0;
  const double size = p == 1          ? x != 0
                      : p == INFINITY ? fabs(x) == norm
                                      : power_of(fabs(x) / norm, p - 1);
  return x >= 0 ? size : -size;
}

RK_UNTYPED(group_max, (Floats y, Floats x, Size size),
           y.fill([&](Size i, Size j) { return group_max(x, i, j * size, (j + 1) * size); }))

RK_UNTYPED(group_norm, (Floats y, Floats x, Size size, double p),
           y.fill([&](Size i, Size j) { return group_norm(x, i, j * size, (j + 1) * size, p); }))

RK_UNTYPED(group_norm_grad, (Floats dx, Floats x, Floats y, Floats dy, Size size, double p),
           dx.fill([&](Size i, Size j) {
             return norm_slope(x.get(i, j), y.get(i, j / size), p) * dy.get(i, j / size);
           }))

RK_UNTYPED(scale_groups, (Floats y, Floats factors, Size size),
           y.fill([&](Size i, Size j) { return y.get(i, j) * factors.get(i, j / size); }))

RK_UNTYPED(mark_maxima, (Floats y, Floats x, Floats maxima, Size size),
           y.fill([&](Size i, Size j) { return x.get(i, j) == maxima.get(i, j / size); }))

// A row of `ranges` is a start and an end. One that leaves 0 to `limit` counts as empty.
template <class Term>
RK_INLINE double sum_range(Matrix<int> ranges, Size at, Size limit, Term term) {
  const Size first = ranges.row(at)[0], end = ranges.row(at)[1];
  const bool counts = first < end && is_below(first, limit) && is_below(end - 1, limit);
  return counts ? sum_over(first, end, term) : 0;
}

RK_UNTYPED(add_row_ranges, (Floats y, Floats x, Matrix<int> ranges), y.fill([&](Size i, Size j) {
  return y.get(i, j) + sum_range(ranges, i, x.rows, [&](Size k) { return x.get(k, j); });
}))

RK_UNTYPED(sum_col_ranges, (Floats y, Floats x, Matrix<int> ranges), y.fill([&](Size i, Size j) {
  return sum_range(ranges, j, x.cols, [&](Size k) { return x.get(i, k); });
}))

RK_UNTYPED(add_blocks, (Floats y, double alpha, Floats x, Size transposes),
           y.fill([&](Size i, Size j) {
             const Size height = transposes ? y.cols : y.rows, width = transposes ? y.rows : y.cols;
             Compensated<double> sum;
             for (Size row = transposes ? j : i; row < x.rows; row += height) {
               for (Size col = transposes ? i : j; col < x.cols; col += width)
                 sum.add(x.get(row, col));
             }
             return y.get(i, j) + alpha * sum.total();
           }))

RK_UNTYPED(add_to_blocks, (Floats y, double alpha, Floats x), y.fill([&](Size i, Size j) {
  return y.get(i, j) + alpha * x.get(i % x.rows, j % x.cols);
}))
