// Stands in for TNet's own header when its kernels are built for comparison.
#pragma once

#include <rekern/cukernels.h>

// Their source uses this before declaring it, which compilers no longer accept.
template <typename T>
__device__ static T _sum_reduce(T buffer[]);
