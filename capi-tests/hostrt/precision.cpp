// Prints whether a product with the identity is exact, in each library and with each of NVIDIA's
// flags for fewer digits.

#include <cublas_v2.h>

#include "check.h"

extern "C" void sgemm_(const char *, const char *, const int *, const int *, const int *,
                       const float *, const float *, const int *, const float *, const int *,
                       const float *, float *, const int *);

int main() {
  const int n = 128;
  const float one = 1, zero = 0;
  std::vector<float> a(size_t(n) * n), identity(a), c(a);
  for (size_t i = 0; i < a.size(); ++i) {
    a[i] = static_cast<float>(drand48());
    identity[i] = i % (n + 1) == 0;
  }

  cublasHandle_t handle;
  CHECK(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  const cublasComputeType_t flags[] = {CUBLAS_COMPUTE_32F, CUBLAS_COMPUTE_32F_FAST_16F,
                                       CUBLAS_COMPUTE_32F_FAST_TF32};
  for (int flag = 0; flag < 3; ++flag) {
    CHECK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, &a[0], CUDA_R_32F, n,
                       &identity[0], CUDA_R_32F, n, &zero, &c[0], CUDA_R_32F, n, flags[flag],
                       CUBLAS_GEMM_DEFAULT_TENSOR_OP) == CUBLAS_STATUS_SUCCESS);
    std::puts(c == a ? "exact" : "rounded");
  }
  sgemm_("N", "N", &n, &n, &n, &one, &a[0], &n, &identity[0], &n, &zero, &c[0], &n);
  std::puts(c == a ? "exact" : "rounded");
}
