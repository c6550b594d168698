// The matrix product in a difficult host. With PLUGIN defined, it is the plugin of one scenario.

#include <dlfcn.h>
#include <fcntl.h>
#include <rekern/rekern.h>

#include <atomic>
#include <cmath>
#include <cstring>
#include <random>

#include "scenarios.h"

namespace {

using Cells = std::vector<float>;

struct Shape {
  size_t m, n, k;
  bool trans_a, trans_b;
};

void multiply(Cells &c, Cells &a, Cells &b, Shape s) {
  const rk_matrix as = s.trans_a ? rk_f32(a.data(), s.k, s.m) : rk_f32(a.data(), s.m, s.k);
  const rk_matrix bs = s.trans_b ? rk_f32(b.data(), s.n, s.k) : rk_f32(b.data(), s.k, s.n);
  EXPECT(rk_gemm(rk_f32(c.data(), s.m, s.n), 1, as, s.trans_a, bs, s.trans_b, 0) == RK_OK);
}

void multiply_ones(size_t m, size_t n, size_t k) {
  Cells a(m * k, 1), b(k * n, 1), c(m * n);
  multiply(c, a, b, {m, n, k, false, false});
  EXPECT(c == Cells(m * n, static_cast<float>(k)));
}

}  // namespace

#ifdef PLUGIN

__attribute__((constructor)) static void multiply_while_loading() {
  multiply_ones(1200, 1200, 1200);
}

#else

static std::atomic<bool> heap_is_exhausted;

// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
extern "C" void *__libc_malloc(size_t);

extern "C" void *malloc(size_t size) noexcept {
  return heap_is_exhausted ? nullptr : __libc_malloc(size);
}

// Whatever sysfs says of the caches, or lacks, cannot matter if nothing asks.
extern "C" DIR *opendir(const char *path) {
  EXPECT(std::strstr(path, "/sys/devices/system/cpu") == nullptr);
  return fdopendir(open(path, O_DIRECTORY));
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)

namespace {

Cells uniform(size_t len) {
  static std::minstd_rand generator;
  Cells cells(len);
  for (float &cell : cells) cell = std::uniform_real_distribution<float>()(generator);
  return cells;
}

void in_a_plugins_constructor() {
  alarm(120);
  rk_set_num_threads(3);
  Cells cells(1 << 22);
  EXPECT(rk_fill(rk_f32(cells.data(), 1, cells.size()), 1) == RK_OK);
  EXPECT(thread_ids().size() == 3);
  EXPECT(dlopen(std::getenv("PLUGIN"), RTLD_NOW) != nullptr);
}

void same_bits() {
  const size_t shapes[][3] = {{300, 700, 530}, {21, 1024, 300}, {2, 900, 1300}, {900, 3, 700},
                              {50, 40, 9000},  {1, 1, 300000},  {9, 2000, 400}, {1500, 70, 33}};
  for (const auto &sizes : shapes) {
    for (int flags = 0; flags < 4; flags++) {
      const Shape s{sizes[0], sizes[1], sizes[2], (flags & 1) != 0, (flags & 2) != 0};
      Cells a = uniform(s.m * s.k), b = uniform(s.k * s.n), first(s.m * s.n);
      rk_set_num_threads(1);
      multiply(first, a, b, s);
      for (const size_t threads : {1, 2, 5, 12}) {
        for (const bool is_exhausted : {false, true}) {
          Cells again(first.size());
          rk_set_num_threads(threads);
          heap_is_exhausted = is_exhausted;
          multiply(again, a, b, s);
          heap_is_exhausted = false;
          EXPECT(again == first);
        }
      }
    }
  }
}

void long_sums() {
  multiply_ones(1, 1, 20000000);
  multiply_ones(1, 2, 20000000);
  const size_t k = 4000000;
  Cells a = uniform(2 * k), b = uniform(3 * k), c(6);
  for (int flags = 0; flags < 8; flags++) {
    const Shape s{flags & 4 ? 1U : 2U, 3, k, (flags & 1) != 0, (flags & 2) != 0};
    multiply(c, a, b, s);
    double exact = 0;
    for (size_t l = 0; l < k; l++)
      exact += 1.0 * a[s.trans_a ? l * s.m : l] * b[s.trans_b ? l : l * 3];
    EXPECT(std::fabs(c[0] - exact) < 1e-6 * exact);
  }
}

// Prints what the roundings of two products tell of the instructions that made them.
void instructions() {
  multiply_ones(70, 70, 70);
  const float e = 1.0F / 8192, large = 16777216;
  Cells a{-1, 1 + e}, b{1 + 2 * e, 0, 1 + e, 0}, c(2);
  multiply(c, a, b, {1, 2, 2, false, false});
  std::printf("%s", c[0] == e * e ? "fused" : "unfused");

  // The 1 survives only in a lane of its own. A very short row would get narrower vectors.
  Cells terms(256), ones(256, 1);
  terms[0] = large, terms[8] = 1, terms[16] = -large;
  multiply(c, terms, ones, {1, 1, 256, false, true});
  std::puts(c[0] == 1 ? ", 16 lanes" : "");
}

}  // namespace

int main(int argc, char **argv) {  // NOLINT(bugprone-exception-escape): that fails the test
  return run_scenario(
      argc, argv,
      {NAMED(in_a_plugins_constructor), NAMED(same_bits), NAMED(long_sums), NAMED(instructions)});
}

#endif
