//! Operations that copy the rows or columns that an index vector names.

use super::{check, dispatch};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};

#[inline(always)]
pub fn gather_rows(y: Output, x: Operand, indices: Operand) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, x.rows(), y.cols())?;
    let indices = check::integers(indices, y.rows(), *y)?;
    check::apart(*y, [x, indices])?;
    check::in_range(indices, x.rows())?;
    dispatch!(y, gather::gather_rows(y, x, indices))
}

pub fn gather_cols(y: Output, x: Operand, indices: Operand, missing: f64) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, y.rows(), x.cols())?;
    let indices = check::integers(indices, y.cols(), *y)?;
    check::apart(*y, [x, indices])?;
    dispatch!(y, gather::gather_cols(y, x, indices, missing))
}

pub fn splice(y: Output, x: Operand, offsets: Operand) -> Result<()> {
    check::floats([*y, x])?;
    if y.is_empty() {
        return Ok(());
    }
    let (name, rows, cols) = (x.name(), x.rows(), x.cols());
    require!(
        !x.is_empty(),
        Shape,
        "{name} is {rows} x {cols}; expected at least 1 x 1 to copy from"
    );
    let offsets = check::integers(offsets, y.cols().div_ceil(cols), *y)?;
    check::apart(*y, [x, offsets])?;
    dispatch!(y, gather::splice(y, x, offsets))
}
