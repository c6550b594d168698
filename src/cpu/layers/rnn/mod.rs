//! Recurrent networks. Whatever does not depend on the previous step is one product over all steps.
//! Samples never meet in the recurrence, so each thread takes its own through time without waiting.

mod cells;
mod layout;

use std::ops::Range;

use cells::Flow;
use layout::{Record, Track, Weights, slot, units};

use super::{dropout, workspace};
use crate::cpu::formulas::{Add, Fill, Identity};
use crate::cpu::gemm::gemm;
use crate::cpu::grid::{Grid, Row};
use crate::cpu::map::map;
use crate::cpu::real::Real;
use crate::cpu::transpose::transpose;
use crate::error::Result;
use crate::ops::gemm::Transpose::{No, Yes};
use crate::ops::layers::dropout::Mask;
use crate::ops::layers::rnn::{Rnn, RnnCell};

/// The hidden state and the cell state of every layer and direction, where the caller gave them.
type States<T> = [Option<Grid<T>>; 2];

/// With fewer samples than this, a thread would only wait for the weights to arrive.
const THREAD_SAMPLES: usize = 4;

/// From this many steps on, transposing the recurrent matrix once beats doing so in each product.
const STEPS_TO_TRANSPOSE: usize = 4;

fn copy<T: Real>(to: Grid<T>, from: Grid<T>) {
    map(Identity, to, [from], []);
}

/// Takes the caller's states for one direction of one layer, or zeros.
fn load_states<T: Real>(to: [Grid<T>; 2], from: States<T>, net: &Rnn, index: usize) {
    let count = if net.cell == RnnCell::Lstm { 2 } else { 1 };
    for (to, from) in to.into_iter().zip(from).take(count) {
        match from {
            Some(from) => copy(to, slot(from, net, index, &(0..net.batch))),
            None => map(Fill, to, [], [0.0]),
        }
    }
}

fn store_states<T: Real>(to: States<T>, from: [Grid<T>; 2], net: &Rnn, index: usize) {
    for (to, from) in to.into_iter().zip(from) {
        if let Some(to) = to {
            copy(slot(to, net, index, &(0..net.batch)), from);
        }
    }
}

/// Dropout on the output of `layer`, or on its gradient. The layers take turns along one mask.
fn drop_above<T: Real>(layer: usize, to: Grid<T>, from: Grid<T>, mask: Mask) -> Result<()> {
    dropout(to, from, mask, (layer * to.rows() * to.cols()) as u64)
}

fn for_samples<T: Real>(net: &Rnn, body: impl Fn(Range<usize>) -> Result<()> + Sync) -> Result<()> {
    let work = (net.gate_cols() * net.hidden_size).saturating_mul(net.steps * THREAD_SAMPLES);
    let parts = workspace::threads_for(net.batch / THREAD_SAMPLES, work);
    workspace::for_parts::<T>(parts, 0, |part, _| body(workspace::share(part, parts, net.batch)))
}

/// Lends `body` a grid of each shape, all from one allocation.
fn with_grids<T: Real, const N: usize>(
    shapes: [(usize, usize); N],
    body: impl FnOnce([Grid<T>; N]) -> Result<()>,
) -> Result<()> {
    let cells = shapes.iter().fold(0_usize, |sum, (rows, cols)| sum.saturating_add(rows * cols));
    workspace::with(cells, |mut rest: Row<T>| {
        body(shapes.map(|(rows, cols)| rest.take(rows, cols)))
    })
}

pub fn rnn<T: Real>(
    y: Grid<T>,
    last: States<T>,
    reserve: Option<Grid<T>>,
    x: Grid<T>,
    first: States<T>,
    weights: Grid<T>,
    (net, mask): (&Rnn, Mask),
) -> Result<()> {
    if net.batch == 0 {
        return Ok(());
    }
    let transposes = net.steps >= STEPS_TO_TRANSPOSE;
    let shapes = [
        (usize::from(reserve.is_none()), net.record_cells()),
        (net.batch, net.gate_cols()),
        // An extra cache line keeps rows of a power of two from falling into one set of the cache.
        (usize::from(transposes) * net.hidden_size, net.gate_cols() + workspace::LINE),
    ];
    with_grids(shapes, |[spare_record, products, transposed]| {
        let transposed = transposed.block(0..transposed.rows(), 0..net.gate_cols());
        for layer in 0..net.layers {
            let record = match reserve {
                Some(reserve) => Record::of(reserve.row(0), net, layer),
                None => Record::of(spare_record.row(0), net, 0),
            };
            // `y` carries each layer's output to the next.
            let input = if layer == 0 { x } else { y };
            for direction in 0..net.directions() {
                let (track, index) =
                    (record.track(direction), layer * net.directions() + direction);
                let weights = Weights::of(weights, net, layer, direction);
                if weights.input.cols() == 0 {
                    (0..net.cell.gates()).for_each(|gate| copy(units(track.gates, net, gate), x));
                } else {
                    gemm(track.gates, 1.0, input, No, weights.input, Yes, 0.0)?;
                }
                let (matrix, order) = if transposes {
                    transpose(transposed, weights.recurrent)?;
                    (transposed, No)
                } else {
                    (weights.recurrent, Yes)
                };
                load_states(track.states_after(0, &(0..net.batch)), first, net, index);
                for_samples::<T>(net, |samples| {
                    let products = products.row_range(samples.clone());
                    (0..net.steps).try_for_each(|done| {
                        let step = track.step(done, &samples);
                        gemm(products, 1.0, step.previous_hidden, No, matrix, order, 0.0)?;
                        cells::forward(
                            net.cell,
                            step,
                            products,
                            weights.biases.map(|bias| bias.row(0)),
                        );
                        Ok(())
                    })
                })?;
                store_states(last, track.states_after(net.steps, &(0..net.batch)), net, index);
            }
            if layer + 1 < net.layers {
                drop_above(layer, y, record.output(), mask)?;
            } else {
                copy(y, record.output());
            }
        }
        Ok(())
    })
}

/// Runs one direction of one layer backwards. The grids of `flow` cover the whole batch and sequence.
fn unwind<T: Real>(net: &Rnn, track: Track<'_, T>, matrix: Grid<T>, flow: Flow<T>) -> Result<()> {
    for_samples::<T>(net, |samples| {
        (0..net.steps).rev().try_for_each(|done| {
            let now = |grid| slot(grid, net, track.time(done), &samples);
            let flow = Flow {
                output: now(flow.output),
                hidden: flow.hidden.row_range(samples.clone()),
                cell: flow.cell.row_range(samples.clone()),
                input_terms: now(flow.input_terms),
                recurrent_terms: now(flow.recurrent_terms),
            };
            cells::backward(net.cell, track.step(done, &samples), flow);
            gemm(flow.hidden, 1.0, flow.recurrent_terms, No, matrix, No, 1.0)
        })
    })
}

/// Each weight's gradient is its term's gradient times its factor, which is 1 for a bias.
fn weight_grads<T: Real>(
    d: Weights<T>,
    flow: Flow<T>,
    factors: [Grid<T>; 2],
    ones: Grid<T>,
) -> Result<()> {
    let terms = [flow.input_terms, flow.recurrent_terms];
    for (k, d_matrix) in [d.input, d.recurrent].into_iter().enumerate() {
        if d_matrix.cols() > 0 {
            gemm(d_matrix, 1.0, terms[k], Yes, factors[k], No, 0.0)?;
        }
        gemm(d.biases[k], 1.0, ones, No, terms[k], No, 0.0)?;
    }
    Ok(())
}

/// Adds one direction's part to the gradient of its layer's input.
fn add_input_grad<T: Real>(dx: Grid<T>, net: &Rnn, terms: Grid<T>, matrix: Grid<T>) -> Result<()> {
    if matrix.cols() > 0 {
        return gemm(dx, 1.0, terms, No, matrix, No, 1.0);
    }
    (0..net.cell.gates()).for_each(|gate| map(Add, dx, [dx, units(terms, net, gate)], [1.0, 1.0]));
    Ok(())
}

pub fn rnn_grad<T: Real>(
    dx: Option<Grid<T>>,
    d_first: States<T>,
    d_weights: Option<Grid<T>>,
    [x, weights, reserve]: [Grid<T>; 3],
    dy: Grid<T>,
    d_last: States<T>,
    (net, mask): (&Rnn, Mask),
) -> Result<()> {
    if net.batch == 0 {
        d_weights.into_iter().for_each(|d_weights| d_weights.row(0).clear());
        return Ok(());
    }
    let (rows, is_gru) = (net.rows(), net.cell == RnnCell::Gru);
    let (state, between) =
        ((net.batch, net.hidden_size), (usize::from(net.layers > 1) * rows, net.width()));
    let terms = |needed: bool| (usize::from(needed) * rows, net.gate_cols());
    let shapes = [terms(true), terms(is_gru), state, state, between, between, between, (1, rows)];
    with_grids(shapes, |[input_terms, gru_terms, hidden, cell, dropped, d_below, d_above, ones]| {
        let recurrent_terms = if is_gru { gru_terms } else { input_terms };
        map(Fill, ones, [], [1.0]);
        for layer in (0..net.layers).rev() {
            let record = |layer| Record::of(reserve.row(0), net, layer);
            let d_output = if layer + 1 == net.layers { dy } else { d_above };
            let (input, d_input) = if layer == 0 { (x, dx) } else { (dropped, Some(d_below)) };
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
                unwind(net, track, weights.recurrent, flow)?;
                store_states(d_first, [hidden, cell], net, index);
                if let Some(d_weights) = d_weights {
                    let d_weights = Weights::of(d_weights, net, layer, direction);
                    weight_grads(d_weights, flow, [input, track.previous_hidden()], ones)?;
                }
                if let Some(d_input) = d_input {
                    add_input_grad(d_input, net, input_terms, weights.input)?;
                }
            }
            if layer > 0 {
                drop_above(layer - 1, d_above, d_below, mask)?;
            }
        }
        Ok(())
    })
}
