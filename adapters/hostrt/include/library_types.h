/* The element types that the libraries take as arguments. */
#ifndef REKERN_HOSTRT_LIBRARY_TYPES_H
#define REKERN_HOSTRT_LIBRARY_TYPES_H

typedef enum cudaDataType_t { CUDA_R_32F = 0, CUDA_R_64F = 1 } cudaDataType;

typedef cudaDataType cudaDataType_t;

#endif
