// cuBLAS v2 against the definitions of its routines.

#include <cublas_v2.h>

#include <cmath>

#include "check.h"
#include "operands.h"

namespace {

cublasHandle_t handle;

template <class S, class D>
S Pick(float *, S single, D) {
  return single;
}

template <class S, class D>
D Pick(double *, S, D twice) {
  return twice;
}

// The routine for T, and a call of it that must succeed.
#define ROUTINE(name) Pick(static_cast<T *>(NULL), cublasS##name, cublasD##name)
#define OK(call) CHECK((call) == CUBLAS_STATUS_SUCCESS)

bool Bit(int choices, int bit) { return (choices >> bit & 1) != 0; }
cublasOperation_t Op(bool transposes) { return transposes ? CUBLAS_OP_T : CUBLAS_OP_N; }
cublasFillMode_t Fill(bool upper) {
  return upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER;
}
cublasDiagType_t Diag(bool unit) { return unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT; }
bool Holds(bool upper, int i, int j) { return upper ? i <= j : i >= j; }

// A cell of op(A), for a triangular A.
template <class T>
T Triangular(Operand<T> &a, bool upper, bool trans, bool unit, int i, int j) {
  if (trans) std::swap(i, j);
  return i == j && unit ? 1 : Holds(upper, i, j) ? a(i, j) : 0;
}

template <class T>
std::vector<T> Packed(Operand<T> &a, bool upper, int n) {
  std::vector<T> packed;
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      if (Holds(upper, i, j)) packed.push_back(a(i, j));
    }
  }
  packed.push_back(77);
  return packed;
}

template <class T>
void TestVectors(int n, int incx, int incy) {
  Operand<T> x = Vector<T>(n, incx), y = Vector<T>(n, incy), expected = y;
  T dot = 0, sum = 0, squares = 0, result = -1, three = 3;
  for (int i = 0; i < n; ++i) {
    dot += x(i) * y(i), sum += std::fabs(x(i)), squares += x(i) * x(i);
    expected(i) += 3 * x(i);
  }
  OK(ROUTINE(dot)(handle, n, x.data(), incx, y.data(), incy, &result));
  CHECK(result == dot);
  OK(ROUTINE(asum)(handle, n, x.data(), incx, &result));
  CHECK(result == (incx > 0 ? sum : 0));
  OK(ROUTINE(nrm2)(handle, n, x.data(), incx, &result));
  const T norm = incx > 0 ? std::sqrt(squares) : 0;
  CHECK(std::fabs(result - norm) <= 16 * std::numeric_limits<T>::epsilon() * norm);
  OK(ROUTINE(axpy)(handle, n, &three, x.data(), incx, y.data(), incy));
  CHECK(y.cells == expected.cells);
  OK(ROUTINE(copy)(handle, n, x.data(), incx, y.data(), incy));
  OK(ROUTINE(scal)(handle, n, &three, y.data(), incy));
  for (int i = 0; i < n; ++i) expected(i) = x(i) * (incy > 0 ? 3 : 1);
  CHECK(y.cells == expected.cells);
}

template <class T>
void TestLevel2(int n, int incx, int incy, int choices) {
  const bool upper = Bit(choices, 0), trans = Bit(choices, 1), unit = Bit(choices, 2);
  const T alpha = 2, beta = Bit(choices, 3) ? 0 : -3;
  Operand<T> a = Matrix<T>(n, n), x = Vector<T>(n, incx), y = Vector<T>(n, incy);
  Operand<T> general = y, symmetric = y, z = y, turned = x, outer = a, square = a;
  std::vector<T> packed = Packed(a, upper, n);
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j)
      outer(i, j) += alpha * x(i) * y(j), square(i, j) += alpha * x(i) * x(j);
  }
  Operand<T> updated = a;
  OK(ROUTINE(ger)(handle, n, n, &alpha, x.data(), incx, y.data(), incy, updated.data(), a.across));
  CHECK(updated.cells == outer.cells);
  for (int i = 0; i < n; ++i) {
    Scale(general(i), y(i), beta), Scale(symmetric(i), z(i), beta), turned(i) = 0;
    for (int j = 0; j < n; ++j) {
      general(i) += alpha * a(trans, i, j) * x(j);
      symmetric(i) += alpha * a(!Holds(upper, i, j), i, j) * x(j);
      turned(i) += Triangular(a, upper, trans, unit, i, j) * x(j);
    }
  }
  OK(ROUTINE(gemv)(handle, Op(trans), n, n, &alpha, a.data(), a.across, x.data(), incx, &beta,
                   y.data(), incy));
  OK(ROUTINE(spmv)(handle, Fill(upper), n, &alpha, &packed[0], x.data(), incx, &beta, z.data(),
                   incy));
  CHECK(y.cells == general.cells && z.cells == symmetric.cells);
  Operand<T> product = x;
  OK(ROUTINE(tpmv)(handle, Fill(upper), Op(trans), Diag(unit), n, &packed[0], product.data(),
                   incx));
  OK(ROUTINE(spr)(handle, Fill(upper), n, &alpha, x.data(), incx, &packed[0]));
  CHECK(product.cells == turned.cells && packed == Packed(square, upper, n));
}

template <class T>
void TestSyrk(int n, int k, int choices) {
  const bool upper = Bit(choices, 0), trans = Bit(choices, 1);
  const T alpha = Bit(choices, 2) ? 0 : 2, beta = Bit(choices, 3) ? 0 : -3;
  Operand<T> a = trans ? Matrix<T>(k, n) : Matrix<T>(n, k), c = Matrix<T>(n, n), expected = c;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      if (!Holds(upper, i, j)) continue;
      Scale(expected(i, j), c(i, j), beta);
      for (int p = 0; p < k; ++p) expected(i, j) += alpha * a(trans, i, p) * a(trans, j, p);
    }
  }
  OK(ROUTINE(syrk)(handle, Fill(upper), Op(trans), n, k, &alpha, a.data(), a.across, &beta,
                   c.data(), c.across));
  CHECK(c.cells == expected.cells);
}

// B is made from the solution, so every step stays whole.
template <class T>
void TestTrsm(int m, int n, int choices) {
  const bool upper = Bit(choices, 0), trans = Bit(choices, 1), unit = Bit(choices, 2),
             right = Bit(choices, 3);
  const int size = right ? n : m;
  const T alpha = 0.5;
  Operand<T> a = Matrix<T>(size, size), x = Matrix<T>(m, n), b = x;
  for (int i = 0; i < size; ++i) a(i, i) = i % 2 ? -1 : 2;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < n; ++j) {
      b(i, j) = 0;
      for (int p = 0; p < size; ++p) {
        b(i, j) += 2 * (right ? x(i, p) * Triangular(a, upper, trans, unit, p, j)
                              : Triangular(a, upper, trans, unit, i, p) * x(p, j));
      }
    }
  }
  OK(ROUTINE(trsm)(handle, right ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT, Fill(upper), Op(trans),
                   Diag(unit), m, n, &alpha, a.data(), a.across, b.data(), b.across));
  CHECK(b.cells == x.cells);
}

// Each way to ask for two products, whose matrices lie side by side.
template <class T>
void TestProducts(int m, int n, int k, int choices) {
  const bool ta = Bit(choices, 0), tb = Bit(choices, 1);
  const T alpha = 2, beta = Bit(choices, 2) ? 0 : -3;
  const int a_cols = ta ? m : k, b_cols = tb ? k : n;
  Operand<T> a = Matrix<T>(ta ? k : m, 2 * a_cols), b = Matrix<T>(tb ? n : k, 2 * b_cols);
  Operand<T> before = Matrix<T>(m, 2 * n), expected = before;
  for (int i = 0; i < m; ++i) {
    for (int j = 0; j < 2 * n; ++j) {
      Scale(expected(i, j), before(i, j), beta);
      const int from_a = j / n * a_cols, from_b = j / n * b_cols;
      for (int p = 0; p < k; ++p) {
        expected(i, j) += alpha * (ta ? a(p, from_a + i) : a(i, from_a + p)) *
                          (tb ? b(j % n, from_b + p) : b(p, from_b + j % n));
      }
    }
  }
  const cudaDataType type = Pick(a.data(), CUDA_R_32F, CUDA_R_64F);
  const cublasComputeType_t compute =
      Pick(a.data(), CUBLAS_COMPUTE_32F_FAST_TF32, CUBLAS_COMPUTE_64F);
  const int lda = a.across, ldb = b.across, ldc = before.across;
  const int steps[] = {a_cols * lda, b_cols * ldb, n * ldc};
  for (int way = 0; way < 4; ++way) {
    Operand<T> c = before;
    const T *as[] = {a.data(), a.data() + steps[0]}, *bs[] = {b.data(), b.data() + steps[1]};
    T *cs[] = {c.data(), c.data() + steps[2]};
    const void *untyped_as[] = {as[0], as[1]}, *untyped_bs[] = {bs[0], bs[1]};
    void *untyped_cs[] = {cs[0], cs[1]};
    if (way == 0) {
      OK(ROUTINE(gemm)(handle, Op(ta), Op(tb), m, n, k, &alpha, as[0], lda, bs[0], ldb, &beta,
                       cs[0], ldc));
      OK(cublasGemmEx(handle, Op(ta), Op(tb), m, n, k, &alpha, as[1], type, lda, bs[1], type, ldb,
                      &beta, cs[1], type, ldc, compute, CUBLAS_GEMM_DEFAULT));
    } else if (way == 1) {
      OK(ROUTINE(gemmBatched)(handle, Op(ta), Op(tb), m, n, k, &alpha, as, lda, bs, ldb, &beta, cs,
                              ldc, 2));
    } else if (way == 2) {
      OK(cublasGemmBatchedEx(handle, Op(ta), Op(tb), m, n, k, &alpha, untyped_as, type, lda,
                             untyped_bs, type, ldb, &beta, untyped_cs, type, ldc, 2, compute,
                             CUBLAS_GEMM_DEFAULT));
    } else {
      OK(cublasGemmStridedBatchedEx(handle, Op(ta), Op(tb), m, n, k, &alpha, as[0], type, lda,
                                    steps[0], bs[0], type, ldb, steps[1], &beta, cs[0], type, ldc,
                                    steps[2], 2, compute, CUBLAS_GEMM_DEFAULT));
    }
    CHECK(c.cells == expected.cells);
  }
}

template <class T>
void TestAll() {
  const int sizes[] = {0, 1, 7, 130}, increments[] = {1, 2, -1, -3};
  for (int choices = 0; choices < 16; ++choices) {
    for (int size = 0; size < 4; ++size) {
      const int n = sizes[size], other = sizes[lrand48() % 4];
      TestVectors<T>(n, increments[choices % 4], increments[choices / 4]);
      TestLevel2<T>(n, increments[lrand48() % 4], increments[lrand48() % 4], choices);
      TestSyrk<T>(n, other, choices);
      TestTrsm<T>(n, other % 100, choices);
      TestProducts<T>(n, other % 100, sizes[lrand48() % 4], choices);
    }
  }
}

void TestEdges() {
  const float one = 1, x[] = {5, 6};
  float y[] = {1, 2}, result = -1;
  OK(cublasSaxpy(handle, 2, &one, x, 0, y, 1));
  OK(cublasSdot(handle, -1, NULL, 1, NULL, 1, &result));
  CHECK(y[0] == 6 && y[1] == 7 && result == 0);

  const cublasOperation_t plain = CUBLAS_OP_N;
  const float *factors[] = {x, x};
  float *results[] = {y, NULL};
  CHECK(cublasSscal(NULL, 2, &one, y, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
  CHECK(cublasSscal(handle, 2, NULL, y, 1) == 7 && Mentions(7, "cublasSscal_v2: alpha is null"));
  CHECK(cublasSgemm(handle, plain, plain, 2, 1, 1, &one, x, 1, x, 1, &one, y, 2) == 7 &&
        Mentions(7, "lda is 1"));
  CHECK(cublasSgemmBatched(handle, plain, plain, 1, 1, 1, &one, factors, 1, factors, 1, &one,
                           results, 1, 2) == 7 &&
        Mentions(7, "C of product 1"));
  CHECK(cublasGemmEx(handle, plain, plain, 1, 1, 1, &one, x, CUDA_R_64F, 1, x, CUDA_R_32F, 1, &one,
                     y, CUDA_R_32F, 1, CUBLAS_COMPUTE_32F,
                     CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  CHECK(y[0] == 6 && y[1] == 7);
}

}  // namespace

int main() {
  cublasMath_t mode;
  OK(cublasCreate(&handle));
  OK(cublasSetStream(handle, cudaStreamPerThread));
  CHECK(cublasGetMathMode(handle, &mode) == 0 && mode == CUBLAS_DEFAULT_MATH);
  Harshly(TestAll<float>);
  Harshly(TestAll<double>);
  Harshly(TestEdges);
  OK(cublasDestroy(handle));
}
