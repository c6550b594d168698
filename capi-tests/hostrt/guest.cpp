// Every call, under a hardship that the host imposes: guest stack|traps|heap|heap-in-rekern

#include <cublas.h>
#include <fenv.h>
#include <pthread.h>
#include <rekern/rekern.h>

#include <algorithm>
#include <cerrno>

#include "check.h"

namespace {

// How many more allocations succeed, or -1 for all. Only the main thread changes it.
long allowance = -1;
long heap_blocks = 0;
bool was_refused = false;

bool MayAllocate() {
  if (allowance == 0) {
    errno = ENOMEM;  // pthread_create aborts on any other
    was_refused = true;
    return false;
  }
  if (allowance > 0) --allowance;
  return true;
}

void *Counted(void *block) {
  if (block) __sync_fetch_and_add(&heap_blocks, 1);
  return block;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): glibc's names for its own allocator
extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
// NOLINTEND(bugprone-reserved-identifier)

void *malloc(size_t size) throw() { return MayAllocate() ? Counted(__libc_malloc(size)) : NULL; }

void *calloc(size_t count, size_t size) throw() {
  return MayAllocate() ? Counted(__libc_calloc(count, size)) : NULL;
}

void *realloc(void *block, size_t size) throw() {
  if (!block) return malloc(size);
  return MayAllocate() ? __libc_realloc(block, size) : NULL;
}

int posix_memalign(void **block, size_t alignment, size_t size) throw() {
  *block = MayAllocate() ? Counted(__libc_memalign(alignment, size)) : NULL;
  return *block ? 0 : ENOMEM;
}

void free(void *block) throw() {
  if (block) __sync_fetch_and_sub(&heap_blocks, 1);
  __libc_free(block);
}
}

namespace {

// Whether a call succeeded. Its only excuse is an allocation that this program refused.
bool Succeeded(cudaError_t code) {
  CHECK(code == cudaSuccess || (was_refused && Failed(code, cudaErrorMemoryAllocation, "(cuda")));
  return code == cudaSuccess;
}

bool Refused(const char *words) {
  return cublasGetError() == CUBLAS_STATUS_INVALID_VALUE && Mentions(7, words);
}

void Queries() {
  int number = -1;
  size_t total = 0;
  char name[40];
  CHECK(cudaGetDeviceCount(&number) == cudaSuccess && number == 1);
  CHECK(cudaSetDevice(0) == cudaSuccess && cudaGetDevice(&number) == cudaSuccess && number == 0);
  CHECK(cudaDeviceSynchronize() == cudaSuccess && cudaThreadSynchronize() == cudaSuccess);
  CHECK(cuDeviceGetName(name, sizeof name, 0) == CUDA_SUCCESS && std::strstr(name, "rekern"));
  CHECK(cuMemGetInfo_v2(NULL, &total) == CUDA_SUCCESS && total > 0);
  CHECK(cublasInit() == CUBLAS_STATUS_SUCCESS && cublasShutdown() == CUBLAS_STATUS_SUCCESS);
}

void Refusals() {
  const cudaError_t invalid = cudaErrorInvalidValue;
  float f = 0;
  double d = 0;
  void *block = NULL;
  CHECK(Failed(cudaSetDevice(2), cudaErrorInvalidDevice, "device is 2"));
  CHECK(Failed(cudaGetDevice(NULL), invalid, "device is null"));
  CHECK(Failed(cudaGetDeviceCount(NULL), invalid, "count is null"));
  CHECK(Failed(cudaMalloc(&block, size_t(-1)), cudaErrorMemoryAllocation, "are free"));
  CHECK(Failed(cudaMallocPitch(&block, NULL, 1, 1), invalid, "pitch is null"));
  CHECK(Failed(cudaFree(&f), invalid, "live allocation"));
  CHECK(Failed(cudaMemset(&f, 0, 1), invalid, "live allocation"));
  CHECK(Failed(cudaMemcpy(NULL, &f, 1, cudaMemcpyHostToHost), invalid, "dst is null"));
  CHECK(Failed(cudaMemcpy2D(&d, 1, &f, 2, 2, 2, cudaMemcpyHostToHost), cudaErrorInvalidPitchValue,
               "pitch of dst"));
  CHECK((cublasSgemm('X', 'N', 1, 1, 1, 1, &f, 1, &f, 1, 0, &f, 1), Refused("transa is 'X'")));
  CHECK((cublasDgemm('N', 'N', 1, 1, 1, 1, &d, 0, &d, 1, 0, &d, 1), Refused("lda is 0")));
  CHECK((cublasSgemv('N', 1, 1, 1, &f, 1, &f, 0, 0, &f, 1), Refused("incx is 0")));
  CHECK((cublasDgemv('N', 1, -1, 1, &d, 1, &d, 1, 0, &d, 1), Refused("n is -1")));
  CHECK((cublasSger(1, 1, 1, &f, 1, &f, 0, &f, 1), Refused("incy is 0")));
  CHECK((cublasDger(-1, 1, 1, &d, 1, &d, 1, &d, 1), Refused("m is -1")));
}

// Enough blocks to grow the table of allocations and to overflow the cache.
void Allocations() {
  const size_t count = 150, sizes[] = {100, 5000, 70000, 300, 3 * kMiB};
  unsigned char *blocks[count] = {0}, bytes[2];
  for (int round = 0; round < 2; ++round) {
    size_t live = 0;
    for (size_t i = 0; i < count; ++i) {
      size_t size = sizes[(i + round) % 5], pitch = 0;
      blocks[i] = NULL;
      if (Succeeded(i % 2 ? cudaMalloc(&blocks[i], size)
                          : cudaMallocPitch(&blocks[i], &pitch, size, 1))) {
        live += std::max(size, pitch);
        CHECK(cudaMemset(blocks[i], static_cast<int>(i), 100) == cudaSuccess);
      } else {
        CHECK(blocks[i] == NULL && pitch == 0);
      }
      CHECK(BytesInUse() == live);
    }
    for (size_t i = 0; i < count; ++i) {
      if (!blocks[i]) continue;
      CHECK(cudaMemcpy2D(bytes, 1, blocks[i], 99, 1, 2, cudaMemcpyDeviceToHost) == cudaSuccess);
      CHECK(bytes[0] == i && bytes[1] == i && cudaFree(blocks[i]) == cudaSuccess);
    }
  }
  CHECK(BytesInUse() == 0 && cudaDeviceReset() == cudaSuccess && cudaThreadExit() == cudaSuccess);
}

void OwnCalls() {
  Queries();
  Refusals();
  Allocations();
}

// Transfers on rekern's threads, and a refusal of rekern's.
void CallsIntoRekern() {
  static unsigned char host[kMiB];
  unsigned char *block = NULL;
  if (Succeeded(cudaMalloc(&block, kMiB)) && Succeeded(cudaMemset(block, 0xff, kMiB))) {
    std::memset(host, 0, kMiB);
    const bool copied = Succeeded(cudaMemcpy(host, block, kMiB, cudaMemcpyDeviceToHost));
    CHECK(size_t(std::count(host, host + kMiB, copied ? 0xff : 0)) == kMiB);
  }
  CHECK(cudaFree(block) == cudaSuccess);
  CHECK(rk_fill(rk_f32(NULL, 1, 1), 0) == RK_ERROR_ARGUMENT);
  CHECK(Failed(cudaPeekAtLastError(), cudaErrorInvalidValue, "rk_fill"));
}

template <class T, class Gemm, class Gemv, class Ger>
void Products(Gemm gemm, Gemv gemv, Ger ger) {
  for (int n = 3; n < 400; n *= 11) {
    const std::vector<T> ones(size_t(n) * n, 1);
    std::vector<T> out(ones);
    for (int i = 0; i < 4; ++i) {
      gemm("NT"[i / 2], "NT"[i % 2], n, n, n, 1, &ones[0], n, &ones[0], n, 0, &out[0], n);
      gemv("NT"[i / 2], n, n, 1, &ones[0], n, &ones[0], -1, 1, &out[0], i % 2 ? 1 : -1);
      ger(n, n, 1, &ones[0], i % 2 ? 1 : -1, &ones[0], 1, &out[0], n);
      CHECK(cublasGetError() == CUBLAS_STATUS_SUCCESS && out[0] == T(2 * n + 1));
    }
  }
}

void *AllCalls(void *) {
  OwnCalls();
  CallsIntoRekern();
  Products<float>(cublasSgemm, cublasSgemv, cublasSger);
  Products<double>(cublasDgemm, cublasDgemv, cublasDger);
  return NULL;
}

// The heap runs out at the first allocation, then at the second, and so on until it suffices.
void OwnCallsLeakNothing() {
  const size_t mapped = BytesOf(kMapped);
  const long blocks = heap_blocks;
  for (long limit = 0; limit == 0 || was_refused; ++limit) {
    was_refused = false;
    allowance = limit;
    OwnCalls();
    allowance = -1;
    CHECK(heap_blocks == blocks && (was_refused || limit > 0));
  }
  CHECK(BytesOf(kMapped) < mapped + kMiB);
}

// They are longer than the room on the stack, so they go in pieces.
void ReversedVectorsNeedNoHeap() {
  const int len = 3000;
  std::vector<float> a(2UL * len), x(len), y(2, 1);
  for (int j = 0; j < len; ++j) a[2 * j + 1] = x[len - 1 - j] = static_cast<float>(j % 7);
  allowance = 0;
  cublasSger(2, len, 1, &y[0], -1, &x[0], -1, &a[0], 2);
  cublasSgemv('N', 2, len, 1, &a[0], 2, &x[0], -1, 2, &y[0], -1);
  allowance = -1;
  float squares = 0;
  for (int j = 0; j < len; ++j) squares += x[j] * x[j];
  CHECK(cublasGetError() == CUBLAS_STATUS_SUCCESS && y[0] == 2 + 2 * squares &&
        y[1] == 2 + squares);
}

long child_allowance;

// In a child, so that rekern has yet to start its threads.
void FirstCallsIntoRekern() {
  CHECK(cudaFree(Allocate(kMiB)) == cudaSuccess);
  allowance = child_allowance;
  CallsIntoRekern();
}

}  // namespace

int main(int count, char **arguments) {
  CHECK(count == 2);
  if (std::strcmp(arguments[1], "stack") == 0) {
    pthread_attr_t small;
    pthread_t thread;
    const size_t bytes = std::max<size_t>(32 << 10, sysconf(_SC_THREAD_STACK_MIN));
    CHECK(pthread_attr_init(&small) == 0 && pthread_attr_setstacksize(&small, bytes) == 0);
    CHECK(pthread_create(&thread, &small, AllCalls, NULL) == 0 && pthread_join(thread, NULL) == 0);
  } else if (std::strcmp(arguments[1], "traps") == 0) {
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
    AllCalls(NULL);
    // Some processors cannot trap, but all set these flags.
    CHECK(!fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW));
  } else if (std::strcmp(arguments[1], "heap") == 0) {
    OwnCallsLeakNothing();
    ReversedVectorsNeedNoHeap();
  } else {
    CHECK(std::strcmp(arguments[1], "heap-in-rekern") == 0);
    for (child_allowance = 0; child_allowance < 30; ++child_allowance)
      InChild(FirstCallsIntoRekern);
  }
}
