//! Every cell of every gradient against a central difference of the library's own forward pass.

use super::activation::{self, Activation};
use super::conv::Conv;
use super::dropout::Dropout;
use super::loss::{Bias, CrossEntropy};
use super::lrn::Lrn;
use super::pool::{AVERAGE, MAX, Pool};
use super::prelude::*;
use super::rnn::{GRU, LSTM, RELU, Rnn, TANH};
use super::shape::{Shape, Window};
use super::{Layer, dot, random};
use crate::trial::Plan;

const BATCH: usize = 2;
const STEP: f64 = 1e-6;

fn check(outer: &Trial<'_>, layer: &dyn Layer) {
    // Always in double, and with a trial for each call, so that its operands are freed.
    let trial = || {
        Trial::new(
            Plan { rows: 1, cols: 1, real: DType::F64, seed: outer.bits(), allocations: None },
            outer.memory,
            None,
        )
    };
    let [mut inputs, upstream] = layer.shapes(BATCH).map(|shapes| random(&trial(), &shapes));
    let gradients = layer.gradients(&trial(), BATCH, &inputs, &upstream);
    assert!(gradients.iter().flatten().any(|&cell| cell != 0.0));
    for (k, gradient) in gradients.into_iter().enumerate() {
        for (cell, ours) in gradient.into_iter().enumerate() {
            let middle = inputs[k][cell];
            let [above, below] = [STEP, -STEP].map(|step| {
                inputs[k][cell] = middle + step;
                dot(&layer.outputs(&trial(), BATCH, &inputs), &upstream).value()
            });
            inputs[k][cell] = middle;
            let slope = (above - below) / (2.0 * STEP);
            assert!(
                (ours - slope).abs() < 1e-7 * (1.0 + slope.abs()),
                "input {k}, cell {cell}: {ours} against {slope}"
            );
        }
    }
}

/// One sample and one window for each number of axes.
fn geometries() -> [(Shape, Window); 3] {
    [
        (Shape::new(3, &[11]), Window::new(&[4], &[3], &[2])),
        (Shape::new(2, &[4, 7]), Window::new(&[2, 3], &[1, 2], &[1, 1])),
        (Shape::new(2, &[3, 4, 2]), Window::new(&[2, 3, 2], &[2, 1, 1], &[1, 0, 1])),
    ]
}

pub const CASES: &[Case] = &[
    Case::once("layer gradients by finite differences: activations", |t| {
        activation::NAMES.into_iter().for_each(|name| check(t, &Activation { name, cols: 7 }));
    }),
    Case::once("layer gradients by finite differences: rk_bias and rk_cross_entropy", |t| {
        check(t, &Bias(Shape::new(3, &[2, 2])));
        check(t, &CrossEntropy { classes: 5, labels: vec![4, 1] });
    }),
    Case::once("layer gradients by finite differences: rk_lrn and rk_dropout", |t| {
        let input = Shape::new(6, &[2, 3]);
        [3, 4, 13].into_iter().for_each(|n| check(t, &Lrn::new(input, n, [1.5, 0.75, 0.8])));
        check(t, &Dropout::new(input, 0.4, 5, 9));
    }),
    Case::once("layer gradients by finite differences: rk_pool and rk_conv", |t| {
        for (input, window) in geometries() {
            [MAX, AVERAGE].into_iter().for_each(|mode| check(t, &Pool::new(mode, input, window)));
            [false, true].into_iter().for_each(|flip| check(t, &Conv::new(3, flip, input, window)));
            check(t, &Pool { count_padding: 1, ..Pool::new(AVERAGE, input, window) });
            let (dilation, groups) = ([2, 1, 2], input.channels);
            check(t, &Conv { dilation, groups, ..Conv::new(2 * groups, false, input, window) });
        }
    }),
    Case::once("layer gradients by finite differences: rk_rnn", |t| {
        for cell in [RELU, TANH, LSTM, GRU] {
            check(t, &Rnn::new(cell, [4, BATCH, 5, 3, 1], [false, false]));
            check(t, &Rnn::new(cell, [4, 3, 2, 3, 2], [true, false]).with_lengths(vec![2, 4, 0]));
            check(
                t,
                &Rnn { dropout: 0.3, seed: 1, ..Rnn::new(cell, [3, BATCH, 2, 2, 3], [true, true]) },
            );
        }
    }),
];
