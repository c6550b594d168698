//! Operations on whole rows and columns.

use super::functions;
use super::types::rk_matrix;
use crate::ops::{gather, gemm, reduce, softmax, transpose};

functions! {
    short_rows:

    /// Overwrites each row of y with e^x / sum(e^x). One shape. A -inf gets 0; a row with a NaN or
    /// +inf, or only -inf, is all NaN.
    fn rk_softmax(y: rk_matrix, x: rk_matrix) => softmax::softmax;

    /// Overwrites each row of dx with y * (dy - sum(y * dy)), where y is the output of `rk_softmax`.
    /// One shape.
    fn rk_softmax_grad(dx: rk_matrix, y: rk_matrix, dy: rk_matrix) => softmax::softmax_grad;

    /// Overwrites each row of y with x - ln(sum(e^x)). One shape.
    fn rk_log_softmax(y: rk_matrix, x: rk_matrix) => softmax::log_softmax;

    /// Overwrites each row of dx with dy - e^y * sum(dy), where y is the output of `rk_log_softmax`.
    /// One shape.
    fn rk_log_softmax_grad(dx: rk_matrix, y: rk_matrix, dy: rk_matrix) => softmax::log_softmax_grad;
}

functions! {
    short_rows:

    /// Overwrites y (m values) with the sum of each row of x (m x n).
    fn rk_row_sum(y: rk_matrix, x: rk_matrix) => reduce::row_sum;

    /// Overwrites y (m values) with the dot product of each row of a and the same row of b (both
    /// m x n).
    fn rk_row_dot(y: rk_matrix, a: rk_matrix, b: rk_matrix) => reduce::row_dot;

    /// Overwrites y (m values) with the maximum of each row of x (m x n), skipping NaN, or with -inf
    /// if there is none.
    fn rk_row_max(y: rk_matrix, x: rk_matrix) => reduce::row_max;

    /// Overwrites y (m values) with sum(|x|^p)^(1/p) for each row of x (m x n), or with max |x| if p
    /// is INFINITY. p is positive. Nothing overflows on the way. A row with a NaN gives NaN.
    fn rk_row_norm(y: rk_matrix, x: rk_matrix, p: f64) => reduce::row_norm;

    /// Overwrites `index` (m integers) with the column of the first maximum in each row of x (m x n),
    /// skipping NaN, or with -1 if there is none. It also skips the cells where the optional mask
    /// (m x n, of any `dtype`) is 0.
    fn rk_argmax(index: rk_matrix | one_integer, x: rk_matrix, mask: rk_matrix | absent) => reduce::argmax;

    /// Overwrites row i of y (m x n) with row indices[i] of x (any x n), in any `dtype`. `indices` is m
    /// integers, each a row of x.
    fn rk_gather_rows(y: rk_matrix, x: rk_matrix | short_rows, indices: rk_matrix | one_integer) => gather::gather_rows;
}

functions! {
    /// Overwrites `close` (m integers) with 1 for each row in which a and b (both m x n) are close in
    /// every cell, else 0. Cells are close if a = b or |a - b| < absolute + relative * max(|a|, |b|),
    /// so NaN is close to nothing. Neither tolerance is negative.
    fn rk_row_close(
        close: rk_matrix,
        a: rk_matrix,
        b: rk_matrix,
        absolute: f64,
        relative: f64,
    ) => reduce::row_close;

    /// Sets y (1 x n) to alpha times the column sums of x (m x n), plus beta * y. With beta = 0, y is
    /// not read.
    fn rk_col_sum(y: rk_matrix, alpha: f64, x: rk_matrix, beta: f64) => reduce::col_sum;

    /// Overwrites y (1 x n) with the population variance of each column of x (m x n), which is NaN
    /// if m is 0.
    fn rk_col_var(y: rk_matrix, x: rk_matrix) => reduce::col_var;

    /// Overwrites y (n x m) with the transpose of x (m x n), bit for bit, in any `dtype`.
    fn rk_transpose(y: rk_matrix, x: rk_matrix) => transpose::transpose;

    /// Adds alpha times row i of x (m x n) to row indices[i] of y (any x n), in the order of i. `indices`
    /// is m integers, which may repeat. With alpha = 1, it accumulates the gradient of `rk_gather_rows`.
    fn rk_scatter_add_rows(y: rk_matrix, alpha: f64, x: rk_matrix, indices: rk_matrix) => gather::scatter_add_rows;

    /// Overwrites column j of y (m x n) with column indices[j] of x (m x any), or with `missing` if x
    /// has no such column. `indices` is n integers.
    fn rk_gather_cols(y: rk_matrix, x: rk_matrix, indices: rk_matrix, missing: f64) => gather::gather_cols;

    /// Overwrites row i of y (m x n) with the rows i + offsets[k] of x (any x w) side by side, each
    /// clamped to the rows that x has. `offsets` is ceil(n / w) integers.
    fn rk_splice(y: rk_matrix, x: rk_matrix, offsets: rk_matrix) => gather::splice;

    /// Sets c (m x n) to alpha * op(a) * op(b) + beta * c, where op(a) is m x k and op(b) is k x n.
    /// Each flag is `RK_NO_TRANS` or `RK_TRANS`. With beta = 0, c is not read; with alpha = 0, a and b
    /// are not. Matrix-vector and outer products are the cases with an extent of 1.
    fn rk_gemm(
        c: rk_matrix,
        alpha: f64,
        a: rk_matrix,
        trans_a: u32,
        b: rk_matrix,
        trans_b: u32,
        beta: f64,
    ) => gemm::gemm;
}
