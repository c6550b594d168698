//! Operations that give one value for each row or each column.

use super::{check, dispatch};
use crate::base::error::{Result, require, shown};
use crate::base::operand::{Operand, Output};

/// Checks a reduction of floats of one shape to a float for each row, and returns `y` as a column.
#[inline(always)]
fn per_row<'a, const N: usize>(y: Output<'a>, inputs: [Operand; N]) -> Result<Output<'a>> {
    check::floats([*y])?;
    for input in inputs {
        check::alike([*y, input])?;
        check::shape(input, inputs[0].rows(), inputs[0].cols())?;
    }
    let y = check::vector(y, inputs[0].rows())?;
    check::apart_or_same(*y, inputs)?;
    Ok(y)
}

#[inline(always)]
pub fn row_sum(y: Output, x: Operand) -> Result<()> {
    add_row_sums(y, 1.0, x, 0.0)
}

/// `y = alpha · Σ x + beta · y`
#[inline(always)]
pub fn add_row_sums(y: Output, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    let y = per_row(y, [x])?;
    dispatch!(y, reduce::add_row_sums(y, alpha, x, beta))
}

#[inline(always)]
pub fn row_dot(y: Output, a: Operand, b: Operand) -> Result<()> {
    add_row_dots(y, 1.0, a, b, 0.0)
}

/// `y = alpha · Σ a · b + beta · y`
#[inline(always)]
pub fn add_row_dots(y: Output, alpha: f64, a: Operand, b: Operand, beta: f64) -> Result<()> {
    let y = per_row(y, [a, b])?;
    dispatch!(y, reduce::add_row_dots(y, alpha, a, b, beta))
}

#[inline(always)]
pub fn row_max(y: Output, x: Operand) -> Result<()> {
    row_extremes(y, x, 1.0)
}

/// The greatest of `sign · x` in each row, times `sign`.
#[inline(always)]
pub fn row_extremes(y: Output, x: Operand, sign: f64) -> Result<()> {
    let y = per_row(y, [x])?;
    dispatch!(y, reduce::row_extremes(y, x, sign))
}

/// As [`row_extremes`], of all of `x`, into one cell.
pub fn extreme(y: Output, x: Operand, sign: f64) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(*y, 1, 1)?;
    check::apart(*y, [x])?;
    dispatch!(y, reduce::extreme(y, x, sign))
}

#[inline(always)]
pub fn row_norm(y: Output, x: Operand, p: f64) -> Result<()> {
    let y = per_row(y, [x])?;
    require!(
        !p.is_nan() && p > 0.0,
        Argument,
        "p is {}; expected a positive number, or infinity",
        shown(p)
    );
    dispatch!(y, norm::row_norm(y, x, p))
}

/// Σ |x|^p along each row: a norm without its root, for operands on the host.
pub fn row_power_sum(y: Output, x: Operand, p: f64) -> Result<()> {
    let y = per_row(y, [x])?;
    super::on_host!(y, norm::row_power_sum(y, x, p))
}

#[inline(always)]
pub fn row_close(
    close: Output,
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
    check::apart(*close, [a, b])?;
    dispatch!(a, reduce::row_close(close, a, b, absolute, relative))
}

#[inline(always)]
pub fn col_sum(y: Output, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(*y, 1, x.cols())?;
    check::apart(*y, [x])?;
    dispatch!(y, columns::col_sum(y, alpha, x, beta))
}

#[inline(always)]
pub fn col_var(y: Output, x: Operand) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(*y, 1, x.cols())?;
    check::apart(*y, [x])?;
    dispatch!(y, columns::col_var(y, x))
}

#[inline(always)]
pub fn argmax(index: Output, x: Operand, mask: Option<Operand>) -> Result<()> {
    check::floats([x])?;
    let index = check::integers(index, x.rows(), x)?;
    check::can_number(*index, x.cols())?;
    check::apart(*index, [x])?;
    if let Some(mask) = mask {
        check::same_place(mask, x)?;
        check::shape(mask, x.rows(), x.cols())?;
        check::apart(*index, [mask])?;
    }
    dispatch!(x, argmax::argmax(index, x, mask))
}

/// [`argmax`] that passes over cells up to `floor`, and can give the maxima too.
pub fn argmax_above(index: Output, maxima: Option<Output>, x: Operand, floor: f64) -> Result<()> {
    let maxima = maxima.map(|maxima| per_row(maxima, [x])).transpose()?;
    check::all_apart(&[Some(index), maxima], &[Some(x)])?;
    argmax(index, x, None)?;
    dispatch!(untyped x, cells::keep_maxima_above(check::vector(index, x.rows())?, maxima, x, floor))
}

/// `matches[i]` is 1 where row `i` of `a` and of `b` have their first maximum in one column, else 0.
#[inline(always)]
pub fn argmax_match(matches: Output, a: Operand, b: Operand) -> Result<()> {
    check::floats([a, b])?;
    check::shape(b, a.rows(), a.cols())?;
    let matches = check::integers(matches, a.rows(), a)?;
    check::apart(*matches, [a, b])?;
    dispatch!(a, argmax::argmax_match(matches, a, b))
}
