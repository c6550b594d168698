// The little of cuBLAS that is used, from its documentation. A handle dies with its context.

#include <cstdint>

#include "state.h"

namespace {

enum Status { kSuccess = 0, kNotInitialized = 1, kInvalidValue = 7, kExecutionFailed = 13 };

struct Handle {
  unsigned long long context_id;
  CUstream stream;
  bool is_used = false;
};

template <class T>
T *on_host(T *device) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<T *>(emulator::rebased(reinterpret_cast<CUdeviceptr>(device)));
}

template <class T>
int gemm(Handle *handle, int trans_a, int trans_b, int64_t m, int64_t n, int64_t k, T alpha,
         const T *a, int64_t lda, const T *b, int64_t ldb, T beta, T *c, int64_t ldc) {
  const emulator::Call call("cublasGemm", emulator::Call::kContext);
  if (call.status || handle->context_id != emulator::current()->id) return kExecutionFailed;
  if (lda < (trans_a ? k : m) || ldb < (trans_b ? n : k) || ldc < m) return kInvalidValue;
  if (emulator::enqueue(handle->stream)) return kExecutionFailed;
  handle->is_used = true;
  a = on_host(a), b = on_host(b), c = on_host(c);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < m; ++i) {
      T sum = 0;
      for (int64_t l = 0; l < k; ++l) {
        sum += a[trans_a ? l + i * lda : i + l * lda] * b[trans_b ? j + l * ldb : l + j * ldb];
      }
      c[i + j * ldc] = alpha * sum + (beta == 0 ? 0 : beta * c[i + j * ldc]);
    }
  }
  return kSuccess;
}

}  // namespace

extern "C" {

int cublasCreate_v2(Handle **handle) {
  const emulator::Call call(__func__, emulator::Call::kContext);
  if (call.status) return kNotInitialized;
  *handle = new Handle{emulator::current()->id, nullptr};
  return kSuccess;
}

int cublasDestroy_v2(Handle *handle) {
  const emulator::Call call(__func__, emulator::Call::kContext);
  if (call.status || handle->context_id != emulator::current()->id) return kNotInitialized;
  delete handle;
  return kSuccess;
}

int cublasSetStream_v2(Handle *handle, CUstream stream) {
  // Its workspace would be shared with work that is still queued on the other stream.
  if (handle->is_used && handle->stream != stream) return kExecutionFailed;
  handle->stream = stream;
  return kSuccess;
}

// NOLINTBEGIN(bugprone-macro-parentheses): T and Int are types.
#define GEMM(name, T, Int)                                                                 \
  int name(Handle *handle, int trans_a, int trans_b, Int m, Int n, Int k, const T *alpha,  \
           const T *a, Int lda, const T *b, Int ldb, const T *beta, T *c, Int ldc) {       \
    return gemm(handle, trans_a, trans_b, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc); \
  }
// NOLINTEND(bugprone-macro-parentheses)

GEMM(cublasSgemm_v2, float, int)
GEMM(cublasSgemm_v2_64, float, int64_t)
GEMM(cublasDgemm_v2_64, double, int64_t)
}
