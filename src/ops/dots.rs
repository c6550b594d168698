//! Sums that are scaled and added to their output: `y = alpha · Σ + beta · y`.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

/// The diagonal of `aᵀ · b`, into a row.
pub fn add_col_dots(y: Output, alpha: f64, a: Operand, b: Operand, beta: f64) -> Result<()> {
    check::all_shaped([a, b], a.rows(), a.cols())?;
    check::floats([*y, a])?;
    check::shape(*y, 1, a.cols())?;
    check::apart(*y, [a, b])?;
    dispatch!(y, columns::col_dot(y, alpha, a, b, beta))
}

/// The diagonal of `a · b`, into a column.
pub fn add_product_diagonal(
    y: Output,
    alpha: f64,
    a: Operand,
    b: Operand,
    beta: f64,
) -> Result<()> {
    check::floats([*y, a, b])?;
    check::shape(b, a.cols(), a.rows())?;
    check::shape(*y, a.rows(), 1)?;
    check::apart(*y, [a, b])?;
    dispatch!(y, dots::add_product_diagonal(y, alpha, a, b, beta))
}

/// Adds the trace of `a · bᵀ` to one cell.
pub fn add_whole_dot(y: Output, a: Operand, b: Operand) -> Result<()> {
    check::all_shaped([a, b], a.rows(), a.cols())?;
    check::floats([*y, a])?;
    check::shape(*y, 1, 1)?;
    check::apart(*y, [a, b])?;
    dispatch!(y, dots::add_whole_dot(y, a, b))
}

/// Overwrites one cell with the trace of `a · b`.
pub fn product_trace(y: Output, a: Operand, b: Operand) -> Result<()> {
    check::floats([*y, a, b])?;
    check::shape(b, a.cols(), a.rows())?;
    check::shape(*y, 1, 1)?;
    check::apart(*y, [a, b])?;
    dispatch!(y, dots::product_trace(y, a, b))
}
