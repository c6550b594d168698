//! Dropout, with a mask that is a function of the settings alone.

use super::tensors;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::dropout::Dropout;
use crate::ops::{check, on_host};

pub fn dropout(y: Output, x: Operand, settings: Dropout) -> Result<()> {
    let mask = settings.mask()?;
    tensors(&[*y, x].map(|tensor| (tensor, x.rows(), settings.input.cols())))?;
    check::apart_or_same(*y, [x])?;
    check::on_host(y)?;
    on_host!(y, layers::dropout(y, x, mask, 0_u64))
}

// Dropout is linear and diagonal, so it is its own gradient.
pub use dropout as dropout_grad;
