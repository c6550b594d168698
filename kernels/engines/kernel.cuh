// How kernels are declared, and the parameters that they share with `src/cuda/driver/arguments.rs`.
//
// Every parameter is made of 8-byte words, so the host packs them without padding.
#pragma once

#include <cfloat>
#include <cmath>
#include <cstring>

#define RK_INLINE __device__ __forceinline__

// The emulated driver in the tests defines this to learn each kernel's signature.
#ifndef RK_REGISTER
#define RK_REGISTER(entry, threads)
#endif

// NOLINTBEGIN(bugprone-macro-parentheses): `parameters` brings its own.
#define RK_ENTRY(entry, bounds, parameters, ...)                                              \
  extern "C" __global__ void __launch_bounds__(Bounds{bounds}.threads, Bounds{bounds}.blocks) \
      entry parameters {                                                                      \
    __VA_ARGS__;                                                                              \
  }                                                                                           \
  RK_REGISTER(entry, Bounds{bounds}.threads)

#define RK_FLOAT_KERNEL(name, threads, parameters, ...)  \
  namespace f32 {                                        \
  RK_ENTRY(name##_f32, threads, parameters, __VA_ARGS__) \
  }

// Declares `name_f32` and `name_f64`, for blocks of up to `threads`. `T` is the float type.
#define RK_KERNEL(name, threads, parameters, ...)        \
  namespace f32 {                                        \
  RK_ENTRY(name##_f32, threads, parameters, __VA_ARGS__) \
  }                                                      \
  namespace f64 {                                        \
  RK_ENTRY(name##_f64, threads, parameters, __VA_ARGS__) \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace f32 {
using T = float;
}
namespace f64 {
using T = double;
}

using Size = long long;

constexpr int kWarp = 32;
constexpr int kBlock = 256;

// The most threads in a block, and the blocks that must fit a multiprocessor. 0 leaves that to
// ptxas.
struct Bounds {
  int threads, blocks = 0;
};

// For a kernel in which ptxas would spill registers to fit one more block.
constexpr Bounds kBlockWithoutSpills{kBlock, 1};

template <class T, int N>
struct Array {
  T items[N];
  RK_INLINE T &operator[](int k) { return items[k]; }
  RK_INLINE const T &operator[](int k) const { return items[k]; }
};

template <class T>
struct Matrix {
  T *data;
  Size rows, cols, stride;
  RK_INLINE T *row(Size i) const { return data + i * stride; }
};

template <class T>
RK_INLINE T lesser(T a, T b) {
  return b < a ? b : a;
}

template <class T>
RK_INLINE T greater(T a, T b) {
  return a < b ? b : a;
}

// The first index that a kernel found out of range since the host last looked.
struct BadIndex {
  unsigned long long seen;
  Size value, limit;
};

extern "C" {
__device__ BadIndex rk_bad_index;  // NOLINT(bugprone-dynamic-static-initializers)
}

// Whether an index lies below `limit`. If not, the next synchronise reports it.
RK_INLINE bool is_below(Size index, Size limit) {
  if (index >= 0 && index < limit) return true;
  if (atomicExch(&rk_bad_index.seen, 1ULL) == 0) {
    rk_bad_index.value = index;
    rk_bad_index.limit = limit;
  }
  return false;
}

// The limit of an `int` that indexes a matrix whose size is not known.
constexpr Size kUnbounded = Size(1) << 31;

// A vector of 32-bit or 64-bit integers.
struct Indices {
  void *data;
  Size stride, is_wide;

  RK_INLINE Size operator[](Size i) const {
    return is_wide ? static_cast<Size *>(data)[i * stride] : static_cast<int *>(data)[i * stride];
  }

  RK_INLINE void set(Size i, Size value) const {
    if (is_wide) {
      static_cast<Size *>(data)[i * stride] = value;
    } else {
      static_cast<int *>(data)[i * stride] = static_cast<int>(value);
    }
  }

  // Index `i` if it is below `limit`. Otherwise -1.
  RK_INLINE Size below(Size limit, Size i) const {
    const Size value = (*this)[i];
    return is_below(value, limit) ? value : -1;
  }
};
