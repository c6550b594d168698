/* The runtime API, with the C++ overloads that spare a cast to void **. */
#ifndef REKERN_HOSTRT_CUDA_RUNTIME_H
#define REKERN_HOSTRT_CUDA_RUNTIME_H

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C++" {

template <class T>
inline cudaError_t cudaMalloc(T **devPtr, size_t size) {
  return ::cudaMalloc(static_cast<void **>(static_cast<void *>(devPtr)), size);
}

template <class T>
inline cudaError_t cudaMallocPitch(T **devPtr, size_t *pitch, size_t width, size_t height) {
  return ::cudaMallocPitch(static_cast<void **>(static_cast<void *>(devPtr)), pitch, width, height);
}
}
#endif

#endif
