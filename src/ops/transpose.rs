//! The transposed copy.

use super::{check, dispatch};
use crate::error::Result;
use crate::operand::Operand;

pub fn transpose(y: Operand, x: Operand) -> Result<()> {
    check::alike([y, x])?;
    check::shape(y, x.cols(), x.rows())?;
    check::apart(y, [x])?;
    let (y, x) = (y.as_floats(), x.as_floats());
    dispatch!(y, transpose::transpose(y, x))
}
