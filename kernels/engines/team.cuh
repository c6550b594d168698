// Reductions among a team: the threads of a block that share `threadIdx.y`.
//
// A team is a power of two up to a warp, or else whole warps and the only team of its block. The
// order of a reduction depends on the team's size alone, so results repeat bit for bit.
#pragma once

#include "kernel.cuh"

struct Plus {
  template <class V>
  RK_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};

// Skips NaN.
struct Max {
  template <class T>
  RK_INLINE T operator()(T a, T b) const {
    return fmax(a, b);
  }
};

struct MaxOrNan {
  template <class T>
  RK_INLINE T operator()(T a, T b) const {
    return a > b || a != a ? a : b;
  }
};

// A running sum, with the rounding error of each addition kept beside it.
template <class T>
struct Compensated {
  T sum = 0, error = 0;

  RK_INLINE void add(T term) {
    const T next = sum + term, taken = next - sum;
    error += (sum - (next - taken)) + (term - taken);
    sum = next;
  }

  // An infinite sum makes the error NaN.
  RK_INLINE T total() const { return error == error ? sum + error : sum; }
};

template <class V, class Join>
RK_INLINE V reduce_lanes(V value, unsigned lanes, Join join) {
#pragma unroll 1
  for (unsigned distance = lanes / 2; distance > 0; distance /= 2) {
    unsigned words[sizeof(V) / sizeof(unsigned)];
    memcpy(words, &value, sizeof(V));
#pragma unroll
    for (unsigned &word : words) word = __shfl_xor_sync(~0U, word, static_cast<int>(distance));
    V other;
    memcpy(&other, words, sizeof(V));
    value = join(value, other);
  }
  return value;
}

// Gives every member the join of all members' values. `join` is commutative, and every thread of
// the block must make the call.
template <class V, class Join>
RK_INLINE V reduce_team(V value, V identity, Join join) {
  value = reduce_lanes(value, lesser<unsigned>(blockDim.x, kWarp), join);
  if (blockDim.x <= kWarp) return value;
  __shared__ V of_warp[kWarp];
  const unsigned lane = threadIdx.x % kWarp;
  if (lane == 0) of_warp[threadIdx.x / kWarp] = value;
  __syncthreads();  // Every warp has written.
  value = lane < blockDim.x / kWarp ? of_warp[lane] : identity;
  __syncthreads();  // Every warp has read, so the next reduction may write.
  return reduce_lanes(value, kWarp, join);
}
