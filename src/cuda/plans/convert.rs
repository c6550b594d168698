//! Copies between float and double, and counting: `kernels/convert.cuh`.

use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Transpose;
use crate::cuda::driver::Floats;

pub fn convert(y: Operand, x: Operand, transpose: Transpose) -> Result<()> {
    untyped!("convert" [y, x] (Floats(y), Floats(x), transpose))
}

pub fn ramp(y: Operand, keep: i32, start: i32, step: i32) -> Result<()> {
    untyped!("ramp"[y](y, [keep, start, step].map(i64::from)))
}
