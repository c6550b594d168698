// Softmax and log-softmax along rows, with their gradients.
#pragma once

#include "engines/rows.cuh"

// A maximum, and the sum of e^(x - maximum). A NaN or +inf makes the sum NaN, and a row of -inf
// makes it 0; either way the whole row becomes NaN.
template <class T>
struct Normaliser {
  T max, sum;
};

template <class T>
RK_INLINE T finite_max(const Segment<T, 1> &segment, const typename Segment<T, 1>::Cells &x) {
  // Not -inf, as a segment of nothing else must sum to 0 and leave the rest of its row alone.
  const T lowest = T(sizeof(T) == sizeof(float) ? -FLT_MAX : -DBL_MAX);
  T max = lowest;
  segment.each([&](int p, int k) { max = fmax(max, x[p][k]); });
  return reduce_team(max, lowest, Max());
}

template <class T>
RK_INLINE Normaliser<T> of_whole_row(const Segment<T, 1> &segment, Normaliser<T> own) {
  using Part = Normaliser<T>;
  if (!segment.is_split()) return own;
  return segment.template of_row<Part>([&] {
    const auto max_of = [](Part part) { return part.max; };
    const T max = segment.template join_parts<Part>(own.max, max_of, Max());
    const auto rescaled = [&](Part part) { return part.sum * exp(part.max - max); };
    return Part{max, segment.template sum_parts<Part>(rescaled)};
  });
}

template <class T>
RK_INLINE void softmax(Split split, Matrix<T> y, Matrix<T> x) {
  const Segment<T, 1> segment(split, x);
  auto cells = segment.load(x, -INFINITY);
  const T max = finite_max(segment, cells);
  const auto raise = [&](int p, int k) { return cells[p][k] = exp(cells[p][k] - max); };
  const Normaliser<T> own{max, segment.sum(raise)};
  if (segment.hands_over(own)) return;
  const Normaliser<T> row = of_whole_row(segment, own);
  const T scale = (segment.is_split() ? exp(max - row.max) : 1) / row.sum;
  segment.store(y, [&](int p, int k) { return cells[p][k] * scale; });
}

template <class T>
RK_INLINE void log_softmax(Split split, Matrix<T> y, Matrix<T> x) {
  const Segment<T, 1> segment(split, x);
  const auto cells = segment.load(x, -INFINITY);
  const T max = finite_max(segment, cells);
  const Normaliser<T> own{max, segment.sum([&](int p, int k) { return exp(cells[p][k] - max); })};
  if (segment.hands_over(own)) return;
  const Normaliser<T> row = of_whole_row(segment, own);
  const T log_sum = log(row.sum);
  // Subtracting one at a time keeps the logarithm from vanishing beside a large maximum.
  segment.store(y, [&](int p, int k) { return (cells[p][k] - row.max) - log_sum; });
}

constexpr Size kIgnoreLabel = -100;

// The thread that holds the labelled cell writes the loss, as `dx` may be `x`.
template <class T>
RK_INLINE void cross_entropy(Split split, Matrix<T> loss, Matrix<T> dx, Matrix<T> x,
                             Indices labels) {
  const Segment<T, 1> segment(split, x);
  auto cells = segment.load(x, -INFINITY);
  const bool is_ignored = segment.row() < x.rows && labels[segment.row()] == kIgnoreLabel;
  const bool counts = segment.row() < x.rows && !is_ignored;
  const Size label = counts ? labels.below(x.cols, segment.row()) : -1;
  const auto is_labelled = [&](int p, int k) { return segment.col(p * kLanes<T> + k) == label; };
  const T max = finite_max(segment, cells);
  T labelled = 0;
  bool has_label = false;
  const auto raise = [&](int p, int k) {
    if (is_labelled(p, k)) labelled = cells[p][k], has_label = true;
    return cells[p][k] = exp(cells[p][k] - max);
  };
  const Normaliser<T> own{max, segment.sum(raise)};
  if (segment.hands_over(own)) return;
  const Normaliser<T> row = of_whole_row(segment, own);
  if (label < 0 && !is_ignored) return;
  if (is_ignored ? segment.leads() : has_label)
    *loss.row(segment.row()) = is_ignored ? 0 : log(row.sum) - (labelled - row.max);
  if (!dx.data) return;
  const T scale = (segment.is_split() ? exp(max - row.max) : 1) / row.sum;
  segment.store(
      dx, [&](int p, int k) { return is_ignored ? 0 : cells[p][k] * scale - is_labelled(p, k); });
}

template <class T>
RK_INLINE void softmax_grad(Split split, Matrix<T> dx, Matrix<T> y, Matrix<T> dy) {
  const Segment<T, 2> segment(split, y);
  const auto ys = segment.load(y, 0), dys = segment.load(dy, 0);
  T dot = segment.sum([&](int p, int k) { return ys[p][k] * dys[p][k]; });
  if (!segment.complete(dot)) return;
  segment.store(dx, [&](int p, int k) { return ys[p][k] * (dys[p][k] - dot); });
}

template <class T>
RK_INLINE void log_softmax_grad(Split split, Matrix<T> dx, Matrix<T> y, Matrix<T> dy) {
  const Segment<T, 2> segment(split, y);
  const auto ys = segment.load(y, 0), dys = segment.load(dy, 0);
  T sum = segment.sum([&](int p, int k) { return dys[p][k]; });
  if (!segment.complete(sum)) return;
  segment.store(dx, [&](int p, int k) { return fma(exp(ys[p][k]), -sum, dys[p][k]); });
}

RK_KERNEL(softmax, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x), softmax(split, y, x))
RK_KERNEL(log_softmax, kRowThreads, (Split split, Matrix<T> y, Matrix<T> x),
          log_softmax(split, y, x))
RK_KERNEL(cross_entropy, kRowThreads,
          (Split split, Matrix<T> loss, Matrix<T> dx, Matrix<T> x, Indices labels),
          cross_entropy(split, loss, dx, x, labels))
RK_KERNEL(softmax_grad, kRowThreads, (Split split, Matrix<T> dx, Matrix<T> y, Matrix<T> dy),
          softmax_grad(split, dx, y, dy))
RK_KERNEL(log_softmax_grad, kRowThreads, (Split split, Matrix<T> dx, Matrix<T> y, Matrix<T> dy),
          log_softmax_grad(split, dx, y, dy))
