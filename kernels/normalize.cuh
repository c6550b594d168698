// Scaling each row to a given root mean square, and the gradient of that.
#pragma once

#include "engines/rows.cuh"

// A mean square counts as at least this, so that a row of zeros stays one.
constexpr float kLeastSquare = 0x1p-66F;

template <class T>
RK_INLINE T relative_square(T squares, Size len, T target) {
  return fmax(squares / (target * target * T(len)), T(kLeastSquare));
}

template <class T>
RK_INLINE void normalize(Split split, Matrix<T> y, Matrix<T> log_rms, Matrix<T> x, T target) {
  const Segment<T, 2> segment(split, x);
  const auto cells = segment.load(x, 0);
  T squares = segment.sum([&](int p, int k) { return cells[p][k] * cells[p][k]; });
  if (!segment.complete(squares)) return;
  const T divisor = sqrt(relative_square(squares, x.cols, target)), scale = 1 / divisor;
  segment.store(y, [&](int p, int k) { return cells[p][k] * scale; });
  if (log_rms.data && segment.leads()) *log_rms.row(segment.row()) = log(divisor * target);
}

template <class T>
RK_INLINE void normalize_grad(Split split, Matrix<T> dx, Matrix<T> x, Matrix<T> dy,
                              Matrix<T> d_log_rms, T target) {
  const Segment<T, 4> segment(split, x);
  const auto xs = segment.load(x, 0), dys = segment.load(dy, 0), olds = segment.load(dx, 0);
  Pack<T> sums{};
  sums[0] = segment.sum([&](int p, int k) { return xs[p][k] * xs[p][k]; });
  sums[1] = segment.sum([&](int p, int k) { return xs[p][k] * dys[p][k]; });
  if (!segment.complete(sums, Pack<T>{}, Plus()) || segment.row() >= x.rows) return;
  const T squares = sums[0], square = relative_square(squares, x.cols, target),
          scale = 1 / sqrt(square);
  // At the floor, the scale does not depend on the row.
  T along_x = square == kLeastSquare ? 0 : -sums[1] * scale / squares;
  if (d_log_rms.data)
    along_x += *d_log_rms.row(segment.row()) / fmax(squares, T(x.cols) * kLeastSquare);
  segment.store(dx, [&](int p, int k) {
    const T gradient = fma(dys[p][k], scale, xs[p][k] * along_x);
    return dx.data == dy.data ? gradient : gradient + olds[p][k];
  });
}

RK_KERNEL(normalize, kRowThreads,
          (Split split, Matrix<T> y, Matrix<T> log_rms, Matrix<T> x, double target),
          normalize(split, y, log_rms, x, T(target)))
RK_KERNEL(normalize_grad, kRowThreads,
          (Split split, Matrix<T> dx, Matrix<T> x, Matrix<T> dy, Matrix<T> d_log_rms,
           double target),
          normalize_grad(split, dx, x, dy, d_log_rms, T(target)))
