//! Operations on single cells that coordinates name. Without `rows`, the k-th cell is in row k.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::Transpose;

/// Each coordinate lies in a matrix of this shape.
fn within((height, width): (usize, usize), rows: Option<Operand>, cols: Operand) -> Result<()> {
    rows.map_or(Ok(()), |rows| check::in_range(rows, height))?;
    check::in_range(cols, width)
}

/// Overwrites a column with the named cells of `x` or of its transpose.
pub fn look_up(
    y: Output,
    x: Operand,
    transpose: Transpose,
    rows: Option<Operand>,
    cols: Operand,
) -> Result<()> {
    check::all_apart(&[Some(y)], &[Some(x), rows, Some(cols)])?;
    within(transpose.apply(x.rows(), x.cols()), rows, cols)?;
    dispatch!(untyped y, cells::look_up(y, x, transpose, rows, cols))
}

/// Adds `alpha · values` to the named cells, in order.
pub fn add(y: Output, alpha: f64, values: Operand, [rows, cols]: [Operand; 2]) -> Result<()> {
    check::apart(*y, [values, rows, cols])?;
    within((y.rows(), y.cols()), Some(rows), cols)?;
    dispatch!(untyped y, cells::add(y, alpha, values, [rows, cols]))
}

/// Adds `value` to one cell of each row, or to none where the column is negative.
pub fn add_in_each_row(y: Output, value: f64, cols: Operand) -> Result<()> {
    check::apart(*y, [cols])?;
    check::in_range_or_none(cols, y.cols())?;
    dispatch!(untyped y, cells::add_in_each_row(y, value, cols))
}

/// Takes the logarithm of each row's labelled probability, at least `floor`, and subtracts 1 from it.
pub fn cross_entropy_step(y: Output, log_probs: Output, labels: Operand, floor: f64) -> Result<()> {
    check::all_apart(&[Some(y), Some(log_probs)], &[Some(labels)])?;
    check::in_range(labels, y.cols())?;
    dispatch!(untyped y, cells::cross_entropy_step(y, log_probs, labels, floor))
}

/// Overwrites `totals` with Σ weight · ln x and Σ weight over the named cells, and adds the gradient
/// of the first to `dx`.
pub fn log_likelihood(
    totals: Output,
    dx: Output,
    x: Operand,
    weights: Operand,
    [rows, cols]: [Operand; 2],
) -> Result<()> {
    check::all_apart(&[Some(totals), Some(dx)], &[x, weights, rows, cols].map(Some))?;
    within((x.rows().min(dx.rows()), x.cols().min(dx.cols())), Some(rows), cols)?;
    dispatch!(untyped dx, cells::log_likelihood(totals, dx, x, weights, [rows, cols]))
}
