//! Recurrent networks.

use std::mem::offset_of;

use super::{OutPointer, flag, read_settings};
use crate::base::error::Result;
use crate::base::settings::rnn::{Batch, Rnn, RnnCell, RnnSizes};
use crate::capi::native::functions;
use crate::capi::native::types::{FromC, pointee, rk_matrix, unknown};
use crate::ops::layers as ops;

/// `cell`: one gate, with a ReLU.
pub const RK_RNN_RELU: u32 = 1;
/// `cell`: one gate, with a tanh.
pub const RK_RNN_TANH: u32 = 2;
/// `cell`: the input, forget, cell and output gates, and a cell state.
pub const RK_RNN_LSTM: u32 = 3;
/// `cell`: the reset, update and new gates.
pub const RK_RNN_GRU: u32 = 4;

/// The settings of `rk_rnn`.
#[repr(C)]
pub struct rk_rnn_settings {
    /// sizeof(rk_rnn_settings)
    pub size: usize,
    /// `RK_RNN_RELU`, `RK_RNN_TANH`, `RK_RNN_LSTM` or `RK_RNN_GRU`.
    pub cell: u32,
    /// 1 if each layer also runs from the last step to the first, else 0.
    pub bidirectional: u32,
    /// 1 if the first layer has no input matrix and adds x to every gate as it is, else 0.
    pub skip_input: u32,
    /// The length of the longest sequence.
    pub steps: usize,
    /// The number of sequences.
    pub batch: usize,
    pub input_size: usize,
    /// The units of each layer, in each direction.
    pub hidden_size: usize,
    pub layers: usize,
    /// The chance of dropping each cell that passes from one layer to the next. 0 for inference.
    pub dropout: f64,
    /// As in `rk_dropout_settings`.
    pub seed: u64,
    /// As in `rk_dropout_settings`.
    pub offset: u64,
    /// The steps of each of the `batch` sequences, from 0 to `steps`, or null if all have `steps`. Past a
    /// sequence's end, x and dy are ignored, and y and dx are 0. Its final state is that of its own last
    /// step, where its reverse direction starts.
    pub lengths: *const usize,
}

/// The extents of an RNN's operands that follow from its settings.
#[repr(C)]
pub struct rk_rnn_sizes {
    /// The columns of y: directions * hidden_size.
    pub output_cols: usize,
    /// The rows of a state: layers * directions * batch.
    pub state_rows: usize,
    /// The length of the row of weights.
    pub weights: usize,
    /// The length of the row that carries the forward pass to the gradient.
    pub reserve: usize,
}

impl From<RnnSizes> for rk_rnn_sizes {
    fn from(RnnSizes { output_cols, state_rows, weights, reserve }: RnnSizes) -> Self {
        Self { output_cols, state_rows, weights, reserve }
    }
}

impl FromC<*const rk_rnn_settings> for Batch<'_> {
    unsafe fn from_c(settings: *const rk_rnn_settings, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let given = unsafe { read_settings(settings, name, offset_of!(rk_rnn_settings, lengths)) }?;
        let cell = match given.cell {
            RK_RNN_RELU => RnnCell::Relu,
            RK_RNN_TANH => RnnCell::Tanh,
            RK_RNN_LSTM => RnnCell::Lstm,
            RK_RNN_GRU => RnnCell::Gru,
            other => {
                let cells = "RK_RNN_RELU, RK_RNN_TANH, RK_RNN_LSTM or RK_RNN_GRU";
                return Err(unknown("cell", "", other, cells));
            }
        };
        let net = Rnn {
            layers: given.layers,
            bidirectional: flag("bidirectional", given.bidirectional)?,
            skip_input: flag("skip_input", given.skip_input)?,
            dropout: given.dropout,
            seed: given.seed,
            offset: given.offset,
            ..Rnn::new(cell, given.steps, given.batch, given.input_size, given.hidden_size)
        };
        // This bounds the batch.
        net.sizes()?;
        if given.lengths.is_null() {
            return Ok(Self { net, lengths: None });
        }
        pointee(given.lengths, "lengths")?;
        // SAFETY: the caller's promise. `ops` refuses an output that overlaps them.
        let lengths = unsafe { std::slice::from_raw_parts(given.lengths, net.batch) };
        Ok(Self { net, lengths: Some(lengths) })
    }
}

fn shape(sizes: OutPointer<rk_rnn_sizes>, settings: Batch) -> Result<()> {
    sizes.write(settings.sizes())
}

functions! {
    /// Checks the settings and overwrites `sizes` with the extents of y and of the other operands.
    fn rk_rnn_shape(sizes: *mut rk_rnn_sizes, settings: *const rk_rnn_settings) => shape;

    /// Runs the network over x, with the equations of PyTorch's RNN, LSTM and GRU, and overwrites y
    /// with the last layer's hidden states. Row step * batch + sequence of x has `input_size` columns,
    /// and that of y has the forward direction's units and then the reverse direction's.
    ///
    /// `weights` is one row. For each layer and each direction in it, it has the input matrix, the
    /// recurrent matrix, the input bias and the recurrent bias, as PyTorch's parameters() lists them.
    ///
    /// The initial states hx and cx are zeros if left out. The final states hy and cy are overwritten
    /// if given. Each is `state_rows` x `hidden_size`, by layer, direction and sequence. Only an LSTM
    /// takes cx and cy. `reserve`, one row, is overwritten for `rk_rnn_grad`; leave it out in inference.
    fn rk_rnn(
        y: rk_matrix,
        hy: rk_matrix,
        cy: rk_matrix,
        reserve: rk_matrix,
        x: rk_matrix,
        hx: rk_matrix,
        cx: rk_matrix,
        weights: rk_matrix,
        settings: *const rk_rnn_settings,
    ) => ops::rnn;

    /// Overwrites those of dx, dhx, dcx and d_weights that are given with the gradients of `rk_rnn`.
    /// x, `weights`, `reserve` and the settings are those of the forward call. dhy and dcy are zeros
    /// if left out. Each gradient has the shape of what it is for.
    fn rk_rnn_grad(
        dx: rk_matrix,
        dhx: rk_matrix,
        dcx: rk_matrix,
        d_weights: rk_matrix,
        x: rk_matrix,
        weights: rk_matrix,
        reserve: rk_matrix,
        dy: rk_matrix,
        dhy: rk_matrix,
        dcy: rk_matrix,
        settings: *const rk_rnn_settings,
    ) => ops::rnn_grad;
}
