//! The kernels of the neural-network layers.

mod conv;
mod dropout;
mod lrn;
mod pool;
mod rnn;

pub use conv::{conv, conv_grad_data, conv_grad_filter};
pub use dropout::dropout;
pub use lrn::{lrn, lrn_grad};
pub use pool::{MAX_RANKED_CELLS, pool, pool_grad};
pub use rnn::{rnn, rnn_grad};

use crate::base::element::Element;
use crate::base::settings::shape::Shape;
use crate::cpu::grid::{Access, Grid};

/// One sample of a tensor, as channels × positions.
#[inline(always)]
fn planes<T: Element, A: Access>(tensor: Grid<T, A>, sample: usize, shape: Shape) -> Grid<T, A> {
    tensor.row(sample).as_grid(shape.channels(), shape.plane())
}
