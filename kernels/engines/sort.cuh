// Sorts distinct keys: tiles in shared memory, then merges of several runs at a time.
#pragma once

#include <climits>

#include "kernel.cuh"

using Key = long long;

constexpr int kTile = 1024;
constexpr int kWays = 8;

// Writes this block's tile of `key(0)` to `key(count - 1)` in order. A tile has two keys for each
// thread, and is shorter than `kTile` only if it is the only one.
template <class Source>
RK_INLINE void sort_tile(Key *sorted, Size count, Source key) {
  __shared__ Key tile[kTile];
  const unsigned size = 2 * blockDim.x;
  const Size first = Size(blockIdx.x) * size;
  for (unsigned k = threadIdx.x; k < size; k += blockDim.x) {
    tile[k] = first + k < count ? key(first + k) : LLONG_MAX;
  }
  // Batcher's bitonic network.
  for (unsigned run = 2; run <= size; run *= 2) {
    for (unsigned distance = run / 2; distance > 0; distance /= 2) {
      __syncthreads();
      const unsigned low = 2 * threadIdx.x - (threadIdx.x & (distance - 1));
      const Key a = tile[low], b = tile[low + distance];
      if ((a > b) == ((low & run) == 0)) {
        tile[low] = b;
        tile[low + distance] = a;
      }
    }
  }
  __syncthreads();
  for (unsigned k = threadIdx.x; k < size && first + k < count; k += blockDim.x) {
    sorted[first + k] = tile[k];
  }
}

// Merges each `kWays` sorted runs, whose length is a power of two. A key's place is the number of
// smaller ones, and its binary searches advance together so that their loads overlap.
RK_INLINE void merge_runs(Key *merged, const Key *keys, Size count, Size run) {
  const Size at = Size(blockIdx.x) * blockDim.x + threadIdx.x;
  if (at >= count) return;
  const Key key = keys[at];
  const Size first = at & ~(run * kWays - 1);
  Size smaller[kWays] = {};
  for (Size step = run; step > 0; step /= 2) {
#pragma unroll
    for (int way = 0; way < kWays; ++way) {
      const Size reach = smaller[way] + step, probe = first + way * run + reach - 1;
      if (reach <= run && probe < count && keys[probe] < key) smaller[way] = reach;
    }
  }
  Size place = first;
#pragma unroll
  for (const Size before : smaller) place += before;
  merged[place] = key;
}

RK_ENTRY(merge_runs_i64, kBlock, (Key * merged, const Key *keys, Size count, Size run),
         merge_runs(merged, keys, count, run))
