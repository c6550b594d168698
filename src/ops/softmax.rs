//! Softmax and log-softmax along rows, with their gradients.

use super::{check, dispatch};
use crate::error::Result;
use crate::operand::Operand;

#[inline(always)]
pub fn softmax(y: Operand, x: Operand) -> Result<()> {
    check::congruent(y, [x])?;
    dispatch!(y, softmax::softmax(y, x))
}

#[inline(always)]
pub fn softmax_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    check::congruent(dx, [y, dy])?;
    dispatch!(dx, softmax::softmax_grad(dx, y, dy))
}

#[inline(always)]
pub fn log_softmax(y: Operand, x: Operand) -> Result<()> {
    check::congruent(y, [x])?;
    dispatch!(y, softmax::log_softmax(y, x))
}

#[inline(always)]
pub fn log_softmax_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    check::congruent(dx, [y, dy])?;
    dispatch!(dx, softmax::log_softmax_grad(dx, y, dy))
}
