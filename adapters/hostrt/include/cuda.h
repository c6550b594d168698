/* The two driver calls with which old frameworks describe their device. Neither needs cuInit. */
#ifndef REKERN_HOSTRT_CUDA_H
#define REKERN_HOSTRT_CUDA_H

#include <stddef.h>

/* The release whose layouts and signatures hostrt has. */
#define CUDA_VERSION 12090

typedef enum cudaError_enum {
  CUDA_SUCCESS = 0,
  CUDA_ERROR_INVALID_VALUE = 1,
  CUDA_ERROR_OUT_OF_MEMORY = 2,
  CUDA_ERROR_NOT_INITIALIZED = 3,
  CUDA_ERROR_NO_DEVICE = 100,
  CUDA_ERROR_INVALID_DEVICE = 101,
  CUDA_ERROR_UNKNOWN = 999
} CUresult;

typedef int CUdevice;

#ifdef __cplusplus
extern "C" {
#endif

/* Writes the name of device 0, such as "rekern CPU (avx2)", cut to `len` bytes with its final 0. */
CUresult cuDeviceGetName(char *name, int len, CUdevice dev);

/* The total is the machine's memory, or the process's limit. What is free is that less this
 * process's allocations. Either pointer may be NULL. The second name is the one that NVIDIA's
 * header links to. */
CUresult cuMemGetInfo(size_t *free, size_t *total);
CUresult cuMemGetInfo_v2(size_t *free, size_t *total);

#ifdef __cplusplus
}
#endif

#endif
