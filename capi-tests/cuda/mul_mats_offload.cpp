// Where mul_mats runs, on the emulated driver. The argument names a driver function that is to
// fail.

#include <rekern/mats.h>
#include <rekern/rekern.h>

#include <cassert>
#include <cmath>
#include <vector>

#include "controls.h"

namespace {

// Checks a product of small integers, which is exact, and returns whether cuBLAS was asked for it.
bool reaches_cublas(size_t rows, size_t depth, size_t cols) {
  std::vector<float> a(rows * depth), b(depth * cols), c(rows * cols, NAN);
  for (size_t k = 0; k < a.size(); ++k) a[k] = static_cast<float>(k % 7);
  for (size_t k = 0; k < b.size(); ++k) b[k] = static_cast<float>(k % 11);
  const int before = emulator_calls("cublasGemm");
  mul_mats(a.data(), rows, depth, b.data(), depth, cols, c.data());
  assert(rk_take_error() == RK_OK && emulator_allocations() == 0);
  for (size_t cell = 0; cell < c.size(); ++cell) {
    assert(!std::isnan(c[cell]));
    if (cell % 97 != 0) continue;
    float sum = 0;
    for (size_t k = 0; k < depth; ++k)
      sum += a[cell / cols * depth + k] * b[k * cols + cell % cols];
    assert(c[cell] == sum);
  }
  return emulator_calls("cublasGemm") > before;
}

bool large_product_reaches_cublas() { return reaches_cublas(401, 413, 409); }

}  // namespace

int main(int argc, char **argv) {
  rk_set_num_threads(1);
  if (argc > 1) {
    emulator_fail_next(argv[1], CUDA_ERROR_UNKNOWN);
    large_product_reaches_cublas();
    assert(emulator_calls(argv[1]) > 0);
    assert(!large_product_reaches_cublas());
    return 0;
  }

  // Too small, too thin, and too quick on many threads: CUDA stays asleep.
  assert(!reaches_cublas(300, 300, 300) && !reaches_cublas(2000, 20, 2000));
  rk_set_num_threads(4);
  assert(!large_product_reaches_cublas() && emulator_calls("cuInit") == 0);
  rk_set_num_threads(1);

  // A full device is tried again, and the thread is left without a context, as it was.
  emulator_fail_next("cuMemAllocFromPoolAsync", CUDA_ERROR_OUT_OF_MEMORY);
  assert(!large_product_reaches_cublas() && large_product_reaches_cublas());
  CUcontext context = nullptr;
  assert(cuCtxGetCurrent(&context) == CUDA_SUCCESS && !context);

  assert(cuDevicePrimaryCtxRetain(&context, 1) == CUDA_SUCCESS);
  assert(cuCtxSetCurrent(context) == CUDA_SUCCESS);
  assert(large_product_reaches_cublas() && emulator_last_context() == context);
}
