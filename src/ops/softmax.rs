//! Softmax and log-softmax along rows, with their gradients.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

#[inline(always)]
pub fn softmax(y: Output, x: Operand) -> Result<()> {
    check::same_shape(*y, [x])?;
    dispatch!(y, softmax::softmax(y, x))
}

#[inline(always)]
pub fn softmax_grad(dx: Output, y: Operand, dy: Operand) -> Result<()> {
    check::same_shape(*dx, [y, dy])?;
    dispatch!(dx, softmax::softmax_grad(dx, y, dy))
}

#[inline(always)]
pub fn log_softmax(y: Output, x: Operand) -> Result<()> {
    check::same_shape(*y, [x])?;
    dispatch!(y, softmax::log_softmax(y, x))
}

#[inline(always)]
pub fn log_softmax_grad(dx: Output, y: Operand, dy: Operand) -> Result<()> {
    check::same_shape(*dx, [y, dy])?;
    dispatch!(dx, softmax::log_softmax_grad(dx, y, dy))
}
