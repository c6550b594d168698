//! The denominator of the chain objective, and its penalty.

use super::prelude::*;

symbols! {
    /// One frame of the forward pass, for Gr.y states. Each matrix has a column for each sequence.
    /// Overwrites this_alpha with the sum of probability * probs * prev_alpha over each state's transitions,
    /// divided by row num_hmm_states of prev_alpha.
    fn cuda_chain_hmm_forward(
        Gr: dim3, Bl: dim3, backward_transitions: *const Int32Pair, transitions: *const DenominatorGraphTransition,
        num_sequences: c_int, num_hmm_states: c_int, probs: *const f32, prob_stride: c_int, prev_alpha: *const f32,
        this_alpha: *mut f32
    ) {
        let (states, len) = (Gr.y as usize, num_sequences);
        let graph = graph(states, backward_transitions, transitions)?;
        let before = prev_alpha.shaped(graph.states, len, len)?;
        let scales = prev_alpha.skip(num_hmm_states * len).row(len)?;
        let inputs = [probs.reached(graph.labels, len, prob_stride)?, before, scales];
        hmm::forward(this_alpha.shaped(states, len, len)?, graph, inputs)
    }

    /// One frame of the backward pass, for Gr.y states. Overwrites this_beta from next_beta, as the forward
    /// pass does, with the scales of this_alpha. Adds each transition's occupancy to log_prob_deriv.
    fn cuda_chain_hmm_backward(
        Gr: dim3, Bl: dim3, forward_transitions: *const Int32Pair, transitions: *const DenominatorGraphTransition,
        num_sequences: c_int, num_hmm_states: c_int, probs: *const f32, prob_stride: c_int, this_alpha: *const f32,
        next_beta: *const f32, this_beta: *mut f32, log_prob_deriv: *mut f32, log_prob_deriv_stride: c_int
    ) {
        let (states, len) = (Gr.y as usize, num_sequences);
        let graph = graph(states, forward_transitions, transitions)?;
        let (alpha, after) = (this_alpha.shaped(states, len, len)?, next_beta.shaped(graph.states, len, len)?);
        let scales = this_alpha.skip(num_hmm_states * len).row(len)?;
        let inputs = [probs.reached(graph.labels, len, prob_stride)?, after, scales, alpha];
        let occupancy = log_prob_deriv.reached(graph.labels, len, log_prob_deriv_stride)?;
        hmm::backward(this_beta.shaped(states, len, len)?, occupancy, graph, inputs)
    }

    /// Subtracts from out_deriv `scale` times the amount by which in_data lies beyond -limit or limit.
    fn cuda_penalize_out_of_range(
        Gr: dim3, Bl: dim3, limit: f32, scale: f32, in_data: *const f32, dim: MatrixDim, out_stride: c_int,
        out_deriv: *mut f32
    ) {
        let y = out_deriv.like(dim, out_stride)?;
        map(SubtractExcess, y, [*y, in_data.of(dim)?], [limit, scale])
    }
}
