// One frame of the forward and backward passes through a hidden Markov model. A thread takes one
// state of one sequence, so the lanes of a warp share an arc.
#pragma once

#include "engines/cells.cuh"

struct Frame {
  Matrix<int> ranges;
  Matrix<float> weights;
  Matrix<int> ends;
  Matrix<float> likelihoods, beside, scales;

  // The scaled sum of weight * likelihood * value over a state's arcs. `visit` sees each term.
  template <class Visit>
  RK_INLINE float sum_arcs(Size state, Size sequence, Visit visit) const {
    Compensated<float> sum;
    const Size first = ranges.row(state)[0], end = ranges.row(state)[1];
    if (first < end && !is_below(first, kUnbounded)) return 0;
    for (Size arc = first; arc < end; ++arc) {
      const int label = ends.row(arc)[0], other = ends.row(arc)[1];
      if (!is_below(lesser(label, other), kUnbounded)) continue;
      const float term =
          beside.row(other)[sequence] * *weights.row(arc) * likelihoods.row(label)[sequence];
      visit(label, term);
      sum.add(term);
    }
    return sum.total() / scales.data[sequence];
  }
};

RK_ENTRY(hmm_forward_f32, kBlock, (Matrix<float> alpha, Frame frame),
         each_cell(alpha.rows, alpha.cols, [&](Size state, Size sequence) {
           alpha.row(state)[sequence] = frame.sum_arcs(state, sequence, [](int, float) {});
         }))

// A frame's occupancies sum to 1. Multiples of this add up exactly below 2, so the order in which
// they land changes no bit.
constexpr float kQuantum = 0x1p-23F;

RK_ENTRY(hmm_backward_f32, kBlock,
         (Matrix<float> beta, Matrix<float> occupancy, Matrix<float> alpha, Frame frame),
         each_cell(beta.rows, beta.cols, [&](Size state, Size sequence) {
           const float share = alpha.row(state)[sequence] / frame.scales.data[sequence];
           beta.row(state)[sequence] = frame.sum_arcs(state, sequence, [&](int label, float term) {
             const float rounded = rint(term * share * (1 / kQuantum)) * kQuantum;
             if (rounded != 0) add_atomically(occupancy.row(label) + sequence, rounded);
           });
         }))
