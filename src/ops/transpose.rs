//! Transposed copies and sums.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

pub fn transpose(y: Output, x: Operand) -> Result<()> {
    check::alike([*y, x])?;
    check::shape(*y, x.cols(), x.rows())?;
    check::apart(*y, [x])?;
    let (y, x) = (y.as_floats(), x.as_floats());
    dispatch!(y, transpose::transpose(y, x))
}

/// `y = alpha · xᵀ · factor + beta · y`, cell by cell. The factor broadcasts.
pub fn add_transposed(
    y: Output,
    alpha: f64,
    x: Operand,
    factor: Option<Operand>,
    beta: f64,
) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, y.cols(), y.rows())?;
    check::all_apart(&[Some(y)], &[Some(x), factor])?;
    if let Some(factor) = factor {
        check::alike([*y, factor])?;
        check::broadcasts(factor, y.rows(), y.cols())?;
    }
    dispatch!(y, transpose::add_transposed(y, alpha, x, factor, beta))
}
