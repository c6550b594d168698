//! Transposed copies and sums: `kernels/transpose.cuh`.

use super::{BLOCK, WARP};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Argument, Device, DeviceMatrix, Scratch, with_device};

pub fn transpose(y: Operand, x: Operand) -> Result<()> {
    with_device([y, x], |device, [y, x]| launch(device, "transpose", x, (y, x)))
}

pub fn add_transposed(
    y: Operand,
    alpha: f64,
    x: Operand,
    factor: Option<Operand>,
    beta: f64,
) -> Result<()> {
    with_device([y, x, factor.unwrap_or(y.without_cells())], |device, all| {
        launch(device, "add_transposed", all[1], (all, alpha, beta))
    })
}

/// The transpose, which is valid until the first of the pair is dropped.
pub fn to_scratch(device: &Device, x: DeviceMatrix) -> Result<(Scratch<'_>, DeviceMatrix)> {
    let (scratch, y) = Scratch::matrix(device, x.cols, x.rows, x.dtype)?;
    launch(device, "transpose", x, (y, x)).map(|()| (scratch, y))
}

fn launch(
    device: &Device,
    kernel: &'static str,
    x: DeviceMatrix,
    arguments: impl Argument,
) -> Result<()> {
    let (down, across) = (x.rows.div_ceil(WARP), x.cols.div_ceil(WARP));
    if down * across == 0 {
        return Ok(());
    }
    unsafe {
        device.launch(
            (kernel, x.dtype),
            [down * across, 1],
            [WARP, BLOCK / WARP],
            (across, arguments),
        )
    }
}
