//! Operations that give one value for each row or each column.

use super::{check, dispatch};
use crate::error::{Result, require};
use crate::operand::Operand;

/// Checks a reduction of floats of one shape to a float for each row, and returns `y` as a column.
#[inline(always)]
fn per_row<const N: usize>(y: Operand, inputs: [Operand; N]) -> Result<Operand> {
    check::floats([y])?;
    for input in inputs {
        check::alike([y, input])?;
        check::shape(input, inputs[0].rows(), inputs[0].cols())?;
    }
    let y = check::vector(y, inputs[0].rows())?;
    check::apart_or_same(y, inputs)?;
    Ok(y)
}

#[inline(always)]
pub fn row_sum(y: Operand, x: Operand) -> Result<()> {
    let y = per_row(y, [x])?;
    dispatch!(y, reduce::row_sum(y, x))
}

#[inline(always)]
pub fn row_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    let y = per_row(y, [a, b])?;
    dispatch!(y, reduce::row_dot(y, a, b))
}

#[inline(always)]
pub fn row_max(y: Operand, x: Operand) -> Result<()> {
    let y = per_row(y, [x])?;
    dispatch!(y, reduce::row_max(y, x))
}

#[inline(always)]
pub fn row_norm(y: Operand, x: Operand, p: f64) -> Result<()> {
    require!(p > 0.0, Argument, "p is {p}; expected a positive number or infinity");
    let y = per_row(y, [x])?;
    dispatch!(y, reduce::row_norm(y, x, p))
}

/// Σ |x|^p along each row: a norm without its root, for operands on the host.
#[cfg(feature = "mats")]
pub fn row_power_sum(y: Operand, x: Operand, p: f64) -> Result<()> {
    let y = per_row(y, [x])?;
    super::on_host!(y, reduce::row_power_sum(y, x, p))
}

#[inline(always)]
pub fn row_close(
    close: Operand,
    a: Operand,
    b: Operand,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    for (name, tolerance) in [("absolute", absolute), ("relative", relative)] {
        require!(tolerance >= 0.0, Argument, "{name} is {tolerance}; expected at least 0");
    }
    check::floats([a, b])?;
    check::shape(b, a.rows(), a.cols())?;
    let close = check::integers(close, a.rows(), a)?;
    check::apart(close, [a, b])?;
    dispatch!(a, reduce::row_close(close, a, b, absolute, relative))
}

#[inline(always)]
pub fn col_sum(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    check::floats([y, x])?;
    check::shape(y, 1, x.cols())?;
    check::apart(y, [x])?;
    dispatch!(y, columns::col_sum(y, alpha, x, beta))
}

#[inline(always)]
pub fn col_var(y: Operand, x: Operand) -> Result<()> {
    check::floats([y, x])?;
    check::shape(y, 1, x.cols())?;
    check::apart(y, [x])?;
    dispatch!(y, columns::col_var(y, x))
}

#[inline(always)]
pub fn argmax(index: Operand, x: Operand, mask: Option<Operand>) -> Result<()> {
    check::floats([x])?;
    let index = check::integers(index, x.rows(), x)?;
    check::can_number(index, x.cols())?;
    check::apart(index, [x])?;
    if let Some(mask) = mask {
        check::same_place(mask, x)?;
        check::shape(mask, x.rows(), x.cols())?;
        check::apart(index, [mask])?;
    }
    dispatch!(x, argmax::argmax(index, x, mask))
}

/// `matches[i]` is 1 where row `i` of `a` and of `b` have their first maximum in one column, else 0.
#[cfg(feature = "tnet")]
#[inline(always)]
pub fn argmax_match(matches: Operand, a: Operand, b: Operand) -> Result<()> {
    check::floats([a, b])?;
    check::shape(b, a.rows(), a.cols())?;
    let matches = check::integers(matches, a.rows(), a)?;
    check::apart(matches, [a, b])?;
    dispatch!(a, argmax::argmax_match(matches, a, b))
}
