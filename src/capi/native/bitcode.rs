//! Paddle's bit-code operations.

use super::functions;
use super::types::rk_matrix;
use crate::ops::bitcode as ops;

/// The columns of t in the `rk_bitcode_*` functions: ceil(log2(classes)), or 0 for no classes.
///
/// Those functions follow each sample's path through a balanced binary tree. With code = label +
/// classes, the path has floor(log2(code)) steps. Step j is at node (code >> (j + 1)) - 1, and its bit
/// is bit j of code. Cells of t past a path's end are neither read nor written.
///
/// `labels` is m integers below `classes`, t is m x depth, an input is m x width, a weight is
/// (classes - 1) x width and a bias is 1 x (classes - 1).
#[unsafe(no_mangle)]
pub extern "C" fn rk_bitcode_depth(classes: usize) -> usize {
    crate::bitcode::depth(classes)
}

functions! {
    /// Accumulates t[i][j] += bias[node(i, j)]. Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_add(t: rk_matrix, classes: usize, labels: rk_matrix, bias: rk_matrix) => ops::add;

    /// Accumulates d_bias[node(i, j)] += t[i][j]. Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_add_grad(d_bias: rk_matrix, classes: usize, labels: rk_matrix, t: rk_matrix) => ops::add_grad;

    /// Accumulates t[i][j] += dot(weight[node(i, j)], input[i]). Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_mul(
        t: rk_matrix,
        classes: usize,
        labels: rk_matrix,
        weight: rk_matrix,
        input: rk_matrix,
    ) => ops::mul;

    /// Accumulates d_weight[node(i, j)] += t[i][j] * input[i]. Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_mul_grad_weight(
        d_weight: rk_matrix,
        classes: usize,
        labels: rk_matrix,
        t: rk_matrix,
        input: rk_matrix,
    ) => ops::mul_grad_weight;

    /// Accumulates d_input[i] += t[i][j] * weight[node(i, j)]. Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_mul_grad_input(
        d_input: rk_matrix,
        classes: usize,
        labels: rk_matrix,
        t: rk_matrix,
        weight: rk_matrix,
    ) => ops::mul_grad_input;

    /// Overwrites `sum` (m values) with `scale` times the sum of t[i][j] over the steps whose bit is 1.
    /// Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_sum(sum: rk_matrix, classes: usize, labels: rk_matrix, t: rk_matrix, scale: f64) => ops::sum;

    /// Accumulates t[i][j] -= bit(i, j). Shapes: see `rk_bitcode_depth`.
    fn rk_bitcode_sub(t: rk_matrix, classes: usize, labels: rk_matrix) => ops::sub;
}
