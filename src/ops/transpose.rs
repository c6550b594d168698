//! The transposed copy.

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
