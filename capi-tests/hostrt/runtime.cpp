// The runtime and driver calls: their results, their errors, and their life in a process.

#include <cublas.h>
#include <cuda.h>
#include <pthread.h>
#include <rekern/cukernels.h>
#include <sys/resource.h>

#include "check.h"

// CUDA 13's headers no longer declare these.
extern "C" cudaError_t cudaThreadSynchronize(void);
extern "C" cudaError_t cudaThreadExit(void);

namespace {

typedef std::vector<unsigned char> Bytes;

Bytes Noise(size_t size) {
  Bytes noise(size);
  for (size_t i = 0; i < size; ++i) noise[i] = static_cast<unsigned char>(lrand48());
  return noise;
}

Bytes Download(const void *block, size_t size) {
  Bytes bytes(size);
  CHECK(cudaMemcpy(&bytes[0], block, size, cudaMemcpyDeviceToHost) == cudaSuccess);
  return bytes;
}

void ThereIsOneDevice() {
  int count = -1, device = -1;
  CHECK(cudaGetDeviceCount(&count) == cudaSuccess && count == 1);
  CHECK(cudaSetDevice(0) == cudaSuccess && cudaGetDevice(&device) == cudaSuccess && device == 0);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && cudaThreadSynchronize() == cudaSuccess);
  CHECK(Failed(cudaSetDevice(1), cudaErrorInvalidDevice, "cudaSetDevice: device is 1"));
  CHECK(Failed(cudaSetDevice(-1), cudaErrorInvalidDevice, "device is -1"));
  CHECK(Failed(cudaGetDeviceCount(NULL), cudaErrorInvalidValue, "count is null"));
  CHECK(Failed(cudaGetDevice(NULL), cudaErrorInvalidValue, "device is null"));

  char name[64] = "xxxxxxxxxx";
  CHECK(cuDeviceGetName(name, 7, 0) == CUDA_SUCCESS && !std::memcmp(name, "rekern\0xxx", 10));
  CHECK(cuDeviceGetName(name, 64, 0) == CUDA_SUCCESS && std::strstr(name, "rekern CPU (") == name);
  CHECK(cuDeviceGetName(name, 64, 1) == CUDA_ERROR_INVALID_DEVICE);
  CHECK(cuDeviceGetName(name, 0, 0) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cuDeviceGetName(NULL, 64, 0) == CUDA_ERROR_INVALID_VALUE);
  CHECK(cudaGetLastError() == cudaSuccess);
}

void PitchDependsOnlyOnTheWidth() {
  for (size_t width = 1; width < 9000; width += width < 130 ? 1 : 61 + 3 * (width % 2)) {
    size_t first = 0;
    for (size_t height = 0; height < 40; height += 13) {
      void *block = &first;
      size_t pitch = 0;
      CHECK(cudaMallocPitch(&block, &pitch, width, height) == cudaSuccess);
      if (height == 0) first = pitch;
      CHECK(pitch == first && pitch >= width && pitch % 64 == 0);
      CHECK((block == NULL) == (height == 0) && reinterpret_cast<size_t>(block) % 256 == 0);
      CHECK(cudaMemset(block, 0, pitch * height) == cudaSuccess && cudaFree(block) == cudaSuccess);
    }
  }
}

void EmptyTransfersAcceptNull() {
  CHECK(Allocate(0) == NULL);
  CHECK(cudaMemcpy(NULL, NULL, 0, cudaMemcpyDeviceToDevice) == cudaSuccess);
  CHECK(cudaMemcpy2D(NULL, 64, NULL, 64, 40, 0, cudaMemcpyDeviceToDevice) == cudaSuccess);
  CHECK(cudaMemcpy2D(NULL, 0, NULL, 0, 0, 7, cudaMemcpyHostToDevice) == cudaSuccess);
  CHECK(cudaGetLastError() == cudaSuccess);
}

// Small and large, in whole words and not, since each takes a path of its own.
void TransfersTouchOnlyTheirBytes() {
  const size_t size = kMiB, shapes[][2] = {{1, 1}, {37, 5}, {1000, 300}, {1001, 300}, {300000, 1}};
  unsigned char *block = Allocate(size);
  const Bytes source = Noise(size);
  Bytes expected = Noise(size);
  CHECK(cudaMemcpy(block, &expected[0], size, cudaMemcpyDefault) == cudaSuccess);
  for (size_t shape = 0; shape < 5; ++shape) {
    for (size_t offset = 0; offset < 5; ++offset) {
      const size_t width = shapes[shape][0], height = shapes[shape][1], pitch = width + 24;
      const int value = 0x17f + static_cast<int>(offset) * 64;
      CHECK(cudaMemset(block + offset, value, width * height) == cudaSuccess);
      std::memset(&expected[offset], value, width * height);
      CHECK(Download(block, size) == expected);

      CHECK(cudaMemcpy2D(block + offset, pitch, &source[0], width + 8, width, height,
                         cudaMemcpyHostToDevice) == cudaSuccess);
      for (size_t row = 0; row < height; ++row)
        std::memcpy(&expected[offset + row * pitch], &source[row * (width + 8)], width);
      CHECK(Download(block, size) == expected);

      // Shifts the rows by one, onto themselves.
      const size_t to = offset % 2 * pitch, from = pitch - to;
      const Bytes before = expected;
      CHECK(cudaMemcpy2D(block + to, pitch, block + from, pitch, width, height,
                         cudaMemcpyDeviceToDevice) == cudaSuccess);
      for (size_t row = 0; row < height; ++row)
        std::memcpy(&expected[to + row * pitch], &before[from + row * pitch], width);
      CHECK(Download(block, size) == expected);
    }
  }
  CHECK(cudaFree(block) == cudaSuccess);
}

void BadTransfersWriteNothing() {
  const cudaMemcpyKind up = cudaMemcpyHostToDevice, down = cudaMemcpyDeviceToHost;
  const cudaError_t invalid = cudaErrorInvalidValue, bad_pitch = cudaErrorInvalidPitchValue;
  unsigned char *block = Allocate(100), host[200] = {0};
  CHECK(cudaMemset(block, 7, 100) == cudaSuccess);
  CHECK(Failed(cudaMemcpy2D(block, 9, host, 10, 10, 2, up), bad_pitch, "pitch of dst is 9"));
  CHECK(Failed(cudaMemcpy2D(block, 10, host, 9, 10, 2, up), bad_pitch, "pitch of src is 9"));
  CHECK(Failed(cudaMemcpy2D(block, 50, host, 10, 10, 3, up), invalid, "dst spans 110 bytes"));
  CHECK(Failed(cudaMemcpy2D(block, 10, host, size_t(-1), 10, 3, up), invalid, "src spans"));
  CHECK(Failed(cudaMemcpy(host, block + 1, 100, down), invalid, "expected at most 99"));
  CHECK(Failed(cudaMemcpy(block, host, 101, cudaMemcpyDefault), invalid, "dst spans 101"));
  CHECK(Failed(cudaMemcpy(host, block, 10, up), invalid, "cudaMemcpy: dst is 0x"));
  CHECK(Failed(cudaMemcpy(block, NULL, 10, up), invalid, "src is null"));
  CHECK(Failed(cudaMemcpy(block, host, 10, cudaMemcpyKind(5)), cudaErrorInvalidMemcpyDirection,
               "kind is 5"));
  CHECK(Failed(cudaMemset(block, 0, 101), invalid, "devPtr spans 101"));
  CHECK(Failed(cudaMemset(host, 1, 10), invalid, "live allocation"));
  CHECK(Download(block, 100) == Bytes(100, 7) && Bytes(host, host + 200) == Bytes(200, 0));

  CHECK(Failed(cudaFree(block + 1), invalid, "start of a live allocation"));
  CHECK(Failed(cudaFree(host), invalid, "cudaFree: devPtr is 0x"));
  CHECK(cudaFree(block) == cudaSuccess);
  CHECK(Failed(cudaFree(block), invalid, "start of a live allocation"));
  CHECK(Failed(cudaMemset(block, 0, 1), invalid, "live allocation"));
}

void ExhaustionIsAnError() {
  const cudaError_t exhausted = cudaErrorMemoryAllocation;
  size_t total = 0, pitch = 5;
  void *block = &total;
  CHECK(cuMemGetInfo(NULL, &total) == CUDA_SUCCESS);
  CHECK(Failed(cudaMalloc(&block, total + 1), exhausted, "out of memory"));
  CHECK(Failed(cudaMalloc(&block, size_t(-1)), exhausted, "are free"));
  CHECK(Failed(cudaMallocPitch(&block, &pitch, kMiB << 20, kMiB << 20), exhausted, "are free"));
  CHECK(Failed(cudaMallocPitch(&block, &pitch, size_t(-1), 1), exhausted, "are free"));
  CHECK(Failed(cudaMallocPitch(&block, NULL, 1, 1), cudaErrorInvalidValue, "pitch is null"));
  CHECK(Failed(cudaMalloc(static_cast<void **>(NULL), 1), cudaErrorInvalidValue, "devPtr is null"));
  CHECK(block == &total && pitch == 5);
}

void TheCacheYieldsUnderALimit() {
  const size_t allowed = BytesOf(kMapped) + 200 * kMiB;
  const rlimit limit = {allowed, allowed};
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  CHECK(cudaFree(Allocate(128 * kMiB)) == cudaSuccess);
  Allocate(160 * kMiB);
  void *block = NULL;
  CHECK(Failed(cudaMalloc(&block, 400 * kMiB), cudaErrorMemoryAllocation, "the system refused"));
}

void FreedBlocksAreReusedWithinABound() {
  unsigned char *block = Allocate(40 * kMiB);
  CHECK(cudaMemset(block, 9, 40 * kMiB) == cudaSuccess && cudaFree(block) == cudaSuccess);
  // Fresh pages would hold zeros.
  CHECK(Allocate(39 * kMiB) == block && Download(block + kMiB, 1)[0] == 9);
  CHECK(cudaFree(block) == cudaSuccess);

  const size_t before = BytesOf(kMapped);
  std::vector<void *> blocks(12);
  for (size_t i = 0; i < blocks.size(); ++i) blocks[i] = Allocate(64 * kMiB);
  CHECK(BytesInUse() == blocks.size() * 64 * kMiB && BytesOf(kMapped) > before + 600 * kMiB);
  for (size_t i = 0; i < blocks.size(); ++i) CHECK(cudaFree(blocks[i]) == cudaSuccess);
  CHECK(BytesInUse() == 0 && BytesOf(kMapped) <= before + 256 * kMiB);
}

void ResetFreesEverything() {
  cudaError_t (*const resets[])() = {cudaDeviceReset, cudaThreadExit};
  for (int i = 0; i < 2; ++i) {
    unsigned char *block = Allocate(64 * kMiB);
    CHECK(cudaMemset(block, 1, 64 * kMiB) == cudaSuccess);
    const size_t resident = BytesOf(kResident);
    CHECK(resets[i]() == cudaSuccess && BytesInUse() == 0);
    CHECK(BytesOf(kResident) < resident - 60 * kMiB);
    CHECK(Failed(cudaFree(block), cudaErrorInvalidValue, "live allocation"));
  }
}

void RefuseAKernel() {
  const MatrixDim short_stride = {2, 4, 3};
  float cells[8] = {0};
  cudaF_sigmoid(dim3(1), dim3(16, 16), cells, cells, short_stride);
}

void *ExpectNoError(void *) {
  CHECK(cudaGetLastError() == cudaSuccess);
  return NULL;
}

void TheLastErrorIsTheThreadsLatest() {
  RefuseAKernel();
  CHECK(cudaDeviceSynchronize() == cudaSuccess);
  CHECK(
      Failed(cudaPeekAtLastError(), cudaErrorInvalidValue, "cudaF_sigmoid: d has rows 2, cols 4"));
  RefuseAKernel();
  CHECK(Failed(cudaSetDevice(3), cudaErrorInvalidDevice, "device is 3"));
  CHECK(!Mentions(cudaErrorInvalidValue, "sigmoid") && Mentions(cudaSuccess, "no error"));
  CHECK(cudaSetDevice(3) == cudaErrorInvalidDevice);
  RefuseAKernel();
  pthread_t other;
  CHECK(pthread_create(&other, NULL, ExpectNoError, NULL) == 0 && pthread_join(other, NULL) == 0);
  CHECK(Failed(cudaPeekAtLastError(), cudaErrorInvalidValue, "cudaF_sigmoid"));
}

void Churn() {
  for (size_t round = 1; round <= 5000; ++round) {
    const size_t size = 1 + round * 37 % 600;
    const unsigned char mark = static_cast<unsigned char>(round);
    unsigned char *block = Allocate(size);
    CHECK(cudaMemset(block, mark, size) == cudaSuccess);
    CHECK(Download(block, size) == Bytes(size, mark) && cudaFree(block) == cudaSuccess);
  }
}

void *ChurnInThread(void *) {
  for (int i = 0; i < 10; ++i) Churn();
  return NULL;
}

void ThreadsAndChildrenShareNothing() {
  pthread_t threads[3];
  for (int i = 0; i < 3; ++i) CHECK(pthread_create(&threads[i], NULL, ChurnInThread, NULL) == 0);
  for (int i = 0; i < 10; ++i) InChild(Churn);
  for (int i = 0; i < 3; ++i) CHECK(pthread_join(threads[i], NULL) == 0);
  CHECK(BytesInUse() == 0);
}

void UseEveryPart() {
  const int n = 300;
  float *ones = NULL, corner = 0;
  const MatrixDim dim = {n, n, n};
  CHECK(cublasInit() == CUBLAS_STATUS_SUCCESS);
  CHECK(cudaMalloc(&ones, sizeof(float) * 2 * n * n) == cudaSuccess);
  float *square = ones + size_t(n) * n;
  cudaF_set_const(dim3(n, n), dim3(1), ones, 1, dim);
  cublasSgemm('N', 'N', n, n, n, 1, ones, n, ones, n, 0, square, n);
  CHECK(cudaMemcpy(&corner, square, sizeof corner, cudaMemcpyDeviceToHost) == cudaSuccess);
  CHECK(corner == n && cudaFree(ones) == cudaSuccess && cublasShutdown() == CUBLAS_STATUS_SUCCESS);
  CHECK(Failed(cudaFree(ones), cudaErrorInvalidValue, "live allocation"));
}

struct AroundMain {
  AroundMain() { UseEveryPart(); }
  ~AroundMain() {
    UseEveryPart();
    std::puts("after main");
  }
} around_main;

}  // namespace

int main() {
  ThereIsOneDevice();
  PitchDependsOnlyOnTheWidth();
  EmptyTransfersAcceptNull();
  TransfersTouchOnlyTheirBytes();
  BadTransfersWriteNothing();
  ExhaustionIsAnError();
  InChild(TheCacheYieldsUnderALimit);
  FreedBlocksAreReusedWithinABound();
  ResetFreesEverything();
  TheLastErrorIsTheThreadsLatest();
  ThreadsAndChildrenShareNothing();
}
