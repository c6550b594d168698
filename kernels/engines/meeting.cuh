// Lets the blocks of one launch join their results, in an order that does not depend on their
// timing. Each leaves its own in memory and counts itself in, and the last to arrive reads them
// all.
#pragma once

#include "kernel.cuh"

// These are `src/cuda/driver/meeting.rs`'s too.
constexpr int kRooms = 16, kCounters = 256, kResultBytes = 128 << 10;

struct alignas(16) Room {
  // They are 0 between launches.
  unsigned arrivals[kCounters];
  unsigned char results[kResultBytes];
};

extern "C" {
__device__ Room rk_rooms[kRooms];  // NOLINT(bugprone-dynamic-static-initializers)
}

// Scratch memory or, if that is null, one of the module's rooms.
struct Meeting {
  Room *scratch;
  Size number;

  RK_INLINE Room *room() const { return scratch ? scratch : rk_rooms + number; }

  template <class T>
  RK_INLINE T *results() const {
    return reinterpret_cast<T *>(room()->results);
  }

  // Whether this block is the last of those that share a counter. If so, it sees what they have
  // written. Every thread of the block must make the call.
  RK_INLINE bool is_last_of(unsigned blocks, unsigned counter) const {
    __shared__ unsigned before;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0 && threadIdx.y == 0) {
      // It wraps to 0 after the last.
      before = atomicInc(&room()->arrivals[counter], blocks - 1);
      __threadfence();
    }
    __syncthreads();
    return before == blocks - 1;
  }
};
