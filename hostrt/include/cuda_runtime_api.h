/* The CUDA runtime calls of old frameworks, on host memory. There is one device: the CPU.
 *
 * Every call has finished when it returns, and works from any thread, before main and after it. A
 * call that fails changes nothing, and its code becomes the thread's last error.
 */
#ifndef REKERN_HOSTRT_CUDA_RUNTIME_API_H
#define REKERN_HOSTRT_CUDA_RUNTIME_API_H

#include "vector_types.h"

/* The codes that these calls return, and others that programs commonly test for. */
typedef enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInitializationError = 3,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorInvalidPitchValue = 12,
  cudaErrorInvalidDevicePointer = 17,
  cudaErrorInvalidMemcpyDirection = 21,
  cudaErrorInsufficientDriver = 35,
  cudaErrorNoDevice = 100,
  cudaErrorInvalidDevice = 101,
  cudaErrorLaunchFailure = 719,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999
} cudaError_t;

typedef enum cudaMemcpyKind {
  cudaMemcpyHostToHost = 0,
  cudaMemcpyHostToDevice = 1,
  cudaMemcpyDeviceToHost = 2,
  cudaMemcpyDeviceToDevice = 3,
  cudaMemcpyDefault = 4
} cudaMemcpyKind;

#ifdef __cplusplus
extern "C" {
#endif

/* Allocates `size` bytes, aligned to 256 and not cleared. A size of 0 gives NULL. */
cudaError_t cudaMalloc(void **devPtr, size_t size);

/* Allocates `height` rows of `width` bytes, `*pitch` bytes apart. The pitch depends only on the
 * width, and is a multiple of 64. A width or height of 0 gives NULL. */
cudaError_t cudaMallocPitch(void **devPtr, size_t *pitch, size_t width, size_t height);

/* Frees an allocation, or nothing for NULL. Any other pointer is cudaErrorInvalidValue. */
cudaError_t cudaFree(void *devPtr);

/* Sets `count` bytes, which must lie in one allocation, to the low byte of `value`. */
cudaError_t cudaMemset(void *devPtr, int value, size_t count);

/* Copies `count` bytes. A side that `kind` places on the device must lie in one allocation. */
cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind);

/* Copies `height` rows of `width` bytes. A pitch below the width is cudaErrorInvalidPitchValue. */
cudaError_t cudaMemcpy2D(void *dst, size_t dpitch, const void *src, size_t spitch, size_t width,
                         size_t height, enum cudaMemcpyKind kind);

/* Returns and clears this thread's last error. A call that rekern refused counts as one. */
cudaError_t cudaGetLastError(void);

/* Returns this thread's last error without clearing it. */
cudaError_t cudaPeekAtLastError(void);

/* Describes a code. For the code of this thread's latest failure, the text also gives the cause.
 * Every text stays valid and unchanged for the life of the process. */
const char *cudaGetErrorString(cudaError_t error);

/* The count is 1, and the device is 0. Setting another is cudaErrorInvalidDevice. */
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaGetDevice(int *device);
cudaError_t cudaSetDevice(int device);

/* There is never anything to wait for. */
cudaError_t cudaDeviceSynchronize(void);
cudaError_t cudaThreadSynchronize(void);

/* Frees every allocation of the process. */
cudaError_t cudaDeviceReset(void);
cudaError_t cudaThreadExit(void);

#ifdef __cplusplus
}
#endif

#endif
