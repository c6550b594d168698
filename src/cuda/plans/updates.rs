//! Element-wise steps with a second output or a fourth input: `kernels/updates.cuh`.

use super::each_cell::untyped;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, Floats, Indices};

pub fn two_slopes(y: Operand, [signs, x]: [Operand; 2], [up, down]: [Operand; 2]) -> Result<()> {
    untyped!("two_slopes" [y, signs, x, up, down] ([y, signs, x, up, down].map(Floats)))
}

pub fn limit_and_mark(y: Operand, marks: Operand, limit: f64, sign: f64) -> Result<()> {
    untyped!("limit_and_mark" [y, marks] (Floats(y), Floats(marks), limit, sign))
}

pub fn log_or_flag(y: Operand, flag: Operand) -> Result<()> {
    untyped!("log_or_flag" [y, flag] (Floats(y), Floats(flag)))
}

pub fn l1_step(weights: Operand, gradient: Operand, l1: f64, rate: f64) -> Result<()> {
    untyped!("l1_step" [weights, gradient] (Floats(weights), Floats(gradient), l1, rate))
}

pub fn scale_by_share(
    y: Operand,
    flag: Operand,
    counts: Operand,
    settings: [f64; 3],
) -> Result<()> {
    untyped!("scale_by_share" [y, flag, counts] (Floats(y), Indices(flag), Floats(counts), settings))
}

pub fn barrier() -> Result<()> {
    let Some(device) = Device::of_thread()? else { return Ok(()) };
    unsafe { device.on_legacy_stream().launch(("barrier", DType::F64), [1, 1], [1, 1], 0_u64) }
}
