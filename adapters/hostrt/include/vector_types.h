/* dim3, the one vector type that host code needs. This file may be included inside extern "C". */

/* NVIDIA's guard, by which other headers tell whether dim3 is defined. */
#ifndef __VECTOR_TYPES_H__
#define __VECTOR_TYPES_H__ /* NOLINT(bugprone-reserved-identifier) */

#include <stddef.h>

/* The extents of a grid or a block. */
typedef struct dim3 {
  unsigned int x, y, z;
#ifdef __cplusplus
  dim3(unsigned int vx = 1, unsigned int vy = 1, unsigned int vz = 1) : x(vx), y(vy), z(vz) {}
#endif
} dim3;

#endif
