// An old C++98 caller: it declares TNet's prototypes itself, calls each, and prints what they
// write. It links with rekern or with the original kernels.

#include <cstddef>

#include "table.h"

struct dim3 {
  unsigned x, y, z;
  dim3(unsigned vx = 1, unsigned vy = 1, unsigned vz = 1) : x(vx), y(vy), z(vz) {}
};

struct MatrixDim {
  int rows, cols, stride;
};

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type
#define DECLARE(P, T)                                                                       \
  void P##set_const(dim3, dim3, T *, T, MatrixDim);                                         \
  void P##apply_log(dim3, dim3, T *, MatrixDim);                                            \
  void P##scale_cols(dim3, dim3, T *, const T *, MatrixDim);                                \
  void P##scale_rows(dim3, dim3, T *, const T *, MatrixDim);                                \
  void P##add_scaled(dim3, dim3, T, const T *, T, T *, MatrixDim);                          \
  void P##add_scaled_row(dim3, dim3, T, const T *, T, T *, MatrixDim);                      \
  void P##mul_elem(dim3, dim3, T *, const T *, MatrixDim);                                  \
  void P##log_elem(dim3, dim3, T *, MatrixDim);                                             \
  void P##add_col_sum(size_t, size_t, T, const T *, T, T *, MatrixDim);                     \
  void P##sigmoid(dim3, dim3, T *, const T *, MatrixDim);                                   \
  void P##diff_sigmoid(dim3, dim3, T *, const T *, const T *, MatrixDim);                   \
  void P##softmax(size_t, size_t, T *, const T *, MatrixDim);                               \
  void P##expand(dim3, dim3, T *, const T *, const int *, MatrixDim, MatrixDim);            \
  void P##rearrange(dim3, dim3, T *, const T *, const int *, MatrixDim, MatrixDim);         \
  void P##randomize(dim3, dim3, T *, const T *, const int *, MatrixDim, MatrixDim);         \
  void P##check_class(size_t, size_t, const T *, const T *, int *, MatrixDim);              \
  void P##binarize_probs(dim3, dim3, T *, const T *, T *, MatrixDim);                       \
  void P##rand(dim3, dim3, T *, unsigned *, unsigned *, unsigned *, unsigned *, MatrixDim); \
  void P##gauss_rand(dim3, dim3, T *, unsigned *, unsigned *, unsigned *, unsigned *, MatrixDim);

extern "C" {
DECLARE(cudaF_, float)
DECLARE(cudaD_, double)
void cudaF_apply_mask(dim3, dim3, float *, const float *, MatrixDim, MatrixDim);
void cudaF_apply_l1(dim3, dim3, float *, float, MatrixDim);
void cudaF_add_col_sum_reduce(dim3, dim3, float, const float *, float, float *, MatrixDim);
void cudaF_softmax_reduce(dim3, dim3, float *, const float *, MatrixDim);
void cudaF_check_class_reduce(dim3, dim3, const float *, const float *, int *, MatrixDim);
}

static const int kRows = 3, kCols = 10, kCells = 33;
static const MatrixDim d = {kRows, kCols, 11}, d_frames = {kRows, 4, 11};

// Runs a call on a fresh y, and prints y with its padding.
#define SHOW(T, name, call)    \
  {                            \
    Table<T> y(kCells, -1, 3); \
    call;                      \
    y.print(name);             \
  }

// The launch leaves out the last column.
#define MATRIX_KERNELS(P, T)                                                     \
  {                                                                              \
    const dim3 Gr(3, 2), Bl(3, 2);                                               \
    Table<T> x(kCells, -4, 4), p(kCells, 0, 1);                                  \
    Table<int> columns(kCols, -2, 12), offsets(3, -3, 3), rows(kRows, 0, kRows), \
        match(kRows, 5, 9);                                                      \
    SHOW(T, "=set_const", P##set_const(Gr, Bl, y, 0.25, d))                      \
    SHOW(T, "apply_log", P##apply_log(Gr, Bl, y, d))                             \
    SHOW(T, "=scale_cols", P##scale_cols(Gr, Bl, y, x, d))                       \
    SHOW(T, "=scale_rows", P##scale_rows(Gr, Bl, y, x, d))                       \
    SHOW(T, "add_scaled", P##add_scaled(Gr, Bl, 0.3, x, -1.5, y, d))             \
    SHOW(T, "add_scaled_row", P##add_scaled_row(Gr, Bl, 0.3, x, -1.5, y, d))     \
    SHOW(T, "=mul_elem", P##mul_elem(Gr, Bl, y, y, d))                           \
    SHOW(T, "log_elem", P##log_elem(Gr, Bl, y, d))                               \
    SHOW(T, "add_col_sum", P##add_col_sum(3, 3, 0.3, x, -1.5, y, d))             \
    SHOW(T, "sigmoid", P##sigmoid(Gr, Bl, y, x, d))                              \
    SHOW(T, "diff_sigmoid", P##diff_sigmoid(Gr, Bl, y, x, p, d))                 \
    SHOW(T, "softmax", P##softmax(1, 2, y, x, d))                                \
    SHOW(T, "=expand", P##expand(Gr, Bl, y, x, offsets, d, d_frames))            \
    SHOW(T, "=rearrange", P##rearrange(Gr, Bl, y, x, columns, d, d))             \
    SHOW(T, "=randomize", P##randomize(Gr, Bl, y, x, rows, d, d))                \
    x.at(2) = p.at(2) = 9;                                                       \
    P##check_class(1, 16, x, p, match, d);                                       \
    match.print("=check_class");                                                 \
  }

#define RANDOM_KERNELS(P, T)                                                          \
  {                                                                                   \
    const dim3 Gr(1, 1), Bl(16, 16);                                                  \
    Table<unsigned> z1(kCells, 129, 4e9), z2(kCells, 129, 4e9), z3(kCells, 129, 4e9), \
        z4(kCells, 129, 4e9);                                                         \
    Table<T> p(kCells, 0, 1), r(kCells, 0, 1);                                        \
    SHOW(T, "=rand", P##rand(Gr, Bl, y, z1, z2, z3, z4, d))                           \
    SHOW(T, "gauss_rand", P##gauss_rand(Gr, Bl, y, z1, z2, z3, z4, d))                \
    SHOW(T, "=binarize_probs", P##binarize_probs(Gr, Bl, y, p, r, d))                 \
    z1.print("=z1");                                                                  \
    z2.print("=z2");                                                                  \
    z3.print("=z3");                                                                  \
    z4.print("=z4");                                                                  \
  }
// NOLINTEND(bugprone-macro-parentheses)

static void float_only_kernels() {
  const dim3 Gr(1, 1), Bl(16, 16), by_row(1, kRows), across(kCols, 1);
  Table<float> x(kCells, -4, 4), mask(kCells, 0, 1);
  Table<int> match(kRows, 5, 9);
  for (int cell = 0; cell < kCells; cell += 3) mask.at(cell) = 0;
  SHOW(float, "=apply_mask", cudaF_apply_mask(Gr, Bl, y, mask, d, d))
  SHOW(float, "=apply_l1", cudaF_apply_l1(Gr, Bl, y, 0.5F, d))
  SHOW(float, "add_col_sum_reduce",
       cudaF_add_col_sum_reduce(dim3(1, kCols), dim3(kRows, 1), 2, x, 0, y, d))
  SHOW(float, "softmax_reduce", cudaF_softmax_reduce(by_row, across, y, x, d))
  x.at(4) = mask.at(4) = 9;
  cudaF_check_class_reduce(by_row, across, x, mask, match, d);
  match.print("=check_class_reduce");
}

int main() {
  MATRIX_KERNELS(cudaF_, float)
  MATRIX_KERNELS(cudaD_, double)
  float_only_kernels();
#ifndef NO_RANDOM_KERNELS
  RANDOM_KERNELS(cudaF_, float)
  RANDOM_KERNELS(cudaD_, double)
#endif
}
