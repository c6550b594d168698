//! Neural-network layers, on the host: the checks on their operands.

mod conv;
mod dropout;
mod lrn;
mod pool;
mod rnn;

pub use conv::{conv, conv_grad_data, conv_grad_filter};
pub use dropout::{dropout, dropout_grad};
pub use lrn::{lrn, lrn_grad};
pub use pool::{pool, pool_grad};
pub use rnn::{rnn, rnn as ragged_rnn, rnn_grad, rnn_grad as ragged_rnn_grad};

use super::check;
use crate::base::error::Result;
use crate::base::operand::Operand;

/// Floats of one type and place, each with the rows and columns beside it.
fn tensors(operands: &[(Operand, usize, usize)]) -> Result<()> {
    let (lead, ..) = operands[0];
    operands.iter().try_for_each(|&(operand, ..)| check::floats([lead, operand]))?;
    operands.iter().try_for_each(|&(operand, rows, cols)| check::shape(operand, rows, cols))
}
