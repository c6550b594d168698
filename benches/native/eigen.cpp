// Eigen as a peer. Its array expressions have no threads, so large ones are split by rows.

#include <omp.h>

#include <Eigen/Core>
#include <cstdint>

namespace {

struct Dim {
  int rows, cols, stride;
};

template <typename T>
using Rows = Eigen::Map<Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>, 0,
                        Eigen::OuterStride<> >;
template <typename T>
using Line = Eigen::Map<Eigen::Array<T, 1, Eigen::Dynamic> >;

// One thread's rows of each operand.
struct Band {
  Dim dim;
  std::ptrdiff_t first, count;

  template <typename T>
  Rows<T> operator()(T *data) const {
    return {data + first * dim.stride, count, dim.cols, Eigen::OuterStride<>(dim.stride)};
  }
  template <typename T>
  Line<T> line(T *data, std::ptrdiff_t row) const {
    return {data + row * dim.stride, dim.cols};
  }
};

template <typename Body>
void in_bands(Dim dim, Body body) {
  if (std::int64_t{dim.rows} * dim.cols < 32768) return body(Band{dim, 0, dim.rows});
#pragma omp parallel
  {
    const std::ptrdiff_t share = omp_get_thread_num(), shares = omp_get_num_threads();
    const std::ptrdiff_t first = dim.rows * share / shares;
    body(Band{dim, first, dim.rows * (share + 1) / shares - first});
  }
}

template <typename Body>
void by_rows(Dim dim, Body body) {
  in_bands(dim, [&](Band band) {
    for (auto row = band.first; row < band.first + band.count; row++) body(band, row);
  });
}

template <typename T>
void sigmoid(T *y, T *x, Dim dim) {
  in_bands(dim, [=](Band of) { of(y) = of(x).logistic(); });
}

template <typename T>
void diff_sigmoid(T *dx, T *dy, T *y, Dim dim) {
  in_bands(dim, [=](Band of) { of(dx) = of(y) * (1 - of(y)) * of(dy); });
}

template <typename T>
void softmax(T *y, T *x, Dim dim) {
  by_rows(dim, [=](Band of, std::ptrdiff_t row) {
    of.line(y, row) = (of.line(x, row) - of.line(x, row).maxCoeff()).exp();
    of.line(y, row) *= 1 / of.line(y, row).sum();
  });
}

template <typename T>
void add_scaled_row(T *y, T *row, Dim dim) {
  in_bands(dim, [=](Band of) { of(y).rowwise() += T(0.5) * of.line(row, 0); });
}

template <typename T>
void randomize(T *y, T *x, const int *from, Dim dim) {
  by_rows(dim, [=](Band of, std::ptrdiff_t row) { of.line(y, row) = of.line(x, from[row]); });
}

template <typename T>
void check_class(int *match, T *a, T *b, Dim dim) {
  by_rows(dim, [=](Band of, std::ptrdiff_t row) {
    Eigen::Index in_a = 0, in_b = 0;
    of.line(a, row).maxCoeff(&in_a);
    of.line(b, row).maxCoeff(&in_b);
    match[row] = in_a == in_b;
  });
}

template <typename T>
void add_col_sum(T *sums, T *x, Dim dim) {
  Line<T>(sums, dim.cols).setZero();
  in_bands(dim, [=](Band of) {
    Eigen::Array<T, 1, Eigen::Dynamic> part =
        Eigen::Matrix<T, 1, Eigen::Dynamic>::Ones(of.count) * of(x).matrix();
#pragma omp critical
    of.line(sums, 0) += part;
  });
}

}  // namespace

struct Extents {
  unsigned x, y, z;
};

// TNet's signatures, so that every contender pays the same to be called.
// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define EXPORT(P, T)                                                         \
  void P##sigmoid(Extents, Extents, T *y, T *x, Dim d) { sigmoid(y, x, d); } \
  void P##diff_sigmoid(Extents, Extents, T *dx, T *dy, T *y, Dim d) {        \
    diff_sigmoid(dx, dy, y, d);                                              \
  }                                                                          \
  void P##softmax(size_t, size_t, T *y, T *x, Dim d) { softmax(y, x, d); }   \
  void P##add_scaled_row(Extents, Extents, T, T *row, T, T *y, Dim d) {      \
    add_scaled_row(y, row, d);                                               \
  }                                                                          \
  void P##randomize(Extents, Extents, T *y, T *x, int *from, Dim d, Dim) {   \
    randomize(y, x, from, d);                                                \
  }                                                                          \
  void P##check_class(size_t, size_t, T *a, T *b, int *match, Dim d) {       \
    check_class(match, a, b, d);                                             \
  }                                                                          \
  void P##add_col_sum(size_t, size_t, T, T *x, T, T *sums, Dim d) { add_col_sum(sums, x, d); }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
EXPORT(cudaF_, float)
EXPORT(cudaD_, double)
}
