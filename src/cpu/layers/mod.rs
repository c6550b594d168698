//! The kernels of the neural-network layers.

mod conv;
mod dropout;
mod lrn;
mod pool;
mod rnn;
mod workspace;

pub use conv::{conv, conv_grad_data, conv_grad_filter};
pub use dropout::dropout;
pub use lrn::{lrn, lrn_grad};
pub use pool::{MAX_RANKED_CELLS, pool, pool_grad};
pub use rnn::{rnn, rnn_grad};
