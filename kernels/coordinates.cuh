// Single cells that coordinates name. Without `rows`, the k-th cell is in row k.
#pragma once

#include "engines/cells.cuh"

struct Coordinates {
  Indices rows, cols;

  // Calls `body(i, j)` if coordinate `k` lies within the shape.
  template <class Body>
  RK_INLINE void visit(Size k, Size height, Size width, Body body) const {
    const Size i = rows.data ? rows.below(height, k) : k, j = cols.below(width, k);
    if (i >= 0 && j >= 0) body(i, j);
  }
};

RK_UNTYPED(look_up, (Floats y, Floats x, Size transposes, Size width, Coordinates named),
           each_cell(y.rows, 1, [&](Size k, Size) {
             named.visit(k, x.rows, width, [&](Size i, Size j) {
               y.set(k, 0, transposes ? x.get(j, i) : x.get(i, j));
             });
           }))

RK_UNTYPED(add_to_cells, (Floats y, double alpha, Floats values, Coordinates named),
           each_cell(values.rows, 1, [&](Size k, Size) {
             named.visit(k, y.rows, y.cols,
                         [&](Size i, Size j) { y.add(i, j, alpha * values.get(k)); });
           }))

RK_UNTYPED(add_in_each_row, (Floats y, double value, Indices cols),
           each_cell(y.rows, 1, [&](Size i, Size) {
             if (cols[i] >= 0 && cols.below(y.cols, i) >= 0) y.blend(i, cols[i], value, 1);
           }))

RK_UNTYPED(cross_entropy_step, (Floats y, Floats log_probs, Indices labels, double lowest),
           each_cell(y.rows, 1, [&](Size i, Size) {
             const Size label = labels.below(y.cols, i);
             if (label < 0) return;
             log_probs.set(i, 0, log(greater(y.get(i, label), lowest)));
             y.blend(i, label, -1, 1);
           }))

// One block takes all coordinates.
RK_INLINE void log_likelihood(Floats totals, Floats dx, Floats x, Floats weights,
                              Coordinates named) {
  Compensated<double> likelihood, total;
  for (Size k = threadIdx.x; k < weights.rows; k += blockDim.x) {
    named.visit(k, lesser(x.rows, dx.rows), lesser(x.cols, dx.cols), [&](Size i, Size j) {
      likelihood.add(weights.get(k) * log(x.get(i, j)));
      total.add(weights.get(k));
      dx.add(i, j, weights.get(k) / x.get(i, j));
    });
  }
  const double first = reduce_team(likelihood.total(), 0.0, Plus());
  const double second = reduce_team(total.total(), 0.0, Plus());
  if (threadIdx.x < 2) totals.set(0, threadIdx.x, threadIdx.x == 0 ? first : second);
}

RK_UNTYPED(log_likelihood, (Floats totals, Floats dx, Floats x, Floats weights, Coordinates named),
           log_likelihood(totals, dx, x, weights, named))

RK_UNTYPED(keep_maxima_above, (Indices index, Floats maxima, Floats x, double lowest),
           each_cell(x.rows, 1, [&](Size i, Size) {
             const double max = index[i] < 0 ? lowest : fmax(x.get(i, index[i]), lowest);
             if (max == lowest) index.set(i, -1);
             if (maxima.data) maxima.set(i, 0, max);
           }))
