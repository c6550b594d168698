// The device's description, streams, events and pinned memory. It prints the layout of
// cudaDeviceProp.

#include <cusolverDn.h>

#include <cstddef>

#include "check.h"

namespace {

#define OK(call) CHECK((call) == 0)
#define SHOW(field) std::printf(#field " %d\n", static_cast<int>(offsetof(cudaDeviceProp, field)))

int Attribute(cudaDeviceAttr which) {
  int value = -1;
  OK(cudaDeviceGetAttribute(&value, which, 0));
  return value;
}

void TestProperties() {
  cudaDeviceProp device;
  size_t free = 0, total = 0;
  OK(cudaGetDeviceProperties(&device, 0));
  OK(cudaMemGetInfo(&free, &total));
  CHECK(std::strstr(device.name, "rekern CPU") && device.totalGlobalMem == total && free == total);
  CHECK(device.computeMode == cudaComputeModeExclusiveProcess &&
        Attribute(cudaDevAttrComputeMode) == 3);
  CHECK(device.warpSize == 32 && Attribute(cudaDevAttrWarpSize) == 32);
  CHECK(device.major == 5 && Attribute(cudaDevAttrComputeCapabilityMajor) == 5);
  CHECK(device.multiProcessorCount == 3 && Attribute(cudaDevAttrMultiProcessorCount) == 3);
  CHECK(device.maxThreadsDim[2] == 64 && Attribute(cudaDevAttrMaxBlockDimZ) == 64);
  CHECK(device.maxGridSize[1] == 65535 && Attribute(cudaDevAttrMaxGridDimY) == 65535);
  CHECK(device.textureAlignment == 256 && device.maxThreadsPerBlock == 1024);
  CHECK(Failed(cudaGetDeviceProperties(&device, 1), cudaErrorInvalidDevice, "device is 1"));
  CHECK(std::strcmp(cudaGetErrorName(cudaErrorInvalidDevice), "cudaErrorInvalidDevice") == 0);
}

void Count(void *calls) { ++*static_cast<int *>(calls); }

void TestStreams() {
  cudaStream_t streams[2];
  cudaEvent_t events[2];
  void *pinned[2];
  OK(cudaStreamCreate(&streams[0]) | cudaStreamCreateWithFlags(&streams[1], 1));
  OK(cudaEventCreate(&events[0]) | cudaEventCreateWithFlags(&events[1], 2));
  OK(cudaMallocHost(&pinned[0], 8) | cudaHostAlloc(&pinned[1], 8, 0));
  CHECK(streams[0] != streams[1]);
  for (int i = 0; i < 2; ++i) {
    unsigned char *block = Allocate(8);
    char text[] = "abcdefgh";
    int calls = 0;
    OK(cudaHostRegister(text, 8, 0));
    OK(cudaMemsetAsync(block, '-', 8, streams[i]));
    OK(cudaMemset2DAsync(block + 1, 4, '+', 1, 2, cudaStreamPerThread));
    OK(cudaMemcpy2DAsync(block + 2, 4, text, 2, 2, 2, cudaMemcpyHostToDevice, streams[i]));
    OK(cudaMemcpyAsync(pinned[i], block, 8, cudaMemcpyDeviceToHost));
    OK(cudaEventRecord(events[i], streams[i]) | cudaStreamWaitEvent(streams[i], events[i], 0));
    OK(cudaLaunchHostFunc(streams[i], Count, &calls));
    OK(cudaEventSynchronize(events[i]) | cudaStreamSynchronize(streams[i]));
    CHECK(calls == 1 && std::memcmp(pinned[i], "-+ab-+cd", 8) == 0);
    CHECK(Failed(cudaMemset2DAsync(block, 4, 0, 4, 3), cudaErrorInvalidValue, "spans 12 bytes"));
    OK(cudaHostUnregister(text) | cudaFreeHost(pinned[i]) | cudaFree(block));
    OK(cudaEventDestroy(events[i]) | cudaStreamDestroy(streams[i]));
  }
  CHECK(Failed(cudaEventRecord(NULL), cudaErrorInvalidResourceHandle, "null") && BytesInUse() == 0);
}

}  // namespace

int main() {
  std::printf("size %d\n", static_cast<int>(sizeof(cudaDeviceProp)));
  SHOW(totalGlobalMem), SHOW(memPitch), SHOW(minor), SHOW(computeMode);
  Harshly(TestProperties);
  Harshly(TestStreams);
  cusolverDnHandle_t solver = NULL;
  OK(cusolverDnCreate(&solver));
  CHECK(solver && cusolverDnSetStream(solver, cudaStreamPerThread) == 0 &&
        cusolverDnDestroy(solver) == 0);
}
