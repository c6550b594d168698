// What programs rely on beyond the reference BLAS. Each scenario prints its results, which must be
// the same on the program's own BLAS and under `rekern-run blas`. With WIDE, integers have 64 bits.

#include <sys/mman.h>

#include <cstdint>
#include <cstring>
#include <ctime>

#include "scenarios.h"

#ifdef WIDE
using Int = int64_t;
#else
using Int = int;
#endif

extern "C" {
void cblas_sgemm(int order, int trans_a, int trans_b, Int m, Int n, Int k, float alpha,
                 const void *a, Int lda, const void *b, Int ldb, float beta, void *c, Int ldc);
void cblas_sgemv(int order, int trans, Int m, Int n, float alpha, const void *a, Int lda,
                 const void *x, Int incx, float beta, void *y, Int incy);
void cblas_sger(int order, Int m, Int n, float alpha, const void *x, Int incx, const void *y,
                Int incy, void *a, Int lda);
void sgemm_(const char *trans_a, const char *trans_b, const Int *m, const Int *n, const Int *k,
            const float *alpha, const void *a, const Int *lda, const void *b, const Int *ldb,
            const float *beta, void *c, const Int *ldc);
void dgemv_(const char *trans, const Int *m, const Int *n, const double *alpha, const void *a,
            const Int *lda, const void *x, const Int *incx, const double *beta, void *y,
            const Int *incy);
__attribute__((weak)) void openblas_set_num_threads(int count);
}

namespace {

enum { kRowMajor = 101, kColMajor, kNoTrans = 111, kTrans, kConjNoTrans = 114 };

// Small integers, so that every sum is exact, `skew` bytes past an aligned address.
template <typename T>
struct Cells {
  explicit Cells(size_t len, size_t skew = 0) : bytes(len * sizeof(T) + skew), skew(skew) {
    for (size_t cell = 0; cell < len; cell++) {
      const T value = static_cast<T>((cell * 7 + len) % 11) - 5;
      std::memcpy(at(cell), &value, sizeof(value));
    }
  }

  char *at(size_t cell = 0) { return bytes.data() + skew + cell * sizeof(T); }

  void print() {
    for (size_t cell = 0; cell < bytes.size() / sizeof(T); cell++) {
      T value = 0;
      std::memcpy(&value, at(cell), sizeof(value));
      std::printf("%g ", value + 0.0);
    }
    std::puts("");
  }

  std::vector<char> bytes;
  size_t skew;
};

void fortran_gemm(const char *trans, Int m, Int n, Int k, const void *a, Int lda, const void *b,
                  Int ldb, void *c, Int ldc) {
  const float alpha = 2, beta = 3;
  sgemm_(trans, trans + 1, &m, &n, &k, &alpha, a, &lda, b, &ldb, &beta, c, &ldc);
}

void unaligned() {
  for (const Int n : {4, 70}) {
    for (int odd = 0; odd < 3; odd++) {
      const size_t len = static_cast<size_t>(n) * n;
      Cells<float> a(len, odd == 0 ? 2 : 0), b(len, odd == 1 ? 1 : 0), c(len, odd == 2 ? 3 : 0);
      cblas_sgemm(kRowMajor, kNoTrans, kTrans, n, n, n, 1, a.at(), n, b.at(), n, 2, c.at(), n);
      cblas_sgemv(kColMajor, kTrans, n, n, 1, a.at(), n, b.at(), -2, 1, c.at(), 3);
      cblas_sger(kRowMajor, n, n, 2, a.at(), 1, b.at(), 2, c.at(), n);
      c.print();
    }
  }
}

// As old Fortran does, from a work array of integers.
void doubles_carved_from_integers() {
  const Int n = 5, one = 1;
  const double alpha = 1, beta = 0;
  Cells<double> a(25, 4), x(5, 4), y(5, 4);
  dgemv_("N", &n, &n, &alpha, a.at(), &n, x.at(), &one, &beta, y.at(), &one);
  y.print();
}

void pivot_row_inside_the_matrix() {
  const float factors[] = {0, 1, 1, 1};
  Cells<float> a(16);
  cblas_sger(kRowMajor, 4, 4, -1, factors, 1, a.at(), 1, a.at(), 4);
  a.print();
}

void product_in_place() {
  const float twice[16] = {2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2, 0, 0, 0, 0, 2};
  Cells<float> x(16);
  cblas_sgemm(kRowMajor, kNoTrans, kNoTrans, 4, 4, 4, 1, x.at(), 4, twice, 4, 1, x.at(), 4);
  x.print();
}

void leading_dimension_of_zero() {
  Cells<float> c(6);
  cblas_sgemm(kRowMajor, kNoTrans, kNoTrans, 2, 3, 0, 1, nullptr, 0, nullptr, 3, 2, c.at(), 3);
  fortran_gemm("NN", 2, 3, 0, nullptr, 2, nullptr, 0, c.at(), 2);
  c.print();
}

void conjugate_without_transpose() {
  Cells<float> a(6), b(12), c(8);
  cblas_sgemm(kColMajor, kConjNoTrans, kNoTrans, 2, 4, 3, 1, a.at(), 2, b.at(), 3, 1, c.at(), 2);
  cblas_sgemv(kColMajor, kConjNoTrans, 2, 3, 1, a.at(), 2, b.at(), 1, 1, c.at(), 1);
  fortran_gemm("Rr", 2, 4, 3, a.at(), 2, b.at(), 3, c.at(), 2);
  c.print();
}

void illegal_arguments() {
  Cells<float> a(6), c(6);
  cblas_sgemm(kRowMajor, kNoTrans, kNoTrans, 1, 2, 3, 1, a.at(), 2, a.at(), 2, 0, c.at(), 2);
  cblas_sgemv(kColMajor, 7, 2, 2, 1, a.at(), 2, a.at(), 1, 0, c.at(), 1);
  cblas_sger(kColMajor, 2, 2, 1, a.at(), 0, a.at(), 1, c.at(), 2);
  fortran_gemm("NN", -1, 2, 2, a.at(), 2, a.at(), 2, c.at(), 2);
  c.print();
}

void leading_dimension_past_32_bits() {
  const Int lda = static_cast<Int>(sizeof(Int) == 8 ? (int64_t{1} << 32) + 8 : 8);
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
  void *memory = mmap(nullptr, (lda + 2) * sizeof(float), PROT_READ | PROT_WRITE, flags, -1, 0);
  EXPECT(memory != MAP_FAILED);
  float *a = static_cast<float *>(memory);
  a[0] = 1, a[1] = 2, a[lda] = 3, a[lda + 1] = 4;
  Cells<float> b(4), c(4);
  cblas_sgemm(kColMajor, kNoTrans, kNoTrans, 2, 2, 2, 1, a, lda, b.at(), 2, 1, c.at(), 2);
  fortran_gemm("TN", 2, 2, 2, a, lda, b.at(), 2, c.at(), 2);
  c.print();
}

// In nanoseconds, by the kernel's clock for the threads of the whole process or for this one.
long cpu_time(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

// Prints the threads that a large product starts, and whether any other thread worked on it. It
// does so with the limit that the program began with, and again after it has asked its BLAS for
// two.
void threads() {
  const Int n = 1500;
  Cells<float> a(size_t{n} * n), c(size_t{n} * n);
  const auto others = [] {
    return cpu_time(CLOCK_PROCESS_CPUTIME_ID) - cpu_time(CLOCK_THREAD_CPUTIME_ID);
  };
  for (int round = 0; round < 2; round++) {
    // Long enough for OpenBLAS's threads to stop spinning, and for rekern's to end.
    usleep(800000);
    const size_t threads = thread_ids().size();
    const long before = others();
    cblas_sgemm(kRowMajor, kNoTrans, kNoTrans, n, n, n, 1, a.at(), n, a.at(), n, 0, c.at(), n);
    std::printf("%zu %s\n", thread_ids().size() - threads,
                others() - before > 1000000 ? "shared" : "alone");
    if (openblas_set_num_threads != nullptr) openblas_set_num_threads(2);
  }
}

}  // namespace

int main(int argc, char **argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  return run_scenario(
      argc, argv,
      {NAMED(unaligned), NAMED(doubles_carved_from_integers), NAMED(pivot_row_inside_the_matrix),
       NAMED(product_in_place), NAMED(leading_dimension_of_zero),
       NAMED(conjugate_without_transpose), NAMED(illegal_arguments),
       NAMED(leading_dimension_past_32_bits), NAMED(threads)});
}
