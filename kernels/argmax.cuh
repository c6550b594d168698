// The first maximum of a row, skipping NaN.
#pragma once

#include <climits>

#include "engines/rows.cuh"

constexpr Size kNowhere = LLONG_MAX;

template <class T>
struct Peak {
  T value;
  Size col;
  RK_INLINE static Peak none() { return {-INFINITY, kNowhere}; }
};

template <class T>
struct PeakPair {
  Peak<T> a, b;
};

struct FirstPeak {
  template <class T>
  RK_INLINE Peak<T> operator()(Peak<T> a, Peak<T> b) const {
    return a.value > b.value || (a.value == b.value && a.col < b.col) ? a : b;
  }

  template <class T>
  RK_INLINE PeakPair<T> operator()(PeakPair<T> x, PeakPair<T> y) const {
    return {(*this)(x.a, y.a), (*this)(x.b, y.b)};
  }
};

// The first maximum among one thread's cells, whose padding is NaN.
template <class T, int Inputs>
RK_INLINE Peak<T> own_peak(const Segment<T, Inputs> &segment,
                           const typename Segment<T, Inputs>::Cells &x) {
  T max = -INFINITY;
  int first = -1;
  segment.each([&](int p, int k) {
    if (x[p][k] > max || (first < 0 && x[p][k] == max)) {
      max = x[p][k];
      first = p * kLanes<T> + k;
    }
  });
  return {max, first < 0 ? kNowhere : segment.col(first)};
}

// A matrix of any type. A cell is 0 if it has none of `value_bits`, which leave out a float's sign.
struct Flags {
  const void *data;
  Size stride, is_wide, value_bits;

  RK_INLINE bool is_set(Size i, Size j) const {
    const Size at = i * stride + j;
    const Size bits =
        is_wide ? static_cast<const Size *>(data)[at] : static_cast<const int *>(data)[at];
    return (bits & value_bits) != 0;
  }
};

template <class T>
RK_INLINE void argmax(Split split, Indices index, Matrix<T> x, Flags mask = {}) {
  const Segment<T, 1> segment(split, x);
  const Peak<T> none = Peak<T>::none();
  auto cells = segment.load(x, NAN);
  if (mask.data) {
    segment.each([&](int p, int k) {
      // Padding is NaN already, and has no flag to read.
      T &cell = cells[p][k];
      if (cell == cell && !mask.is_set(segment.row(), segment.col(p * kLanes<T> + k))) cell = NAN;
    });
  }
  Peak<T> peak = reduce_team(own_peak(segment, cells), none, FirstPeak());
  if (segment.complete(peak, none, FirstPeak()) && segment.leads()) {
    index.set(segment.row(), peak.col == kNowhere ? -1 : peak.col);
  }
}

template <class T>
RK_INLINE void argmax_match(Split split, Indices matches, Matrix<T> a, Matrix<T> b) {
  const Segment<T, 2> segment(split, a);
  const auto as = segment.load(a, NAN), bs = segment.load(b, NAN);
  const PeakPair<T> none{Peak<T>::none(), Peak<T>::none()};
  PeakPair<T> peaks{own_peak(segment, as), own_peak(segment, bs)};
  peaks = reduce_team(peaks, none, FirstPeak());
  if (segment.complete(peaks, none, FirstPeak()) && segment.leads()) {
    matches.set(segment.row(), peaks.a.col != kNowhere && peaks.a.col == peaks.b.col);
  }
}

RK_KERNEL(argmax, kRowThreads, (Split split, Indices index, Matrix<T> x), argmax(split, index, x))
RK_KERNEL(masked_argmax, kRowThreads, (Split split, Indices index, Matrix<T> x, Flags mask),
          argmax(split, index, x, mask))
RK_KERNEL(argmax_match, kRowThreads, (Split split, Indices matches, Matrix<T> a, Matrix<T> b),
          argmax_match(split, matches, a, b))
