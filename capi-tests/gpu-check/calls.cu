// What one small call costs the host, beside a plain launch through the CUDA runtime.

#include <cuda_runtime_api.h>
#include <rekern/cukernels.h>
#include <rekern/rekern.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

namespace {

__global__ void multiply(float *y, const float *x, MatrixDim) { *y *= *x; }

struct Contender {
  const char *name;
  std::function<void()> call;
  std::vector<double> microseconds = {};

  // A batch is short enough never to fill the launch queue, so it times the host alone.
  void time_batch() {
    constexpr int kCalls = 200;
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int k = 0; k < kCalls; ++k) call();
    const auto elapsed = std::chrono::steady_clock::now() - start;
    microseconds.push_back(std::chrono::duration<double, std::micro>(elapsed).count() / kCalls);
  }

  double median() {
    std::sort(microseconds.begin(), microseconds.end());
    return microseconds[microseconds.size() / 2];
  }
};

}  // namespace

int main() {
  constexpr int kTall = 4096, kCols = 16;
  constexpr size_t kCells = size_t(kTall) * kCols;
  void *memory = nullptr;
  if (const cudaError_t status = cudaMalloc(&memory, 3 * kCells * sizeof(float))) {
    fprintf(stderr, "cudaMalloc: %s\n", cudaGetErrorString(status));
    return 1;
  }
  float *y = static_cast<float *>(memory), *a = y + kCells, *b = a + kCells;
  MatrixDim d{kCols, kCols, kCols};
  const MatrixDim tall{kTall, kCols, kCols};
  const dim3 grid(1), block(kCols, kCols);
  const auto native = [](float *cells) { return rk_on_cuda(rk_f32(cells, kCols, kCols)); };
  void *arguments[] = {&y, &a, &d};
  const void *kernel = reinterpret_cast<const void *>(multiply);

  Contender contenders[] = {
      {"cudaLaunchKernel", [&] { cudaLaunchKernel(kernel, grid, block, arguments, 0, nullptr); }},
      {"cudaF_set_const", [&] { cudaF_set_const(grid, block, y, 1, d); }},
      {"cudaF_mul_elem", [&] { cudaF_mul_elem(grid, block, y, a, d); }},
      {"cudaF_diff_sigmoid", [&] { cudaF_diff_sigmoid(grid, block, y, a, b, d); }},
      {"cudaF_softmax", [&] { cudaF_softmax(1, kCols, y, a, d); }},
      {"cudaF_add_col_sum, tall", [&] { cudaF_add_col_sum(1, kCols, 1, a, 0, y, tall); }},
      {"rk_mul", [&] { rk_report(rk_mul(native(y), native(a), native(b))); }},
  };
  for (int turn = 0; turn < 101; ++turn) {
    for (Contender &contender : contenders) contender.time_batch();
  }
  puts("| Call | Host's us | Plain launches |\n|---|---|---|");
  for (Contender &contender : contenders) {
    const double median = contender.median();
    printf("| %s | %.2f | %.2f |\n", contender.name, median, median / contenders[0].median());
  }
  return cudaDeviceSynchronize() != cudaSuccess;
}
