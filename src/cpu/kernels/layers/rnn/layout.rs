//! Where things lie in the row of weights, which is a stored format, and in the reserve, which is not.

use std::ops::Range;

use super::cells::Step;
use crate::base::settings::rnn::Rnn;
use crate::cpu::grid::{Access, Grid, Row};
use crate::cpu::simd::Real;

/// The weights of one direction of one layer, or their gradients, in PyTorch's order.
pub struct Weights<'a, T, A> {
    /// It has no columns in a first layer that skips its input.
    pub input: Grid<'a, T, A>,
    pub recurrent: Grid<'a, T, A>,
    /// For the input's terms, then for the recurrent ones.
    pub biases: [Grid<'a, T, A>; 2],
}

impl<'a, T: Real, A: Access> Weights<'a, T, A> {
    pub fn of(all: Grid<'a, T, A>, net: &Rnn, layer: usize, direction: usize) -> Self {
        let start = net.weights_before(layer) + direction * net.direction_weights(layer);
        let mut rest = all.row(0).slice(start..all.cols());
        Self {
            input: rest.take(net.gate_cols(), net.fan_in(layer)),
            recurrent: rest.take(net.gate_cols(), net.hidden_size),
            biases: [(); 2].map(|()| rest.take(1, net.gate_cols())),
        }
    }
}

/// What the forward pass leaves of one layer.
///
/// Its states have a slot of `batch` rows for each step, between two more: the first for the initial
/// state of the forward direction, and the last for that of the reverse direction.
#[derive(Clone, Copy)]
pub struct Record<'a, T, A> {
    net: &'a Rnn,
    gates: Grid<'a, T, A>,
    states: [Grid<'a, T, A>; 2],
}

impl<'a, T: Real, A: Access> Record<'a, T, A> {
    pub fn of(reserve: Row<'a, T, A>, net: &'a Rnn, layer: usize) -> Self {
        let mut rest = reserve.slice(layer * net.record_cells()..reserve.len());
        let gates = rest.take(net.directions() * net.rows(), net.gate_cols());
        let hidden = rest.take(net.rows() + 2 * net.batch, net.width());
        let memo =
            if net.cell.has_memo() { rest.take(hidden.rows(), hidden.cols()) } else { hidden };
        Self { net, gates, states: [hidden, memo] }
    }

    /// The hidden states of both directions side by side.
    pub fn output(self) -> Grid<'a, T, A> {
        self.states[0].row_range(self.net.batch..self.net.batch + self.net.rows())
    }

    pub fn track(self, direction: usize) -> Track<'a, T, A> {
        let (net, rows) = (self.net, self.net.rows());
        Track {
            net,
            reversed: direction == 1,
            gates: self.gates.row_range(direction * rows..(direction + 1) * rows),
            states: self.states.map(|both| units(both, net, direction)),
        }
    }
}

/// The columns of one direction, or of one gate.
pub fn units<'a, T: Real, A: Access>(
    grid: Grid<'a, T, A>,
    net: &Rnn,
    index: usize,
) -> Grid<'a, T, A> {
    grid.block(0..grid.rows(), index * net.hidden_size..(index + 1) * net.hidden_size)
}

/// Some samples of one slot of `batch` rows.
pub fn slot<'a, T: Real, A: Access>(
    grid: Grid<'a, T, A>,
    net: &Rnn,
    slot: usize,
    samples: &Range<usize>,
) -> Grid<'a, T, A> {
    grid.row_range(slot * net.batch + samples.start..slot * net.batch + samples.end)
}

/// One direction of a [`Record`].
#[derive(Clone, Copy)]
pub struct Track<'a, T, A> {
    net: &'a Rnn,
    reversed: bool,
    pub gates: Grid<'a, T, A>,
    states: [Grid<'a, T, A>; 2],
}

impl<'a, T: Real, A: Access> Track<'a, T, A> {
    /// The time of the step that has `done` steps before it.
    pub fn time(self, done: usize) -> usize {
        if self.reversed { self.net.steps - 1 - done } else { done }
    }

    /// The hidden state and the memo after `done` steps.
    pub fn states_after(self, done: usize, samples: &Range<usize>) -> [Grid<'a, T, A>; 2] {
        let index = if self.reversed { self.net.steps + 1 - done } else { done };
        self.states.map(|states| slot(states, self.net, index, samples))
    }

    pub fn step(self, done: usize, samples: &Range<usize>) -> Step<'a, T, A> {
        let [previous_hidden, previous_memo] = self.states_after(done, samples);
        let [hidden, memo] = self.states_after(done + 1, samples);
        let gates = slot(self.gates, self.net, self.time(done), samples);
        Step { gates, previous_hidden, hidden, previous_memo, memo }
    }

    /// The hidden state that each step started from, in the order of time.
    pub fn previous_hidden(self) -> Grid<'a, T, A> {
        let first = if self.reversed { 2 * self.net.batch } else { 0 };
        self.states[0].row_range(first..first + self.net.rows())
    }
}
