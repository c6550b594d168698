// Legacy cuBLAS against the definitions of its products.

#include <cublas.h>

#include "check.h"
#include "operands.h"

namespace {

template <class T>
struct Routines {
  void (*gemm)(char, char, int, int, int, T, const T *, int, const T *, int, T, T *, int);
  void (*gemv)(char, int, int, T, const T *, int, const T *, int, T, T *, int);
  void (*ger)(int, int, T, const T *, int, const T *, int, T *, int);
};

bool Transposes(char flag) { return flag != 'N' && flag != 'n'; }

template <class T>
void TestGemm(const Routines<T> &blas, char flag_a, char flag_b, int m, int n, int k, T beta) {
  const bool trans_a = Transposes(flag_a), trans_b = Transposes(flag_b);
  Operand<T> a = trans_a ? Matrix<T>(k, m) : Matrix<T>(m, k);
  Operand<T> b = trans_b ? Matrix<T>(n, k) : Matrix<T>(k, n);
  Operand<T> c = Matrix<T>(m, n), expected = c;
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) {
      Scale(expected(i, j), c(i, j), beta);
      for (int l = 0; l < k; ++l) expected(i, j) += 2 * a(trans_a, i, l) * b(trans_b, l, j);
    }
  blas.gemm(flag_a, flag_b, m, n, k, 2, a.data(), a.across, b.data(), b.across, beta, c.data(),
            c.across);
  CHECK(cublasGetError() == CUBLAS_STATUS_SUCCESS && c.cells == expected.cells);
}

template <class T>
void TestGemv(const Routines<T> &blas, char flag, int m, int n, int incx, int incy, T beta) {
  const bool trans = Transposes(flag);
  const int x_len = trans ? m : n, y_len = trans ? n : m;
  Operand<T> a = Matrix<T>(m, n), x = Vector<T>(x_len, incx), y = Vector<T>(y_len, incy);
  Operand<T> expected = y;
  for (int i = 0; i < y_len && x_len > 0; ++i) {
    Scale(expected(i), y(i), beta);
    for (int j = 0; j < x_len; ++j) expected(i) += 2 * a(trans, i, j) * x(j);
  }
  blas.gemv(flag, m, n, 2, a.data(), a.across, x.data(), incx, beta, y.data(), incy);
  CHECK(cublasGetError() == CUBLAS_STATUS_SUCCESS && y.cells == expected.cells);
}

template <class T>
void TestGer(const Routines<T> &blas, int m, int n, int incx, int incy) {
  Operand<T> a = Matrix<T>(m, n), x = Vector<T>(m, incx), y = Vector<T>(n, incy), expected = a;
  for (int i = 0; i < m; ++i)
    for (int j = 0; j < n; ++j) expected(i, j) += 2 * x(i) * y(j);
  blas.ger(m, n, 2, x.data(), incx, y.data(), incy, a.data(), a.across);
  CHECK(cublasGetError() == CUBLAS_STATUS_SUCCESS && a.cells == expected.cells);
}

template <class T>
void TestProducts(const Routines<T> &blas) {
  const char flags[] = "NnTtCc";
  const int sizes[] = {0, 1, 2, 26, 51}, increments[] = {1, 3, -1, -2};
  const T betas[] = {0, 1, -3};
  for (int shape = 0; shape < 25; ++shape) {
    const int m = sizes[shape / 5], n = sizes[shape % 5];
    for (int pair = 0; pair < 36; ++pair)
      TestGemm(blas, flags[pair / 6], flags[pair % 6], m, n, sizes[pair % 5], betas[lrand48() % 3]);
    for (int pair = 0; pair < 16; ++pair) {
      const int incx = increments[pair / 4], incy = increments[pair % 4];
      for (int flag = 0; flag < 6; ++flag)
        TestGemv(blas, flags[flag], m, n, incx, incy, betas[lrand48() % 3]);
      TestGer(blas, m, n, incx, incy);
    }
  }
  // Large enough for threads.
  for (int i = 0; i < 3; ++i) {
    TestGemv(blas, 'N', 700, 300, 1, 1, betas[i]);
    TestGemv(blas, 'T', 700, 900, 1, 1, betas[i]);
    TestGer(blas, 700, 300, 1, increments[i]);
  }
}

#define REFUSES(call, words)                                                      \
  (call, CHECK(cublasGetError() == CUBLAS_STATUS_INVALID_VALUE &&                 \
               cublasGetError() == CUBLAS_STATUS_SUCCESS && Mentions(7, words) && \
               output.cells == before))

template <class T>
void TestRefusals(const Routines<T> &blas) {
  Operand<T> input = Matrix<T>(9, 9), output = Matrix<T>(9, 9);
  const std::vector<T> before = output.cells;
  T *in = input.data(), *out = output.data();
  REFUSES(blas.gemm('X', 'N', 2, 3, 4, 1, in, 2, in, 4, 0, out, 2), "gemm: transa is 'X'");
  REFUSES(blas.gemm('N', 0, 2, 3, 4, 1, in, 2, in, 4, 0, out, 2), "transb is '\\0'");
  REFUSES(blas.gemm('N', 'N', -1, 3, 4, 1, in, 2, in, 4, 0, out, 2), "m is -1");
  REFUSES(blas.gemm('N', 'N', 2, -1, 4, 1, in, 2, in, 4, 0, out, 2), "n is -1");
  REFUSES(blas.gemm('N', 'N', 2, 3, -1, 1, in, 2, in, 4, 0, out, 2), "k is -1");
  REFUSES(blas.gemm('T', 'N', 2, 3, 4, 1, in, 3, in, 4, 0, out, 2),
          "lda is 3; expected at least 4");
  REFUSES(blas.gemm('N', 'T', 2, 3, 4, 1, in, 2, in, 2, 0, out, 2),
          "ldb is 2; expected at least 3");
  REFUSES(blas.gemm('N', 'N', 2, 3, 4, 1, in, 2, in, 4, 0, out, 1),
          "ldc is 1; expected at least 2");
  REFUSES(blas.gemv('Y', 2, 3, 1, in, 2, in, 1, 0, out, 1), "gemv: trans is 'Y'");
  REFUSES(blas.gemv('T', 2, 3, 1, in, 1, in, 1, 0, out, 1), "lda is 1");
  REFUSES(blas.gemv('N', 2, 3, 1, in, 2, in, 0, 0, out, 1), "incx is 0");
  REFUSES(blas.gemv('N', 2, 3, 1, in, 2, in, 1, 0, out, 0), "incy is 0");
  REFUSES(blas.ger(2, -3, 1, in, 1, in, 1, out, 2), "ger: n is -3");
  REFUSES(blas.ger(2, 3, 1, in, 1, in, 0, out, 2), "incy is 0");
  REFUSES(blas.ger(2, 3, 1, in, 1, in, 1, out, 1), "lda is 1");
  CHECK(cudaGetLastError() == cudaSuccess);

  // These get as far as rekern, whose refusals the runtime reports too.
  REFUSES(blas.gemv('N', 2, 3, 1, in, 2, NULL, -1, 0, out, -1), "null");
  REFUSES(blas.gemm('N', 'N', 2, 2, 2, 1, in, 2, out, 2, 0, out, 2), "overlap");
  CHECK(Failed(cudaPeekAtLastError(), cudaErrorInvalidValue, "gemm: C at"));

  // A later success does not hide a failure: TNet asks once after a loop of products.
  blas.ger(-1, 1, 1, in, 1, in, 1, out, 1);
  REFUSES(blas.ger(1, 1, 0, in, 1, in, 1, out, 1), "m is -1");
}

}  // namespace

int main() {
  const Routines<float> singles = {cublasSgemm, cublasSgemv, cublasSger};
  const Routines<double> doubles = {cublasDgemm, cublasDgemv, cublasDger};
  CHECK(cublasInit() == CUBLAS_STATUS_SUCCESS);
  TestProducts(singles);
  TestProducts(doubles);
  TestRefusals(singles);
  TestRefusals(doubles);
  CHECK(cublasShutdown() == CUBLAS_STATUS_SUCCESS);
}
