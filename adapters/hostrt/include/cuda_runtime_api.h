/* The CUDA runtime calls of TNet and Kaldi, on host memory. There is one device: the CPU.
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
  cudaErrorDeviceAlreadyInUse = 216,
  cudaErrorInvalidResourceHandle = 400,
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

enum cudaComputeMode {
  cudaComputeModeDefault = 0,
  cudaComputeModeExclusive = 1,
  cudaComputeModeProhibited = 2,
  cudaComputeModeExclusiveProcess = 3
};

enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock = 1,
  cudaDevAttrMaxBlockDimX = 2,
  cudaDevAttrMaxBlockDimY = 3,
  cudaDevAttrMaxBlockDimZ = 4,
  cudaDevAttrMaxGridDimX = 5,
  cudaDevAttrMaxGridDimY = 6,
  cudaDevAttrMaxGridDimZ = 7,
  cudaDevAttrWarpSize = 10,
  cudaDevAttrTextureAlignment = 14,
  cudaDevAttrMultiProcessorCount = 16,
  cudaDevAttrComputeMode = 20,
  cudaDevAttrComputeCapabilityMajor = 75,
  cudaDevAttrComputeCapabilityMinor = 76
};

/* CUDA 12's layout. The fields that say nothing about a CPU are left out, and hold 0. */
typedef struct cudaDeviceProp {
  char name[256];
  unsigned int unused_identifiers[7];
  size_t totalGlobalMem;
  int unused_per_block[3];
  int warpSize;
  size_t memPitch;
  int maxThreadsPerBlock;
  int maxThreadsDim[3];
  int maxGridSize[3];
  int unused_clock_and_constants[3];
  int major;
  int minor;
  size_t textureAlignment;
  int unused_pitch_and_overlap[3];
  int multiProcessorCount;
  int unused_flags[3];
  int computeMode;
  int unused_rest[156];
} cudaDeviceProp;

typedef struct CUstream_st *cudaStream_t;
typedef struct CUevent_st *cudaEvent_t;
typedef void (*cudaHostFn_t)(void *userData);

#define cudaStreamLegacy ((cudaStream_t)0x1)
#define cudaStreamPerThread ((cudaStream_t)0x2)

/* C89 and C++98 have these only as an extension. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wlong-long"
typedef long long rk_long_long;
typedef unsigned long long rk_unsigned_long_long;
#pragma GCC diagnostic pop

#ifdef __cplusplus
#define REKERN_DEFAULT(value) = value
extern "C" {
#else
#define REKERN_DEFAULT(value)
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

/* As the calls above. Each has finished when it returns, whatever its stream. */
cudaError_t cudaMemsetAsync(void *devPtr, int value, size_t count,
                            cudaStream_t stream REKERN_DEFAULT(0));
cudaError_t cudaMemset2DAsync(void *devPtr, size_t pitch, int value, size_t width, size_t height,
                              cudaStream_t stream REKERN_DEFAULT(0));
cudaError_t cudaMemcpyAsync(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind,
                            cudaStream_t stream REKERN_DEFAULT(0));
cudaError_t cudaMemcpy2DAsync(void *dst, size_t dpitch, const void *src, size_t spitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream REKERN_DEFAULT(0));

/* Pinned memory is the same as any other here, so flags and registering change nothing. */
cudaError_t cudaMallocHost(void **ptr, size_t size);
cudaError_t cudaHostAlloc(void **pHost, size_t size, unsigned int flags);
cudaError_t cudaFreeHost(void *ptr);
cudaError_t cudaHostRegister(void *ptr, size_t size, unsigned int flags);
cudaError_t cudaHostUnregister(void *ptr);

/* As cuMemGetInfo. */
cudaError_t cudaMemGetInfo(size_t *free, size_t *total);

/* Streams and events hold nothing, as there is never anything to wait for. */
cudaError_t cudaStreamCreate(cudaStream_t *pStream);
cudaError_t cudaStreamCreateWithFlags(cudaStream_t *pStream, unsigned int flags);
cudaError_t cudaStreamDestroy(cudaStream_t stream);
cudaError_t cudaStreamSynchronize(cudaStream_t stream);
cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event,
                                unsigned int flags REKERN_DEFAULT(0));
cudaError_t cudaEventCreate(cudaEvent_t *event);
cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned int flags);
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream REKERN_DEFAULT(0));
cudaError_t cudaEventSynchronize(cudaEvent_t event);
cudaError_t cudaEventDestroy(cudaEvent_t event);

/* Calls fn at once, on this thread. */
cudaError_t cudaLaunchHostFunc(cudaStream_t stream, cudaHostFn_t fn, void *userData);

/* Returns and clears this thread's last error. A call that rekern refused counts as one. */
cudaError_t cudaGetLastError(void);

/* Returns this thread's last error without clearing it. */
cudaError_t cudaPeekAtLastError(void);

/* Describes a code. For the code of this thread's latest failure, the text also gives the cause.
 * Every text stays valid and unchanged for the life of the process. */
const char *cudaGetErrorString(cudaError_t error);

/* The name of a code's enumerator. */
const char *cudaGetErrorName(cudaError_t error);

/* The device has a multiprocessor for each of rekern's threads, and is in exclusive-process mode.
 */
#define cudaGetDeviceProperties cudaGetDeviceProperties_v2
cudaError_t cudaGetDeviceProperties_v2(struct cudaDeviceProp *prop, int device);
cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attr, int device);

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
