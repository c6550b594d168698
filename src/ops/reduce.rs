//! Operations that give one value for each row or each column.

use super::{check, dispatch};
use crate::element::DType;
use crate::error::{Result, require};
use crate::operand::Operand;

#[inline(always)]
pub fn col_sum(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    check::floats([y, x])?;
    check::shape(y, 1, x.cols())?;
    check::apart(y, [x])?;
    dispatch!(y, columns::col_sum(y, alpha, x, beta))
}

#[inline(always)]
pub fn argmax(index: Operand, x: Operand) -> Result<()> {
    check::floats([x])?;
    let index = check::integers(index, x.rows(), x)?;
    let (name, cols) = (index.name(), x.cols());
    require!(
        index.dtype() == DType::I64 || cols <= 1 << 31,
        Type,
        "{name} holds i32; expected i64, which can number {cols} columns"
    );
    check::apart(index, [x])?;
    dispatch!(x, argmax::argmax(index, x))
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
