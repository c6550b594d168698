// Element-wise steps with a second output or a fourth input.
#pragma once

#include "engines/cells.cuh"

RK_UNTYPED(two_slopes, (Floats y, Floats signs, Floats x, Floats up, Floats down),
           y.fill([&](Size i, Size j) {
             return (signs.get(i, j) > 0 ? up.get(0, j) : down.get(0, j)) * x.get(i, j);
           }))

RK_UNTYPED(limit_and_mark, (Floats y, Floats marks, double limit, double sign),
           y.fill([&](Size i, Size j) {
             const bool is_beyond = sign * y.get(i, j) > sign * limit;
             marks.set(i, j, is_beyond);
             return is_beyond ? limit : y.get(i, j);
           }))

RK_UNTYPED(log_or_flag, (Floats y, Floats flag), y.fill([&](Size i, Size j) {
  const double x = y.get(i, j);
  if (x < 0) flag.set(0, 0, 1);
  return x < 0 ? x : log(x);
}))

RK_UNTYPED(l1_step, (Floats weights, Floats gradient, double l1, double rate),
           weights.fill([&](Size i, Size j) {
             const double weight = weights.get(i, j),
                          pulled = weight < 0 ? weight + l1 : weight - l1;
             if (weight == 0) return weight;
             if ((pulled - rate * gradient.get(i, j) > 0) == (weight > 0)) return pulled;
             gradient.set(i, j, 0);
             return 0.0;
           }))

RK_UNTYPED(scale_by_share,
           (Floats y, Indices flag, Floats counts, double target, double most, double total),
           y.fill([&](Size i, Size j) {
             const double x = y.get(i, j), share = counts.get(i, j) / total;
             if (share < 0 || share >= 1.01) {
               flag.set(0, 1);
               return x;
             }
             return share < target   ? x / fmin(target / share, most)
                    : share > target ? x * fmin(share / target, most)
                                     : x;
           }))

// Nothing. On the legacy stream it waits for every blocking stream, and they for it.
RK_UNTYPED(barrier, (Size), (void)0)
