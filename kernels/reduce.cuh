// One value for each row: sums, dot products, maxima, norms and approximate equality.
#pragma once

#include "engines/rows.cuh"

// y = alpha * sum + beta * y. With `beta` 0 it is not read.
struct Blend {
  double alpha, beta;

  template <class T>
  RK_INLINE void operator()(T *y, T sum) const {
    *y = beta == 0 ? T(alpha) * sum : fma(T(alpha), sum, T(beta) * *y);
  }
};

template <class T>
RK_INLINE void row_sum(Split split, Matrix<T> y, Matrix<T> x, Blend blend) {
  const Segment<T, 1> segment(split, x);
  const auto cells = segment.load(x, 0);
  T sum = segment.sum([&](int p, int k) { return cells[p][k]; });
  if (segment.complete(sum) && segment.leads()) blend(y.row(segment.row()), sum);
}

template <class T>
RK_INLINE void row_dot(Split split, Matrix<T> y, Matrix<T> a, Matrix<T> b, Blend blend) {
  const Segment<T, 2> segment(split, a);
  const auto as = segment.load(a, 0), bs = segment.load(b, 0);
  T dot = segment.sum([&](int p, int k) { return as[p][k] * bs[p][k]; });
  if (segment.complete(dot) && segment.leads()) blend(y.row(segment.row()), dot);
}

// With a `sign` of -1, it is the minimum.
template <class T>
RK_INLINE void row_max(Split split, Matrix<T> y, Matrix<T> x, T sign) {
  const Segment<T, 1> segment(split, x);
  const T none = -INFINITY;
  const auto cells = segment.load(x, sign * none);
  T max = none;
  segment.each([&](int p, int k) { max = fmax(max, sign * cells[p][k]); });
  max = reduce_team(max, none, Max());
  if (segment.complete(max, none, Max()) && segment.leads()) *y.row(segment.row()) = sign * max;
}

template <class T>
RK_INLINE void row_close(Split split, Indices close, Matrix<T> a, Matrix<T> b, T absolute,
                         T relative) {
  const Segment<T, 2> segment(split, a);
  const auto as = segment.load(a, 0), bs = segment.load(b, 0);
  T apart = segment.sum([&](int p, int k) {
    const T x = as[p][k], y = bs[p][k];
    return x == y || fabs(x - y) < fma(fmax(fabs(x), fabs(y)), relative, absolute) ? T(0) : T(1);
  });
  if (segment.complete(apart) && segment.leads()) close.set(segment.row(), apart == 0);
}

// The greatest |x|, and the sum of (|x| / unit)^p. Powers above 1 take the peak as their unit, so
// that they neither overflow nor vanish; the others lie between |x| and 1 as they are.
template <class T>
struct Powers {
  T peak, sum;
  RK_INLINE T unit(T p) const { return p > 1 ? peak : 1; }
};

// Without `AnyOrder`, p is 1 or 2.
template <bool AnyOrder, class T>
RK_INLINE T power(T x, T p) {
  if (!AnyOrder) return p == 2 ? x * x : x;
  return pow(x, p);
}

// The root, corrected for the rounding of 1 / p, which the logarithm of `sum` magnifies.
template <bool AnyOrder, class T>
RK_INLINE T root(T sum, T p) {
  if (!AnyOrder) return p == 2 ? sqrt(sum) : sum;
  const T inverse = 1 / p, plain = pow(sum, inverse);
  const T corrected = fma(plain, fma(inverse, -p, T(1)) * inverse * log(sum), plain);
  return corrected == corrected ? corrected : plain;
}

// Division needs registers, so a thread holds half the usual cells. With `pow` it holds one pack.
template <bool AnyOrder, class T>
RK_INLINE void row_norm(Split split, Matrix<T> y, Matrix<T> x, T p) {
  const Segment<T, AnyOrder ? kHeld : 2> segment(split, x);
  const auto cells = segment.load(x, 0);
  Powers<T> row{0, 0};
  segment.each([&](int pack, int k) { row.peak = MaxOrNan()(row.peak, fabs(cells[pack][k])); });
  row.peak = reduce_team(row.peak, T(0), MaxOrNan());
  const auto is_peak = [&] { return p == INFINITY || !(row.peak > 0 && row.peak < INFINITY); };
  row.sum = segment.sum([&](int pack, int k) {
    return is_peak() ? 0 : power<AnyOrder>(fabs(cells[pack][k]) / row.unit(p), p);
  });
  if (segment.hands_over(row)) return;
  if (segment.is_split()) {
    using Part = Powers<T>;
    const auto peak_of = [](Part part) { return part.peak; };
    row.peak = segment.template join_parts<Part>(T(0), peak_of, MaxOrNan());
    row.sum = segment.template sum_parts<Part>(
        [&](Part part) { return part.sum * power<AnyOrder>(part.unit(p) / row.unit(p), p); });
  }
  if (segment.leads())
    *y.row(segment.row()) = is_peak() ? row.peak : row.unit(p) * root<AnyOrder>(row.sum, p);
}

RK_KERNEL(row_sum, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x, Blend blend),
          row_sum(split, y, x, blend))
RK_KERNEL(row_dot, kRowThreads, (Split split, Matrix<T> y, Matrix<T> a, Matrix<T> b, Blend blend),
          row_dot(split, y, a, b, blend))
RK_KERNEL(row_max, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x, double sign),
          row_max(split, y, x, T(sign)))
RK_KERNEL(row_close, kRowThreads,
          (Split split, Indices close, Matrix<T> a, Matrix<T> b, double absolute, double relative),
          row_close(split, close, a, b, T(absolute), T(relative)))
RK_KERNEL(row_norm, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x, double p),
          row_norm<false>(split, y, x, T(p)))
RK_KERNEL(row_any_norm, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x, double p),
          row_norm<true>(split, y, x, T(p)))
