//! Neural-network layers, on the host: their settings, and the checks on settings and operands.

pub mod conv;
pub mod dropout;
pub mod lrn;
pub mod pool;
pub mod rnn;
pub mod shape;

pub use conv::{conv, conv_grad_data, conv_grad_filter};
pub use dropout::{dropout, dropout_grad};
pub use lrn::{lrn, lrn_grad};
pub use pool::{pool, pool_grad};
pub use rnn::{rnn, rnn_grad};

use super::check;
use crate::error::{Result, require};
use crate::operand::Operand;

/// Floats of one type and place, each with the rows and columns beside it.
fn tensors(operands: &[(Operand, usize, usize)]) -> Result<()> {
    let (lead, ..) = operands[0];
    operands.iter().try_for_each(|&(operand, ..)| check::floats([lead, operand]))?;
    operands.iter().try_for_each(|&(operand, rows, cols)| check::shape(operand, rows, cols))
}

fn positive(name: &str, value: usize) -> Result<()> {
    require!(value > 0, Argument, "{name} is 0; expected at least 1");
    Ok(())
}

/// The product, unless that many doubles could not be addressed.
fn addressable(factors: &[usize]) -> Option<usize> {
    let cells = factors.iter().try_fold(1_usize, |product, &factor| product.checked_mul(factor));
    cells.filter(|&cells| cells <= isize::MAX as usize / size_of::<f64>())
}
