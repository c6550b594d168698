//! One frame of a hidden Markov model: `kernels/hmm.cuh`.

use super::{BLOCK, WARP};
use crate::base::error::{Result, require};
use crate::base::operand::Operand;
use crate::cuda::driver::{Argument, Device, DeviceMatrix, with_device};

/// The kernels' `Column`.
fn column(x: DeviceMatrix) -> Result<(u64, usize)> {
    let stride = x.stride;
    require!(
        stride < 1 << 30,
        Argument,
        "a stride is {stride}; expected less than 2^30 on a device"
    );
    Ok((x.address, stride * size_of::<f32>()))
}

/// The kernels' `Frame`.
fn frame(
    [ranges, weights, ends, likelihoods, beside, scales]: [DeviceMatrix; 6],
) -> Result<impl Argument> {
    // They read an arc as one struct.
    assert!(weights.rows == 0 || (ends.address, weights.stride) == (weights.address + 4, 3));
    Ok((ranges, weights.address, column(likelihoods)?, column(beside)?, scales.address))
}

/// `y` has a cell for each state and sequence.
unsafe fn launch(
    device: &Device,
    kernel: &'static str,
    y: DeviceMatrix,
    rest: impl Argument,
) -> Result<()> {
    let across = y.cols.next_power_of_two().min(WARP);
    let grid = [y.rows.div_ceil(BLOCK / across), y.cols.div_ceil(across)];
    unsafe { device.launch((kernel, y.dtype), grid, [across, BLOCK / across], (y, rest)) }
}

pub fn forward(
    alpha: Operand,
    ranges: Operand,
    [weights, likelihoods, before, scales]: [Operand; 4],
    ends: Operand,
) -> Result<()> {
    let operands = [alpha, ranges, weights, ends, likelihoods, before, scales];
    with_device(operands, |device, [alpha, inputs @ ..]| unsafe {
        launch(device, "hmm_forward", alpha, frame(inputs)?)
    })
}

pub fn backward(
    [beta, occupancy]: [Operand; 2],
    ranges: Operand,
    [weights, likelihoods, after, scales, alpha]: [Operand; 5],
    ends: Operand,
) -> Result<()> {
    let operands = [beta, alpha, occupancy, ranges, weights, ends, likelihoods, after, scales];
    with_device(operands, |device, [beta, alpha, occupancy, inputs @ ..]| unsafe {
        launch(device, "hmm_backward", beta, (alpha, column(occupancy)?, frame(inputs)?))
    })
}
