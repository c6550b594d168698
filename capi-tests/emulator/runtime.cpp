// Enough of the CUDA runtime for gpu-check/mixed.cpp. As in the real one, a thread gets its
// device's primary context at its first call, and a reset keeps that context's handle.

#include <cuda_runtime_api.h>

#include "state.h"

namespace {

cudaError_t done(CUresult status) { return static_cast<cudaError_t>(status); }
CUdeviceptr address_of(const void *pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }

void bind() {
  if (!emulator::current()) cudaSetDevice(0);
  if (emulator::current()->id == 0) cudaSetDevice(emulator::current()->device);
}

}  // namespace

cudaError_t cudaGetDeviceCount(int *count) {
  *count = emulator::kDevices;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  CUcontext context = nullptr;
  cuInit(0);
  if (const CUresult status = cuDevicePrimaryCtxRetain(&context, device)) return done(status);
  return done(cuCtxSetCurrent(context));
}

cudaError_t cudaDeviceReset() {
  bind();
  return done(cuDevicePrimaryCtxReset(emulator::current()->device));
}

cudaError_t cudaMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height) {
  bind();
  *pitch = (width + 511) / 512 * 512;
  return done(cuMemAlloc(reinterpret_cast<CUdeviceptr *>(pointer), *pitch * height));
}

cudaError_t cudaMallocManaged(void **pointer, size_t bytes, unsigned flags) {
  bind();
  return done(cuMemAllocManaged(reinterpret_cast<CUdeviceptr *>(pointer), bytes, flags));
}

cudaError_t cudaMallocHost(void **pointer, size_t bytes) {
  bind();
  return done(cuMemAllocHost(pointer, bytes));
}

cudaError_t cudaMallocAsync(void **pointer, size_t bytes, cudaStream_t) {
  bind();
  const emulator::Call call(__func__, emulator::Call::kContext);
  const int device = emulator::current()->device;
  return done(emulator::allocate(reinterpret_cast<CUdeviceptr *>(pointer), bytes, nullptr, device));
}

cudaError_t cudaFree(void *pointer) {
  bind();
  return done(cuMemFree(address_of(pointer)));
}

cudaError_t cudaMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                         size_t width, size_t height, cudaMemcpyKind) {
  bind();
  for (size_t row = 0; row < height; ++row) {
    cuMemcpyDtoD(address_of(to) + row * to_pitch, address_of(from) + row * from_pitch, width);
  }
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags) {
  bind();
  return done(cuStreamCreate(stream, flags));
}

cudaError_t cudaDeviceSynchronize() {
  bind();
  return done(cuStreamSynchronize(nullptr));
}
