//! A bias for each channel: `kernels/bias.cuh`.

use super::BLOCK;
use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::Floats;

pub fn add(y: Operand, x: Operand, bias: Operand, plane: usize) -> Result<()> {
    untyped!("add_bias" [y, x, bias] ([y, x, bias].map(Floats), plane))
}

pub fn sum(y: Operand, x: Operand, plane: usize) -> Result<()> {
    untyped!("channel_sum" [y, x] ([y, x].map(Floats), plane) for y.cols * BLOCK)
}
