//! Recurrent networks. Whatever does not depend on the previous step is one product over all steps.

mod cells;
mod layout;
mod recurrence;

use std::ops::Range;

use cells::Flow;
use layout::{Record, Track, Weights, slot, units};
use recurrence::Recurrence;

use super::dropout;
use crate::base::error::Result;
use crate::base::settings::dropout::Mask;
use crate::base::settings::rnn::{Batch, Rnn, RnnCell};
use crate::cpu::engines::columns::{self, Total};
use crate::cpu::engines::map::map;
use crate::cpu::engines::workspace;
use crate::cpu::gemm::{Factor, multiply};
use crate::cpu::grid::{Access, Grid, GridMut, ReadOnly, RowMut, Writable};
use crate::cpu::kernels::formulas::{Add, Fill, Identity};
use crate::cpu::simd::Real;

/// The hidden state and the cell state of every layer and direction, where the caller gave them.
type States<'a, T, A = ReadOnly> = [Option<Grid<'a, T, A>>; 2];

fn copy<T: Real>(to: GridMut<T>, from: Grid<T, impl Access>) {
    map(Identity, to, [from.read_only()], []);
}

/// Takes the caller's states for one direction of one layer, or zeros.
fn load_states<T: Real>(to: [GridMut<T>; 2], from: States<T>, net: &Rnn, index: usize) {
    let count = if net.cell == RnnCell::Lstm { 2 } else { 1 };
    for (to, from) in to.into_iter().zip(from).take(count) {
        match from {
            Some(from) => copy(to, slot(from, net, index, &(0..net.batch))),
            None => map(Fill, to, [], [0.0]),
        }
    }
}

fn store_states<T: Real>(to: States<T, Writable>, from: [GridMut<T>; 2], net: &Rnn, index: usize) {
    for (to, from) in to.into_iter().zip(from) {
        if let Some(to) = to {
            copy(slot(to, net, index, &(0..net.batch)), from);
        }
    }
}

/// What no steps make of the states.
fn pass_states<T: Real>(to: States<T, Writable>, from: States<T>) {
    for pair in to.into_iter().zip(from) {
        match pair {
            (Some(to), Some(from)) => copy(to, from),
            (Some(to), None) => map(Fill, to, [], [0.0]),
            (None, _) => {}
        }
    }
}

fn clear_past_ends<T: Real>(sequences: GridMut<T>, Batch { net, lengths }: &Batch) {
    for (sequence, &length) in lengths.unwrap_or(&[]).iter().enumerate() {
        (length..net.steps).for_each(|time| sequences.row(time * net.batch + sequence).clear());
    }
}

/// Dropout on the output of `layer`, or on its gradient. The layers take turns along one mask.
fn drop_above<T: Real>(
    layer: usize,
    to: GridMut<T>,
    from: Grid<T, impl Access>,
    mask: Mask,
) -> Result<()> {
    dropout(to, from.read_only(), mask, (layer * to.rows() * to.cols()) as u64)
}

/// Lends `body` room for panels and a grid of each shape, all from one allocation.
fn with_grids<T: Real, const N: usize>(
    panel_cells: usize,
    shapes: [(usize, usize); N],
    body: impl Fn(RowMut<T>, [GridMut<T>; N]) -> Result<()>,
) -> Result<()> {
    let cells =
        shapes.iter().fold(panel_cells, |sum, (rows, cols)| sum.saturating_add(rows * cols));
    let lend = |mut rest: RowMut<T>| {
        body(rest.take(1, panel_cells).row(0), shapes.map(|(rows, cols)| rest.take(rows, cols)))
    };
    // SAFETY: both passes write each of their grids before they read it.
    unsafe { workspace::with(cells, lend) }
}

pub fn rnn<T: Real>(
    y: GridMut<T>,
    last: States<T, Writable>,
    reserve: Option<GridMut<T>>,
    x: Grid<T>,
    first: States<T>,
    weights: Grid<T>,
    (batch, mask): (&Batch, Mask),
) -> Result<()> {
    let net = &batch.net;
    if net.rows() == 0 {
        pass_states(last, first);
        return Ok(());
    }
    let shapes =
        [(usize::from(reserve.is_none()), net.record_cells()), (net.batch, net.gate_cols())];
    let panel_cells = Recurrence::<T>::cells(net, net.hidden_size, net.gate_cols());
    with_grids(panel_cells, shapes, |room, [spare_record, products]| {
        for layer in 0..net.layers {
            let record = match reserve {
                Some(reserve) => Record::of(reserve.row(0), net, layer),
                None => Record::of(spare_record.row(0), net, 0),
            };
            // `y` carries each layer's output to the next.
            let input = if layer == 0 { x } else { y.read_only() };
            for direction in 0..net.directions() {
                let (track, index) =
                    (record.track(direction), layer * net.directions() + direction);
                let weights = Weights::of(weights, net, layer, direction);
                if weights.input.cols() == 0 {
                    (0..net.cell.gates()).for_each(|gate| copy(units(track.gates, net, gate), x));
                } else {
                    let matrix = Factor::of(weights.input).transposed();
                    multiply(track.gates, Factor::of(input), matrix, T::ZERO);
                }
                let recurrence =
                    Recurrence::new(net, room, Factor::of(weights.recurrent).transposed());
                load_states(track.states_after(0, &(0..net.batch)), first, net, index);
                let biases = weights.biases.map(|bias| bias.row(0));
                let one_step = |done: usize, samples: &Range<usize>| {
                    let (step, products) =
                        (track.step(done, samples), slot(products, net, 0, samples));
                    recurrence.multiply(products, step.previous_hidden.read_only(), T::ZERO);
                    let has_ended = |own| !batch.has_step(track.time(done), samples.start + own);
                    cells::forward(net.cell, step, products.read_only(), biases, &has_ended);
                };
                // SAFETY: every grid that a step writes is cut to its samples.
                unsafe { recurrence.for_steps(&one_step) };
                store_states(last, track.states_after(net.steps, &(0..net.batch)), net, index);
            }
            if layer + 1 < net.layers {
                drop_above(layer, y, record.output(), mask)?;
            } else {
                copy(y, record.output());
                clear_past_ends(y, batch);
            }
        }
        Ok(())
    })
}

/// Runs one direction of one layer backwards. The grids of `flow` cover the whole batch and sequence.
fn unwind<T: Real>(
    batch @ Batch { net, .. }: &Batch,
    track: Track<T, ReadOnly>,
    recurrence: &Recurrence<T>,
    flow: Flow<T>,
) {
    let one_step = |undone: usize, samples: &Range<usize>| {
        let done = net.steps - 1 - undone;
        let now = |grid| slot(grid, net, track.time(done), samples);
        let flow = Flow {
            output: slot(flow.output, net, track.time(done), samples),
            hidden: slot(flow.hidden, net, 0, samples),
            cell: slot(flow.cell, net, 0, samples),
            input_terms: now(flow.input_terms),
            recurrent_terms: now(flow.recurrent_terms),
        };
        let has_ended = |own| !batch.has_step(track.time(done), samples.start + own);
        cells::backward(net.cell, track.step(done, samples), flow, &has_ended);
        recurrence.multiply(flow.hidden, flow.recurrent_terms.read_only(), T::ONE);
    };
    // SAFETY: every grid that a step writes is cut to its samples.
    unsafe { recurrence.for_steps(&one_step) }
}

/// Each weight's gradient is its term's gradient times its factor, which is 1 for a bias.
fn weight_grads<T: Real>(d: Weights<T, Writable>, flow: Flow<T>, factors: [Grid<T>; 2]) {
    let terms = [flow.input_terms, flow.recurrent_terms].map(GridMut::read_only);
    for (k, d_matrix) in [d.input, d.recurrent].into_iter().enumerate() {
        if d_matrix.cols() > 0 {
            multiply(d_matrix, Factor::of(terms[k]).transposed(), Factor::of(factors[k]), T::ZERO);
        }
        columns::reduce(Total { alpha: 1.0, beta: 0.0 }, d.biases[k].row(0), [terms[k]], &mut []);
    }
}

/// Adds one direction's part to the gradient of its layer's input.
fn add_input_grad<T: Real>(dx: GridMut<T>, net: &Rnn, terms: Grid<T>, matrix: Grid<T>) {
    if matrix.cols() > 0 {
        return multiply(dx, Factor::of(terms), Factor::of(matrix), T::ONE);
    }
    (0..net.cell.gates())
        .for_each(|gate| map(Add, dx, [dx.read_only(), units(terms, net, gate)], [1.0, 1.0]));
}

pub fn rnn_grad<T: Real>(
    dx: Option<GridMut<T>>,
    d_first: States<T, Writable>,
    d_weights: Option<GridMut<T>>,
    [x, weights, reserve]: [Grid<T>; 3],
    dy: Grid<T>,
    d_last: States<T>,
    (batch, mask): (&Batch, Mask),
) -> Result<()> {
    let net = &batch.net;
    if net.rows() == 0 {
        d_weights.into_iter().for_each(|d_weights| d_weights.row(0).clear());
        pass_states(d_first, d_last);
        return Ok(());
    }
    let (rows, is_gru) = (net.rows(), net.cell == RnnCell::Gru);
    let (state, between) =
        ((net.batch, net.hidden_size), (usize::from(net.layers > 1) * rows, net.width()));
    let terms = |needed: bool| (usize::from(needed) * rows, net.gate_cols());
    let cleaned = (usize::from(batch.lengths.is_some() && d_weights.is_some()) * rows, x.cols());
    let shapes = [terms(true), terms(is_gru), state, state, between, between, between, cleaned];
    let panel_cells = Recurrence::<T>::cells(net, net.gate_cols(), net.hidden_size);
    with_grids(
        panel_cells,
        shapes,
        |room, [input_terms, gru_terms, hidden, cell, dropped, d_below, d_above, cleaned]| {
            // Past a sequence's end, `x` may hold a NaN, which a gradient of 0 would not cancel.
            let mut x = x;
            if cleaned.rows() > 0 {
                copy(cleaned, x);
                clear_past_ends(cleaned, batch);
                x = cleaned.read_only();
            }
            let recurrent_terms = if is_gru { gru_terms } else { input_terms };
            for layer in (0..net.layers).rev() {
                let record = |layer| Record::of(reserve.row(0), net, layer);
                let d_output = if layer + 1 == net.layers { dy } else { d_above.read_only() };
                let (input, d_input) =
                    if layer == 0 { (x, dx) } else { (dropped.read_only(), Some(d_below)) };
                if layer > 0 {
                    drop_above(layer - 1, dropped, record(layer - 1).output(), mask)?;
                }
                d_input.into_iter().for_each(|d_input| map(Fill, d_input, [], [0.0]));
                for direction in 0..net.directions() {
                    let (track, index) =
                        (record(layer).track(direction), layer * net.directions() + direction);
                    let weights = Weights::of(weights, net, layer, direction);
                    let output = units(d_output, net, direction);
                    let flow = Flow { output, hidden, cell, input_terms, recurrent_terms };
                    load_states([hidden, cell], d_last, net, index);
                    unwind(
                        batch,
                        track,
                        &Recurrence::new(net, room, Factor::of(weights.recurrent)),
                        flow,
                    );
                    store_states(d_first, [hidden, cell], net, index);
                    if let Some(d_weights) = d_weights {
                        let d_weights = Weights::of(d_weights, net, layer, direction);
                        weight_grads(d_weights, flow, [input, track.previous_hidden()]);
                    }
                    if let Some(d_input) = d_input {
                        add_input_grad(d_input, net, input_terms.read_only(), weights.input);
                    }
                }
                if layer > 0 {
                    drop_above(layer - 1, d_above, d_below, mask)?;
                }
            }
            Ok(())
        },
    )
}
