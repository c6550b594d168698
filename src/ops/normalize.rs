//! Scaling each row to a given root mean square, and the gradient of that.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

/// `log_rms` is a column for the logarithm of what each row had before.
pub fn normalize(y: Output, log_rms: Option<Output>, x: Operand, target: f64) -> Result<()> {
    log_rms.map_or(Ok(()), |column| per_row(*column, x))?;
    check::same_shape(*y, [x])?;
    check::all_apart(&[log_rms], &[Some(x)])?;
    dispatch!(y, normalize::normalize(y, log_rms, x, target))
}

/// Adds to `dx`, unless that is `dy`, which it then overwrites.
pub fn normalize_grad(
    dx: Output,
    x: Operand,
    dy: Operand,
    d_log_rms: Option<Operand>,
    target: f64,
) -> Result<()> {
    d_log_rms.map_or(Ok(()), |column| per_row(column, x))?;
    check::same_shape(*dx, [x, dy])?;
    check::all_apart(&[Some(dx)], &[d_log_rms])?;
    dispatch!(dx, normalize::normalize_grad(dx, [x, dy], d_log_rms, target))
}

fn per_row(column: Operand, x: Operand) -> Result<()> {
    check::alike([x, column])?;
    check::shape(column, x.rows(), 1)
}
