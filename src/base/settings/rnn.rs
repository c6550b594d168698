//! The settings of a recurrent network, and the sizes that follow from them.

use super::dropout::Mask;
use super::{addressable, positive};
use crate::base::error::{Result, error, require};

/// The recurrence, with PyTorch's equations and order of gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RnnCell {
    /// One gate, with a ReLU.
    Relu,
    /// One gate, with a tanh.
    Tanh,
    /// The input, forget, cell and output gates, and a cell state.
    Lstm,
    /// The reset, update and new gates.
    Gru,
}

impl RnnCell {
    pub(crate) fn gates(self) -> usize {
        match self {
            Self::Relu | Self::Tanh => 1,
            Self::Lstm => 4,
            Self::Gru => 3,
        }
    }

    /// Whether each step leaves a second vector for the gradient, beside its hidden state.
    pub(crate) fn has_memo(self) -> bool {
        matches!(self, Self::Lstm | Self::Gru)
    }
}

/// The settings of [`rnn`](crate::layers::rnn()).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rnn {
    /// The kind of cell in every layer.
    pub cell: RnnCell,
    /// The length of the longest sequence.
    pub steps: usize,
    /// The number of sequences.
    pub batch: usize,
    /// The columns of the input.
    pub input_size: usize,
    /// The units of each layer, in each direction.
    pub hidden_size: usize,
    /// The number of stacked layers.
    pub layers: usize,
    /// Whether each layer also runs from the last step to the first.
    pub bidirectional: bool,
    /// Whether the first layer has no input matrix, and adds its input to every gate as it is.
    pub skip_input: bool,
    /// The chance of dropping each cell that passes from one layer to the next. 0 for inference.
    pub dropout: f64,
    /// As [`Dropout::seed`](crate::layers::Dropout::seed).
    pub seed: u64,
    /// As [`Dropout::offset`](crate::layers::Dropout::offset).
    pub offset: u64,
}

/// The extents of an RNN's operands that follow from its settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RnnSizes {
    /// The columns of the output: `directions · hidden_size`.
    pub output_cols: usize,
    /// The rows of a state: `layers · directions · batch`.
    pub state_rows: usize,
    /// The length of the row of weights.
    pub weights: usize,
    /// The length of the row that carries the forward pass to the gradient.
    pub reserve: usize,
}

impl Rnn {
    /// One layer in one direction, with an input matrix and no dropout.
    pub fn new(
        cell: RnnCell,
        steps: usize,
        batch: usize,
        input_size: usize,
        hidden_size: usize,
    ) -> Self {
        let (layers, bidirectional, skip_input, dropout, seed, offset) =
            (1, false, false, 0.0, 0, 0);
        Self {
            cell,
            steps,
            batch,
            input_size,
            hidden_size,
            layers,
            bidirectional,
            skip_input,
            dropout,
            seed,
            offset,
        }
    }

    /// Checks the settings, and returns the extents of the output and of the other operands.
    pub fn sizes(&self) -> Result<RnnSizes> {
        let Self { steps, batch, input_size, hidden_size, layers, .. } = *self;
        positive("input_size", input_size)?;
        positive("hidden_size", hidden_size)?;
        positive("layers", layers)?;
        self.mask()?;
        require!(
            !self.skip_input || input_size == hidden_size,
            Argument,
            "input_size is {input_size}; expected hidden_size, {hidden_size}, with skip_input"
        );
        // Below these two bounds, nothing that is derived from the settings can overflow.
        let (directions, gates) = (self.directions(), self.cell.gates());
        let widest = input_size.max(hidden_size.saturating_mul(directions + 1)).saturating_mul(2);
        addressable(&[layers, directions, gates, hidden_size, widest.saturating_add(2)])
            .and(addressable(&[layers, gates + 2, widest, steps.saturating_add(2), batch]))
            .ok_or_else(|| {
                error!(
                    Argument,
                    "{layers} layers of {hidden_size} units on {steps} x {batch} x {input_size} \
                     inputs overflow; expected sizes that fit in memory"
                )
            })?;
        Ok(RnnSizes {
            output_cols: self.width(),
            state_rows: layers * directions * batch,
            weights: self.weights_before(layers),
            reserve: layers * self.record_cells(),
        })
    }

    pub(crate) fn mask(&self) -> Result<Mask> {
        Mask::new("dropout", self.dropout, self.seed, self.offset)
    }

    pub(crate) fn directions(&self) -> usize {
        1 + usize::from(self.bidirectional)
    }

    /// The rows of a sequence.
    pub(crate) fn rows(&self) -> usize {
        self.steps * self.batch
    }

    /// The columns of a layer's output.
    pub(crate) fn width(&self) -> usize {
        self.directions() * self.hidden_size
    }

    /// The columns of all the gates of one direction.
    pub(crate) fn gate_cols(&self) -> usize {
        self.cell.gates() * self.hidden_size
    }

    /// The columns of a layer's input matrix, which is 0 if it has none.
    pub(crate) fn fan_in(&self, layer: usize) -> usize {
        match layer {
            0 if self.skip_input => 0,
            0 => self.input_size,
            _ => self.width(),
        }
    }

    /// The weights of one direction of a layer: two matrices and two biases.
    pub(crate) fn direction_weights(&self, layer: usize) -> usize {
        self.gate_cols() * (self.fan_in(layer) + self.hidden_size + 2)
    }

    pub(crate) fn weights_before(&self, layer: usize) -> usize {
        let (first, later) = (layer.min(1), layer.saturating_sub(1));
        self.directions() * (first * self.direction_weights(0) + later * self.direction_weights(1))
    }

    /// One layer's part of the reserve: its gates, and its states with a step to spare at each end.
    pub(crate) fn record_cells(&self) -> usize {
        let states = 1 + usize::from(self.cell.has_memo());
        (self.cell.gates() * self.steps + states * (self.steps + 2)) * self.batch * self.width()
    }
}

/// The settings of one call, with the steps of each sequence if they differ.
#[derive(Clone, Copy)]
pub struct Batch<'a> {
    pub net: Rnn,
    pub lengths: Option<&'a [usize]>,
}

impl Batch<'_> {
    pub fn sizes(&self) -> Result<RnnSizes> {
        let (Rnn { steps, batch, .. }, Some(lengths)) = (self.net, self.lengths) else {
            return self.net.sizes();
        };
        let count = lengths.len();
        require!(count == batch, Shape, "lengths has {count} values; expected the batch's {batch}");
        for (at, &length) in lengths.iter().enumerate() {
            require!(
                length <= steps,
                Argument,
                "lengths[{at}] is {length}; expected at most {steps}"
            );
        }
        self.net.sizes()
    }

    /// Whether a step lies before the end of a sequence.
    pub fn has_step(&self, time: usize, sequence: usize) -> bool {
        self.lengths.is_none_or(|lengths| time < lengths[sequence])
    }
}
