//! Softmax and log-softmax along rows, with their gradients, and the cross-entropy loss.

use super::{check, dispatch};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};
use crate::base::settings::IGNORE_LABEL;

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

pub fn cross_entropy(loss: Output, dx: Option<Output>, x: Operand, labels: Operand) -> Result<()> {
    check::floats([*loss, x])?;
    let (loss, labels) = (check::vector(loss, x.rows())?, check::integers(labels, x.rows(), x)?);
    if let Some(dx) = dx {
        check::alike([x, *dx])?;
        check::shape(*dx, x.rows(), x.cols())?;
        check::apart_or_same(*dx, [x])?;
        check::apart(*dx, [*loss, labels])?;
    }
    check::apart(*loss, [x, labels])?;
    require!(x.cols() > 0 || x.rows() == 0, Shape, "x has no columns; expected one for each class");
    check::in_range_or(labels, x.cols(), Some(IGNORE_LABEL.into()))?;
    dispatch!(x, softmax::cross_entropy(loss, dx, x, labels))
}
