//! One step of each kind of cell, and its gradient. Every grid has a row for each sample.

use crate::base::settings::rnn::RnnCell;
use crate::cpu::grid::{Access, Grid, GridMut, ReadOnly, Row, Views, Writable};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::math::{sigmoid, tanh};
use crate::cpu::simd::{At, Real, Simd, Vector, for_vectors};

/// What one step reads, and leaves for the gradient.
#[derive(Clone, Copy)]
pub struct Step<'a, T, A> {
    /// The input's term of each gate, which [`forward`] replaces with the gate's value.
    pub gates: Grid<'a, T, A>,
    pub previous_hidden: Grid<'a, T, A>,
    pub hidden: Grid<'a, T, A>,
    pub previous_memo: Grid<'a, T, A>,
    /// An LSTM's cell state, or the recurrent term of a GRU's new gate.
    pub memo: Grid<'a, T, A>,
}

/// The gradients that pass through one step.
#[derive(Clone, Copy)]
pub struct Flow<'a, T> {
    /// From the layer above.
    pub output: Grid<'a, T>,
    /// From the next step. It becomes what reaches the previous state without passing a gate.
    pub hidden: GridMut<'a, T>,
    /// From the next step, and then for the previous one.
    pub cell: GridMut<'a, T>,
    /// For each gate's input term.
    pub input_terms: GridMut<'a, T>,
    /// For each gate's recurrent term. Only in a GRU is it another grid than `input_terms`.
    pub recurrent_terms: GridMut<'a, T>,
}

/// The gates of one sample, side by side.
#[derive(Clone, Copy)]
struct Gates<'a, T, A> {
    cells: Row<'a, T, A>,
    units: usize,
}

impl<T: Real, A: Access> Gates<'_, T, A> {
    #[inline(always)]
    fn get<S: Simd>(self, gate: usize, at: At<T, S>) -> Vector<T, S> {
        self.cells.load(at.moved_to(gate * self.units + at.index))
    }
}

impl<T: Real> Gates<'_, T, Writable> {
    #[inline(always)]
    fn set<S: Simd>(self, gate: usize, at: At<T, S>, value: Vector<T, S>) {
        self.cells.store(at.moved_to(gate * self.units + at.index), value);
    }
}

/// `recurrent` is the product of the previous hidden state with its matrix. A sample that `has_ended`
/// keeps its state.
pub fn forward<T: Real>(
    cell: RnnCell,
    step: Step<T, Writable>,
    recurrent: Grid<T>,
    biases: [Row<T>; 2],
    has_ended: &dyn Fn(usize) -> bool,
) {
    let units = step.hidden.cols();
    // The gates before `candidate` and those after it are sigmoids. Activating a gate at a time
    // keeps the loops short enough for the processor to overlap their iterations.
    let candidate = if cell.gates() == 1 { 0 } else { 2 };
    with_simd!(|simd| for sample in 0..step.hidden.rows() {
        let (terms, recurrent) = (step.gates.row(sample), recurrent.row(sample));
        let (gates, hidden, memo) =
            (Gates { cells: terms, units }, step.hidden.row(sample), step.memo.row(sample));
        if has_ended(sample) {
            hidden.copy_from(step.previous_hidden.row(sample));
            if cell == RnnCell::Lstm {
                memo.copy_from(step.previous_memo.row(sample));
            }
            continue;
        }
        for gate in 0..cell.gates() {
            let (terms, recurrent, [input_bias, recurrent_bias]) =
                (terms, recurrent, biases).cut_cols(gate * units..(gate + 1) * units);
            for_vectors!(at: T, simd, 0..units => {
                let input = terms.load(at) + input_bias.load(at);
                let recurrent = recurrent.load(at) + recurrent_bias.load(at);
                terms.store(at, match cell {
                    _ if gate != candidate => sigmoid(input + recurrent),
                    RnnCell::Relu => (input + recurrent).lt(0.0).select(0.0, input + recurrent),
                    RnnCell::Tanh | RnnCell::Lstm => tanh(input + recurrent),
                    RnnCell::Gru => {
                        memo.store(at, recurrent);
                        tanh(gates.get(0, at).mul_add(recurrent, input))
                    }
                })
            });
        }
        match cell {
            RnnCell::Relu | RnnCell::Tanh => hidden.copy_from(terms),
            RnnCell::Lstm => for_vectors!(at: T, simd, 0..units => {
                let kept = gates.get(1, at) * step.previous_memo.row(sample).load(at);
                let state = gates.get(0, at).mul_add(gates.get(2, at), kept);
                memo.store(at, state);
                hidden.store(at, gates.get(3, at) * tanh(state))
            }),
            RnnCell::Gru => for_vectors!(at: T, simd, 0..units => {
                let (previous, new) = (step.previous_hidden.row(sample).load(at), gates.get(2, at));
                hidden.store(at, gates.get(1, at).mul_add(previous - new, new))
            }),
        }
    });
}

#[inline(always)]
fn sigmoid_slope<T: Real, S: Simd>(y: Vector<T, S>) -> Vector<T, S> {
    y * (1.0 - y)
}

#[inline(always)]
fn tanh_slope<T: Real, S: Simd>(y: Vector<T, S>) -> Vector<T, S> {
    (1.0 - y) * (1.0 + y)
}

pub fn backward<T: Real>(
    cell: RnnCell,
    step: Step<T, ReadOnly>,
    flow: Flow<T>,
    has_ended: &dyn Fn(usize) -> bool,
) {
    let units = step.hidden.cols();
    with_simd!(|simd| for sample in 0..step.hidden.rows() {
        let gates = Gates { cells: step.gates.row(sample), units };
        let [d_input, d_recurrent] = [flow.input_terms, flow.recurrent_terms]
            .map(|grid| Gates { cells: grid.row(sample), units });
        if has_ended(sample) {
            d_input.cells.clear();
            d_recurrent.cells.clear();
            continue;
        }
        let (dy, d_hidden, d_cell) =
            (flow.output.row(sample), flow.hidden.row(sample), flow.cell.row(sample));
        let memo = step.memo.row(sample);
        for_vectors!(at: T, simd, 0..units => {
            let dh = dy.load(at) + d_hidden.load(at);
            let mut bypass = Vector::zero(simd);
            match cell {
                RnnCell::Relu => d_input.set(0, at, gates.get(0, at).gt(0.0).select(dh, 0.0)),
                RnnCell::Tanh => d_input.set(0, at, dh * tanh_slope(gates.get(0, at))),
                RnnCell::Lstm => {
                    let (input, forget) = (gates.get(0, at), gates.get(1, at));
                    let (candidate, output) = (gates.get(2, at), gates.get(3, at));
                    let (previous, squashed) = (step.previous_memo.row(sample).load(at), tanh(memo.load(at)));
                    let dc = (dh * output).mul_add(tanh_slope(squashed), d_cell.load(at));
                    d_input.set(0, at, dc * candidate * sigmoid_slope(input));
                    d_input.set(1, at, dc * previous * sigmoid_slope(forget));
                    d_input.set(2, at, dc * input * tanh_slope(candidate));
                    d_input.set(3, at, dh * squashed * sigmoid_slope(output));
                    d_cell.store(at, dc * forget);
                }
                RnnCell::Gru => {
                    let (reset, update, new) = (gates.get(0, at), gates.get(1, at), gates.get(2, at));
                    let previous = step.previous_hidden.row(sample).load(at);
                    let d_new = dh * (1.0 - update) * tanh_slope(new);
                    let d_reset = d_new * memo.load(at) * sigmoid_slope(reset);
                    let d_update = dh * (previous - new) * sigmoid_slope(update);
                    for (terms, d_new) in [(d_input, d_new), (d_recurrent, d_new * reset)] {
                        terms.set(0, at, d_reset);
                        terms.set(1, at, d_update);
                        terms.set(2, at, d_new);
                    }
                    bypass = dh * update;
                }
            }
            d_hidden.store(at, bypass)
        });
    });
}
