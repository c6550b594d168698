// The elementary functions for which CUDA's own would miss the promised 4 ULP in float.
#pragma once

#include "kernel.cuh"

RK_INLINE double exp_nonpositive(double x) { return exp(x); }

// CUDA's is within 2 ULP, which a division can double.
RK_INLINE float exp_nonpositive(float x) {
  x = greater(x, -104.0F);
  const float octaves = rint(x * 1.442695041F);
  const float r = fma(octaves, -1.428606765e-6F, fma(octaves, -0.693145751953125F, x));
  float series = 1.0F / 5040;
  constexpr float kFactorials[] = {720, 120, 24, 6, 2, 1, 1};
#pragma unroll
  for (const float factorial : kFactorials) series = fma(series, r, 1 / factorial);
  // In two steps, as the result may be subnormal.
  return series * __int_as_float((__float2int_rn(octaves) + 127 + 64) << 23) * 0x1p-64F;
}

template <class T>
RK_INLINE T sigmoid(T x) {
  const T e = exp_nonpositive(-fabs(x));
  return (x > 0 ? 1 : e) / (e + 1);
}

// In double, since the float form of CUDA 12.0 can be 4.7 ULP off.
template <class T>
RK_INLINE T to_the(T x, T exponent) {
  return exponent == 2 ? x * x : T(pow(double(x), double(exponent)));
}
