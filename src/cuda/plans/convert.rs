//! Copies from one element type to another, and counting: `kernels/convert.cuh`.

use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{DeviceMatrix, Floats};

/// The kernels' `Numbers`.
fn numbers(x: DeviceMatrix) -> (DeviceMatrix, u64) {
    (x, x.dtype as u64)
}

pub fn cast(y: Operand, x: Operand) -> Result<()> {
    untyped!("cast" [y, x] (numbers(y), numbers(x)))
}

pub fn cast_transposed(y: Operand, x: Operand) -> Result<()> {
    untyped!("cast_transposed" [y, x] (Floats(y), Floats(x)))
}

pub fn ramp(y: Operand, keep: i64, start: i64, step: i64) -> Result<()> {
    untyped!("ramp"[y](numbers(y), [keep, start, step]))
}
