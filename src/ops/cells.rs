//! Operations on single cells that coordinates name. Without `rows`, the k-th cell is in row k.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::Transpose;

/// There is a pair of coordinates for each of a column of values, within a matrix of this shape.
fn within(
    values: Operand,
    (height, width): (usize, usize),
    rows: Option<Operand>,
    cols: Operand,
) -> Result<()> {
    check::shape(values, values.rows(), 1)?;
    [(rows, height), (Some(cols), width)].into_iter().try_for_each(|(indices, limit)| {
        let Some(indices) = indices else { return Ok(()) };
        check::integer_matrix(indices, values.rows(), 1, values)?;
        check::in_range(indices, limit)
    })
}

/// Overwrites a column with the named cells of `x` or of its transpose.
pub fn look_up(
    y: Output,
    x: Operand,
    transpose: Transpose,
    rows: Option<Operand>,
    cols: Operand,
) -> Result<()> {
    check::floats([*y, x])?;
    check::all_apart(&[Some(y)], &[Some(x), rows, Some(cols)])?;
    within(*y, transpose.apply(x.rows(), x.cols()), rows, cols)?;
    dispatch!(y, cells::look_up(y, x, transpose, rows, cols))
}

/// Adds `alpha · values` to the named cells, in order.
pub fn add(y: Output, alpha: f64, values: Operand, [rows, cols]: [Operand; 2]) -> Result<()> {
    check::floats([*y, values])?;
    check::apart(*y, [values, rows, cols])?;
    within(values, (y.rows(), y.cols()), Some(rows), cols)?;
    dispatch!(y, cells::add(y, alpha, values, [rows, cols]))
}

/// Adds `value` to one cell of each row, or to none where the column is negative.
pub fn add_in_each_row(y: Output, value: f64, cols: Operand) -> Result<()> {
    check::floats([*y])?;
    check::integer_matrix(cols, y.rows(), 1, *y)?;
    check::apart(*y, [cols])?;
    check::in_range_or_none(cols, y.cols())?;
    dispatch!(y, cells::add_in_each_row(y, value, cols))
}

/// Takes the logarithm of each row's labelled probability, at least `floor`, and subtracts 1 from it.
pub fn cross_entropy_step(y: Output, log_probs: Output, labels: Operand, floor: f64) -> Result<()> {
    check::floats([*y, *log_probs])?;
    check::shape(*log_probs, y.rows(), 1)?;
    check::integer_matrix(labels, y.rows(), 1, *y)?;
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
    check::floats([*totals, *dx, x, weights])?;
    check::shape(*totals, 1, 2)?;
    check::all_apart(&[Some(totals), Some(dx)], &[x, weights, rows, cols].map(Some))?;
    within(weights, (x.rows().min(dx.rows()), x.cols().min(dx.cols())), Some(rows), cols)?;
    dispatch!(dx, cells::log_likelihood(totals, dx, x, weights, [rows, cols]))
}
