/* The products of legacy cuBLAS, on host memory.
 *
 * Matrices are column-major. A flag is 'N', 'T' or 'C', in either case. An increment may be
 * negative but not 0. With beta = 0 the output is not read. A call that fails writes nothing.
 */
#ifndef REKERN_HOSTRT_CUBLAS_H
#define REKERN_HOSTRT_CUBLAS_H

#include "cublas_api.h"
#include "cuda_runtime.h"

typedef cublasStatus_t cublasStatus;

#ifdef __cplusplus
extern "C" {
#endif

/* The products need no set-up, so they also work before the first and after the second. */
cublasStatus cublasInit(void);
cublasStatus cublasShutdown(void);

/* Returns and clears the status of this thread's last failed product. Passing it to
 * cudaGetErrorString gives the cause. */
cublasStatus cublasGetError(void);

/* C (m x n) = alpha * op(A) * op(B) + beta * C, where op(A) is m x k and op(B) is k x n. */
void cublasSgemm(char transa, char transb, int m, int n, int k, float alpha, const float *A,
                 int lda, const float *B, int ldb, float beta, float *C, int ldc);
void cublasDgemm(char transa, char transb, int m, int n, int k, double alpha, const double *A,
                 int lda, const double *B, int ldb, double beta, double *C, int ldc);

/* y = alpha * op(A) * x + beta * y, where A is m x n. If A is empty, y is left as it is. */
void cublasSgemv(char trans, int m, int n, float alpha, const float *A, int lda, const float *x,
                 int incx, float beta, float *y, int incy);
void cublasDgemv(char trans, int m, int n, double alpha, const double *A, int lda, const double *x,
                 int incx, double beta, double *y, int incy);

/* A (m x n) += alpha * x * transpose(y). */
void cublasSger(int m, int n, float alpha, const float *x, int incx, const float *y, int incy,
                float *A, int lda);
void cublasDger(int m, int n, double alpha, const double *x, int incx, const double *y, int incy,
                double *A, int lda);

#ifdef __cplusplus
}
#endif

#endif
