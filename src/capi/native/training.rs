//! What training needs beside the layers: initial weights, biases and a loss.

use super::functions;
use super::types::rk_matrix;
use crate::ops::{bias, random, softmax};

/// The label for which `rk_cross_entropy` leaves a row out. It is PyTorch's.
pub const RK_IGNORE_LABEL: i32 = -100;

const _: () = assert!(RK_IGNORE_LABEL == crate::IGNORE_LABEL);

functions! {
    /// Overwrites y, on the host, with values spread evenly from `low` to `high`. They depend only on the
    /// seed, the type and each cell's number, counted row by row. Give each matrix its own seed.
    fn rk_uniform(y: rk_matrix, low: f64, high: f64, seed: u64) => random::uniform;

    /// As `rk_uniform`, for a normal distribution with this mean and standard deviation.
    fn rk_normal(y: rk_matrix, mean: f64, deviation: f64, seed: u64) => random::normal;

    /// Overwrites y with x plus the bias of each cell's channel. `bias` is 1 x channels, and each row of x
    /// holds the channels one after the other, all of one length. y has the shape of x, and may be x.
    fn rk_bias(y: rk_matrix, x: rk_matrix, bias: rk_matrix) => bias::bias;

    /// Overwrites d_bias (1 x channels) with the gradient of `rk_bias`: each channel's sum over all rows
    /// of dy.
    fn rk_bias_grad(d_bias: rk_matrix, dy: rk_matrix) => bias::bias_grad;

    /// Overwrites `loss` (m values) with -ln softmax(x[i])[labels[i]] for each row of x (m x n). `labels`
    /// is m integers, each below n. The optional dx is overwritten with each row's gradient, which is its
    /// softmax minus 1 at the label. dx may be x. A row with the label RK_IGNORE_LABEL, such as padding, gets a
    /// loss and a gradient of 0, whatever it holds.
    fn rk_cross_entropy(loss: rk_matrix, dx: rk_matrix, x: rk_matrix, labels: rk_matrix) => softmax::cross_entropy;
}
