// A bias for each channel, whose `plane` cells lie together in each row.
#pragma once

#include "engines/cells.cuh"

RK_UNTYPED(add_bias, (Floats y, Floats x, Floats bias, Size plane),
           y.fill([&](Size i, Size j) { return x.get(i, j) + bias.get(0, j / plane); }))

// A block takes one channel.
RK_INLINE void channel_sum(Floats y, Floats x, Size plane) {
  Compensated<double> sum;
  for (Size k = threadIdx.x; k < x.rows * plane; k += blockDim.x)
    sum.add(x.get(k / plane, blockIdx.x * plane + k % plane));
  const double total = reduce_team(sum.total(), 0.0, Plus());
  if (threadIdx.x == 0) y.set(0, blockIdx.x, total);
}

RK_UNTYPED(channel_sum, (Floats y, Floats x, Size plane), channel_sum(y, x, plane))
