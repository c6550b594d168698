// One frame of the forward and backward passes through a hidden Markov model. A thread takes one
// state of one sequence, so the lanes of a warp share an arc.
#pragma once

#include "engines/cells.cuh"

struct Arc {
  float weight;
  int label, other;
};

// A column of a matrix whose rows arcs name, at first its first. With a pitch of 32 bits, an
// address is one instruction.
struct Column {
  char *first;
  unsigned pitch, unused;

  RK_INLINE Column of(Size sequence) const {
    char *own = first + sequence * sizeof(float);
#ifdef __CUDA_ARCH__
    // Otherwise nvcc would take this sum apart again, for each arc.
    asm("" : "+l"(own));
    __builtin_assume(__isGlobal(own));
#endif
    return {own, pitch, 0};
  }

  RK_INLINE float &operator[](unsigned row) const {
    return *reinterpret_cast<float *>(first + static_cast<unsigned long long>(row) * pitch);
  }
};

// Adds weight * likelihood * value for `N` arcs, whose loads are all under way before any is used.
template <int N, class Visit>
RK_INLINE void add_arcs(Compensated<float> &sum, const Array<Arc, N> &arcs, Column likelihoods,
                        Column values, Visit &visit) {
  Array<float, N> terms;
#pragma unroll
  for (int k = 0; k < N; ++k)
    terms[k] = values[arcs[k].other] * arcs[k].weight * likelihoods[arcs[k].label];
  float run = terms[0];
#pragma unroll
  for (int k = 1; k < N; ++k) run += terms[k];
  sum.add(run);
#pragma unroll
  for (int k = 0; k < N; ++k) visit(arcs[k].label, terms[k]);
}

struct Frame {
  Matrix<int> ranges;
  const Arc *arcs;
  Column likelihoods, beside;
  const float *scales;

  // The scaled sum over a state's arcs. `visit` sees each label and term.
  template <class Visit>
  RK_INLINE float sum_arcs(Size state, Size sequence, Visit visit) const {
    const int first = ranges.row(state)[0], end = ranges.row(state)[1];
    if (first >= end || !is_below(first, kUnbounded)) return 0;
    const Column own_likelihoods = likelihoods.of(sequence), values = beside.of(sequence);
    const Arc *next = arcs + first;
    int left = end - first;
    Compensated<float> sum;
    // A negative index ends the groups, and is left to the loop that can report it.
    const auto in_groups = [&](auto group) {
      constexpr int kCount = sizeof(group) / sizeof(Arc);
#pragma unroll 1
      for (; left >= kCount; left -= kCount, next += kCount) {
        int signs = 0;
#pragma unroll
        for (int k = 0; k < kCount; ++k) {
          group[k] = next[k];
          signs |= group[k].label | group[k].other;
        }
        if (signs < 0) break;
        add_arcs(sum, group, own_likelihoods, values, visit);
      }
    };
    in_groups(Array<Arc, 4>{});
    in_groups(Array<Arc, 2>{});
#pragma unroll 1
    for (; left > 0; --left, ++next) {
      if (is_below(lesser(next->label, next->other), kUnbounded))
        add_arcs<1>(sum, {{*next}}, own_likelihoods, values, visit);
    }
    return sum.total() / scales[sequence];
  }
};

// Threads lie along the sequences, and a block's rows along the states.
template <class Body>
RK_INLINE void each_state(Matrix<float> x, Body body) {
  const Size state = Size(blockIdx.x) * blockDim.y + threadIdx.y,
             sequence = Size(blockIdx.y) * blockDim.x + threadIdx.x;
  if (state < x.rows && sequence < x.cols) x.row(state)[sequence] = body(state, sequence);
}

RK_ENTRY(hmm_forward_f32, kBlock, (Matrix<float> alpha, Frame frame),
         each_state(alpha, [&](Size state, Size sequence) {
           return frame.sum_arcs(state, sequence, [](int, float) {});
         }))

// Most occupancies are tiny, and an atomic for each would set the pace. As in Kaldi, one below this
// becomes either this or nothing, with the chance that keeps its mean.
constexpr float kLeastOccupancy = 0x1p-14F;

// The chance comes from a generator that the inputs seed, and what is added is a multiple of 2^-23.
// Those add up exactly below 2, and a frame's occupancies sum to 1. So every run gives the same
// bits.
RK_INLINE void add_occupancy(float &cell, float term, float share, unsigned &random) {
  random = random * 0x9E3779B1U + 1;
  // It lies evenly between once and twice the least.
  const float bar = __int_as_float(__float_as_int(kLeastOccupancy) + static_cast<int>(random >> 9));
  if (fma(term, share, kLeastOccupancy) > bar)
    add_atomically(&cell, fmax(fma(term, share, 1.0F) - 1, kLeastOccupancy));
}

RK_ENTRY(hmm_backward_f32, kBlock,
         (Matrix<float> beta, Matrix<float> alpha, Column occupancy, Frame frame),
         each_state(beta, [&](Size state, Size sequence) {
           const float share = alpha.row(state)[sequence] / frame.scales[sequence];
           const Column own = occupancy.of(sequence);
           auto random =
               static_cast<unsigned>(state * beta.cols + sequence + __float_as_int(share));
           return frame.sum_arcs(state, sequence, [&](int label, float term) {
             add_occupancy(own[label], term, share, random);
           });
         }))
