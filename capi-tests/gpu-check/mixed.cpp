// rekern inside a program that uses the CUDA runtime and cuBLAS: pitched, managed, pinned and pool
// memory, a stream, two host threads and a reset, on up to two devices. It exits with 0 if each
// result agrees with the same calls on host memory.

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <rekern/cukernels.h>
#include <rekern/rekern.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <vector>

#define OK(call) expect_zero(static_cast<int>(call), #call)

namespace {

void expect_zero(int status, const char *call) {
  if (status == 0) return;
  fprintf(stderr, "%s gave %d; rekern last said \"%s\"\n", call, status, rk_last_error());
  _Exit(1);
}

// The same matrix on the host and, pitched, on the device.
class Twin {
 public:
  Twin(int rows, int cols) : rows_(rows), cols_(cols), cells_(size_t(rows) * cols) {
    for (size_t k = 0; k < cells_.size(); ++k) cells_[k] = float(std::sin(double(k) * 0.7 + rows));
    OK(cudaMallocPitch(&device_, &pitch_, width(), rows));
    OK(cudaMemcpy2D(device_, pitch_, host(), width(), width(), rows, cudaMemcpyHostToDevice));
  }
  Twin(const Twin &) = delete;
  ~Twin() { OK(cudaFree(device_)); }

  float *host() { return cells_.data(); }
  float *device() { return static_cast<float *>(device_); }
  MatrixDim dim() const { return {rows_, cols_, int(pitch_ / sizeof(float))}; }

  rk_matrix on(uint32_t place) {
    if (place == RK_HOST) return rk_f32(host(), rows_, cols_);
    return rk_on_cuda(rk_strided(rk_f32(device(), rows_, cols_), dim().stride));
  }

  // The copy is the only wait, so this also shows that rekern's work is ordered with the runtime's.
  void expect_equal(const char *step) {
    std::vector<float> result(cells_.size());
    OK(cudaMemcpy2D(result.data(), width(), device_, pitch_, width(), rows_,
                    cudaMemcpyDeviceToHost));
    float largest = 0;
    for (const float cell : cells_) largest = std::fmax(largest, std::fabs(cell));
    for (size_t k = 0; k < result.size(); ++k) {
      if (std::fabs(result[k] - cells_[k]) <= 1e-4F * largest) continue;
      fprintf(stderr, "%s: cell %zu is %g; expected %g\n", step, k, result[k], cells_[k]);
      _Exit(1);
    }
  }

 private:
  size_t width() const { return cols_ * sizeof(float); }

  int rows_, cols_;
  std::vector<float> cells_;
  void *device_ = nullptr;
  size_t pitch_ = 0;
};

// The program's cuBLAS, then legacy symbols, then rekern's cuBLAS, with no wait in between.
void layer() {
  const int bunch = 1100, inputs = 51, outputs = 203;
  Twin x(bunch, inputs), w(inputs, outputs), y(bunch, outputs), sums(1, outputs);
  cublasHandle_t handle = nullptr;
  const float one = 1, zero = 0;
  OK(cublasCreate_v2(&handle));
  OK(cublasSgemm_v2(handle, CUBLAS_OP_N, CUBLAS_OP_N, outputs, bunch, inputs, &one, w.device(),
                    w.dim().stride, x.device(), x.dim().stride, &zero, y.device(), y.dim().stride));
  const dim3 grid((outputs + 15) / 16, (bunch + 15) / 16), block(16, 16);
  cudaF_sigmoid(grid, block, y.device(), y.device(), y.dim());
  cudaF_softmax(bunch, 1, y.device(), y.device(), y.dim());
  cudaF_add_col_sum(outputs, 1, 2, y.device(), 1, sums.device(), y.dim());

  OK(rk_gemm(y.on(RK_HOST), 1, x.on(RK_HOST), RK_NO_TRANS, w.on(RK_HOST), RK_NO_TRANS, 0));
  OK(rk_sigmoid(y.on(RK_HOST), y.on(RK_HOST)));
  OK(rk_softmax(y.on(RK_HOST), y.on(RK_HOST)));
  OK(rk_col_sum(sums.on(RK_HOST), 2, y.on(RK_HOST), 1));
  for (const uint32_t at : {RK_CUDA, RK_HOST}) {
    OK(rk_gemm(w.on(at), -1, x.on(at), RK_TRANS, y.on(at), RK_NO_TRANS, 1));
  }
  y.expect_equal("softmax");
  sums.expect_equal("column sums");
  w.expect_equal("update");
  OK(cublasDestroy_v2(handle));
}

// The kernels with barriers and several passes, launched by a thread that has no context.
void long_rows_and_trees() {
  const int classes = 1000, depth = 10, batch = 900, width = 37;
  Twin wide(3, 50001), t(batch, depth), input(batch, width), d_weight(classes - 1, width);
  std::vector<int32_t> labels(batch);
  for (int i = 0; i < batch; ++i) labels[i] = i * i % classes;
  void *pooled = nullptr;
  const size_t bytes = batch * sizeof(int32_t);
  OK(cudaMallocAsync(&pooled, bytes, nullptr));
  OK(cudaMemcpy2D(pooled, bytes, labels.data(), bytes, bytes, 1, cudaMemcpyHostToDevice));
  std::thread([&] {
    for (const uint32_t at : {RK_CUDA, RK_HOST}) {
      const rk_matrix codes = at == RK_HOST ? rk_i32(labels.data(), batch, 1)
                                            : rk_on_cuda(rk_typed(pooled, batch, 1, RK_I32));
      OK(rk_softmax(wide.on(at), wide.on(at)));
      OK(rk_bitcode_mul_grad_weight(d_weight.on(at), classes, codes, t.on(at), input.on(at)));
    }
  }).join();
  wide.expect_equal("long rows");
  d_weight.expect_equal("tree");
  OK(cudaFree(pooled));
}

void shared_memory_on_a_stream() {
  void *managed = nullptr, *pinned = nullptr;
  cudaStream_t stream = nullptr;
  OK(cudaMallocManaged(&managed, sizeof(float), cudaMemAttachGlobal));
  OK(cudaMallocHost(&pinned, sizeof(float)));
  OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  rk_set_stream(stream);
  for (void *cell : {managed, pinned}) {
    uint32_t place = RK_HOST;
    OK(rk_place_of(&place, cell));
    cudaF_set_const(dim3(), dim3(), static_cast<float *>(cell), 5, MatrixDim{1, 1, 1});
    OK(rk_synchronize(rk_on_cuda(rk_typed(cell, 1, 1, RK_F32))));
    OK(place != RK_CUDA || *static_cast<float *>(cell) != 5);
  }
  rk_set_stream(nullptr);
}

}  // namespace

int main() {
  float early = 0;
  cudaF_set_const(dim3(), dim3(), &early, 1, MatrixDim{1, 1, 1});
  OK(early != 1);
  int devices = 0;
  OK(cudaGetDeviceCount(&devices));
  for (int device = 0; device < devices && device < 2; ++device) {
    for (const char *when : {"before", "after"}) {
      OK(cudaSetDevice(device));
      std::thread other([&] {
        OK(cudaSetDevice(device));
        layer();
      });
      layer();
      other.join();
      long_rows_and_trees();
      shared_memory_on_a_stream();
      OK(cudaDeviceSynchronize());
      OK(cudaDeviceReset());
      printf("device %d agrees with the host %s a reset\n", device, when);
    }
  }
}
