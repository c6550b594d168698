/* The handles of cuSOLVER, which Kaldi makes whether or not it solves anything. */
#ifndef REKERN_HOSTRT_CUSOLVERDN_H
#define REKERN_HOSTRT_CUSOLVERDN_H

#include "cublas_v2.h"

typedef enum { CUSOLVER_STATUS_SUCCESS = 0, CUSOLVER_STATUS_NOT_INITIALIZED = 1 } cusolverStatus_t;

typedef struct cusolverDnContext *cusolverDnHandle_t;

#ifdef __cplusplus
extern "C" {
#endif

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t streamId);

#ifdef __cplusplus
}
#endif

#endif
