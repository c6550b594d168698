//! One frame of a hidden Markov model: `kernels/hmm.cuh`.

use super::each_cell;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

/// The first operand has a cell for each state and sequence.
fn launch<const N: usize>(kernel: &'static str, operands: [Operand; N]) -> Result<()> {
    with_device(operands, |device, all| unsafe {
        each_cell::launch(device, (kernel, all[0].dtype), all[0].cells(), all)
    })
}

pub fn forward(
    alpha: Operand,
    ranges: Operand,
    [weights, likelihoods, before, scales]: [Operand; 4],
    ends: Operand,
) -> Result<()> {
    launch("hmm_forward", [alpha, ranges, weights, ends, likelihoods, before, scales])
}

pub fn backward(
    [beta, occupancy]: [Operand; 2],
    ranges: Operand,
    [weights, likelihoods, after, scales, alpha]: [Operand; 5],
    ends: Operand,
) -> Result<()> {
    launch(
        "hmm_backward",
        [beta, occupancy, alpha, ranges, weights, ends, likelihoods, after, scales],
    )
}
