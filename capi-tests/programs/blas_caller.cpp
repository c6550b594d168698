// A program that knows only BLAS. It covers what Netlib's own tests leave out.

#include <cfenv>
#include <cmath>
#include <thread>

#include "scenarios.h"

extern "C" {
void cblas_sgemm(int order, int trans_a, int trans_b, int m, int n, int k, float alpha,
                 const float *a, int lda, const float *b, int ldb, float beta, float *c, int ldc);
void cblas_dgemm(int order, int trans_a, int trans_b, int m, int n, int k, double alpha,
                 const double *a, int lda, const double *b, int ldb, double beta, double *c,
                 int ldc);
void cblas_dgemv(int order, int trans, int m, int n, double alpha, const double *a, int lda,
                 const double *x, int incx, double beta, double *y, int incy);
void cblas_dger(int order, int m, int n, double alpha, const double *x, int incx, const double *y,
                int incy, double *a, int lda);
void dger_(const int *m, const int *n, const double *alpha, const double *x, const int *incx,
           const double *y, const int *incy, double *a, const int *lda);
}

namespace {

enum { kRowMajor = 101, kColMajor, kNoTrans = 111, kTrans };

using Cells = std::vector<double>;

// Small integers, so that every sum is exact.
Cells integers(int len) {
  Cells cells(len);
  for (int i = 0; i < len; i++) cells[i] = (i * 7 + len) % 11 - 5;
  return cells;
}

int place(int i, int len, int increment) { return (increment < 0 ? i - len + 1 : i) * increment; }

// The vectors are longer than the room on the stack for those with gaps.
void check_vectors(int order, int incx, int incy) {
  const int m = 300, n = 530, lda = 600;
  const auto cell = [&](int i, int j) { return order == kRowMajor ? i * lda + j : j * lda + i; };
  Cells a = integers(lda * lda), x = integers(n * std::abs(incx));
  Cells y(static_cast<size_t>(m) * std::abs(incy), NAN);
  cblas_dgemv(order, kNoTrans, m, n, 2, a.data(), lda, x.data(), incx, 0, y.data(), incy);
  Cells updated = a;
  cblas_dger(order, m, n, 3, y.data(), incy, x.data(), incx, updated.data(), lda);
  for (int i = 0; i < m; i++) {
    double sum = 0;
    for (int j = 0; j < n; j++) sum += 2 * a[cell(i, j)] * x[place(j, n, incx)];
    for (int j = 0; j < n; j++) a[cell(i, j)] += 3 * sum * x[place(j, n, incx)];
    EXPECT(y[place(i, m, incy)] == sum);
    EXPECT(std::abs(incy) == 1 || std::isnan(y[place(i, m, incy) + 1]));
  }
  EXPECT(updated == a);
}

void check_product() {
  const int m = 90, n = 150, k = 110;
  Cells a = integers(m * k), b = integers(n * k), c(size_t{m} * n, NAN);
  cblas_dgemm(kRowMajor, kNoTrans, kTrans, m, n, k, 1, a.data(), k, b.data(), k, 0, c.data(), n);
  for (int cell = 0; cell < m * n; cell++) {
    for (int l = 0; l < k; l++) c[cell] -= a[cell / n * k + l] * b[cell % n * k + l];
    EXPECT(c[cell] == 0);
  }
}

void agrees_with_plain_loops() {
  check_product();
  for (const int order : {kRowMajor, kColMajor}) {
    for (const int incx : {1, -1, 3}) {
      for (const int incy : {1, 2, -2}) check_vectors(order, incx, incy);
    }
  }
}

void reads_nothing_that_it_need_not() {
  const double *none = nullptr;
  cblas_dgemm(kColMajor, kNoTrans, kNoTrans, 2, 2, 2, 0, none, 2, none, 2, 1, nullptr, 2);
  cblas_dgemv(kRowMajor, kTrans, 2, 2, 0, none, 2, none, -1, 1, nullptr, 3);
  cblas_dger(kRowMajor, 2, 2, 0, none, 2, none, 1, nullptr, 2);
  Cells y{NAN, 7, NAN};
  cblas_dgemv(kRowMajor, kNoTrans, 2, 0, 1, none, 1, none, 1, 0, y.data(), 2);
  EXPECT(std::isnan(y[0]));
  cblas_dgemv(kRowMajor, kNoTrans, 2, 2, 0, none, 2, none, -2, 0, y.data(), 2);
  EXPECT((y == Cells{0, 7, 0}));
}

void many_callers() {
  std::vector<std::thread> callers(4);
  for (std::thread &caller : callers) {
    caller = std::thread([] {
      for (int round = 0; round < 10; round++) check_product();
    });
  }
  for (std::thread &caller : callers) caller.join();
}

void mistakes() {
  const int two = 2, zero = 0;
  Cells a(6, 1), c(6, 1);
  cblas_dgemm(kRowMajor, kNoTrans, kNoTrans, 1, 2, 3, 1, a.data(), 2, a.data(), 2, 0, c.data(), 2);
  dger_(&two, &two, a.data(), a.data(), &zero, a.data(), &two, c.data(), &two);
  EXPECT(c == a);
}

void null_factor() {
  Cells x(2, 1), y(1000, 1);
  cblas_dgemv(kRowMajor, kNoTrans, 500, 2, 1, nullptr, 2, x.data(), 1, 0, y.data(), 2);
}

void overlaps_use_the_old_values() {
  const Cells a{1, 2, 3, 4};
  Cells x{1, 1}, gaps{1, 0, 1}, c = a;
  cblas_dgemv(kRowMajor, kNoTrans, 2, 2, 1, a.data(), 2, x.data(), 1, 0, x.data(), 1);
  cblas_dgemv(kRowMajor, kNoTrans, 2, 2, 1, a.data(), 2, gaps.data(), 2, 0, gaps.data(), -2);
  cblas_dgemm(kColMajor, kNoTrans, kTrans, 2, 2, 2, 1, c.data(), 2, c.data(), 2, 1, c.data(), 2);
  EXPECT((x == Cells{3, 7} && gaps == Cells{7, 0, 3} && c == Cells{11, 16, 17, 24}));
}

// Infinity times 1 raises nothing, but times the 0 of an unused lane it would.
void springs_no_trap() {
  const Cells ones(size_t{70} * 70, 1), infinities(ones.size(), INFINITY);
  feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
  for (const int m : {1, 2, 5, 13, 64}) {
    for (int n = 1; n < 70; n += 2) {
      for (int way = 0; way < 32; way++) {
        const int k = 1 + way / 8 * 11, trans_a = way & 1, trans_b = way >> 1 & 1;
        const Cells &a = way & 4 ? ones : infinities, &b = way & 4 ? infinities : ones;
        Cells c(static_cast<size_t>(m) * n, 1);
        cblas_dgemm(kRowMajor, kNoTrans + trans_a, kNoTrans + trans_b, m, n, k, 2, a.data(),
                    trans_a ? m : k, b.data(), trans_b ? k : n, 3, c.data(), n);
        EXPECT(c == Cells(c.size(), INFINITY));
      }
    }
  }
}

// Prints a sum of 1 and 99 small cells, which fast precision rounds away.
void skewed_sum() {
  const int n = 100;
  std::vector<float> a(size_t{n} * n, 1e-5F), b(a.size(), 1), c(a.size());
  a[0] = 1;
  cblas_sgemm(kRowMajor, kNoTrans, kNoTrans, n, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n);
  std::printf("%.3f\n", c[0]);
}

}  // namespace

int main(int argc, char **argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  return run_scenario(argc, argv,
                      {NAMED(agrees_with_plain_loops), NAMED(reads_nothing_that_it_need_not),
                       NAMED(many_callers), NAMED(springs_no_trap), NAMED(skewed_sum),
                       NAMED(mistakes), NAMED(null_factor), NAMED(overlaps_use_the_old_values)});
}
