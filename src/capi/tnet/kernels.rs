//! `<rekern/cukernels.h>`

use std::ffi::c_int;

use super::launch::{reduction, source_rows};
use crate::base::element::Float;
use crate::base::error::Result;
use crate::base::operand::Layout;
use crate::capi::boundary::geometry::{MatrixDim, dim3};
use crate::capi::boundary::legacy::{Call, legacy_symbols};
use crate::ops::{elementwise, gather, reduce, softmax};

const ALL: usize = usize::MAX;

legacy_symbols! {
    Anywhere, |call|

    /// Overwrites mat with `value`.
    fn cudaF_set_const / cudaD_set_const(Gr: dim3, Bl: dim3, mat: *mut Real, value: Real, d: MatrixDim) {
        elementwise::fill(call.output("mat", mat, d.covered("d", Gr, Bl)?)?, value as _)
    }

    /// Overwrites mat with ln(mat).
    fn cudaF_apply_log / cudaD_apply_log(Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim) {
        let mat = call.output("mat", mat, d.covered("d", Gr, Bl)?)?;
        elementwise::log(mat, *mat, f64::NEG_INFINITY)
    }

    /// Overwrites mat with 0 where the mask is 0.
    fn cudaF_apply_mask / cudaD_apply_mask(
        Gr: dim3, Bl: dim3, mat: *mut Real, mask: *const f32, dmat: MatrixDim, dmask: MatrixDim
    ) {
        let d = dmat.covered("dmat", Gr, Bl)?;
        let mat = call.output("mat", mat, d)?;
        let dmask = dmask.spanning("dmask", d.rows, d.cols)?.cropped(ALL, d.cols);
        elementwise::mask(mat, *mat, call.input("mask", mask, dmask)?)
    }

    /// Moves each cell of mat towards 0 by l1, stopping at 0.
    fn cudaF_apply_l1 / cudaD_apply_l1(Gr: dim3, Bl: dim3, mat: *mut Real, l1: Real, d: MatrixDim) {
        let mat = call.output("mat", mat, d.covered("d", Gr, Bl)?)?;
        elementwise::shrink(mat, *mat, l1 as _)
    }

    /// Multiplies column j of mat by scale[j].
    fn cudaF_scale_cols / cudaD_scale_cols(Gr: dim3, Bl: dim3, mat: *mut Real, scale: *const Real, d: MatrixDim) {
        let d = d.covered("d", Gr, Bl)?;
        let mat = call.output("mat", mat, d)?;
        elementwise::mul(mat, *mat, call.input("scale", scale, d.cropped(1, ALL))?)
    }

    /// Multiplies row i of mat by scale[i].
    fn cudaF_scale_rows / cudaD_scale_rows(Gr: dim3, Bl: dim3, mat: *mut Real, scale: *const Real, d: MatrixDim) {
        let d = d.covered("d", Gr, Bl)?;
        let mat = call.output("mat", mat, d)?;
        elementwise::mul(mat, *mat, call.input("scale", scale, Layout { stride: 1, ..d.cropped(ALL, 1) })?)
    }

    /// Sets dst to alpha * A + beta * dst. With beta = 0, dst is not read.
    fn cudaF_add_scaled / cudaD_add_scaled(
        Gr: dim3, Bl: dim3, alpha: Real, A: *const Real, beta: Real, dst: *mut Real, d: MatrixDim
    ) {
        let d = d.covered("d", Gr, Bl)?;
        let dst = call.output("dst", dst, d)?;
        elementwise::add(dst, alpha as _, call.input("A", A, d)?, beta as _, *dst)
    }

    /// Sets each row of dst to alpha * row + beta * dst. With beta = 0, dst is not read.
    fn cudaF_add_scaled_row / cudaD_add_scaled_row(
        Gr: dim3, Bl: dim3, alpha: Real, row: *const Real, beta: Real, dst: *mut Real, d: MatrixDim
    ) {
        let d = d.covered("d", Gr, Bl)?;
        let dst = call.output("dst", dst, d)?;
        elementwise::add(dst, alpha as _, call.input("row", row, d.cropped(1, ALL))?, beta as _, *dst)
    }

    /// Multiplies mat by A, cell by cell.
    fn cudaF_mul_elem / cudaD_mul_elem(Gr: dim3, Bl: dim3, mat: *mut Real, A: *const Real, d: MatrixDim) {
        let d = d.covered("d", Gr, Bl)?;
        let mat = call.output("mat", mat, d)?;
        elementwise::mul(mat, *mat, call.input("A", A, d)?)
    }

    /// Overwrites mat with ln(max(mat, FLT_MIN)).
    fn cudaF_log_elem / cudaD_log_elem(Gr: dim3, Bl: dim3, mat: *mut Real, d: MatrixDim) {
        let mat = call.output("mat", mat, d.covered("d", Gr, Bl)?)?;
        elementwise::log(mat, *mat, f32::MIN_POSITIVE.into())
    }

    /// Sets vec to alpha times the column sums of mat, plus beta * vec, for Gr * Bl columns.
    fn cudaF_add_col_sum / cudaD_add_col_sum(
        Gr: usize, Bl: usize, alpha: Real, mat: *const Real, beta: Real, vec: *mut Real, d: MatrixDim
    ) {
        col_sum(call, alpha as _, mat, beta as _, vec, d.layout("d")?.cropped(ALL, Gr.saturating_mul(Bl)))
    }

    /// As `add_col_sum`, for Gr(1, cols) and Bl(rows, 1).
    fn cudaF_add_col_sum_reduce / cudaD_add_col_sum_reduce(
        Gr: dim3, Bl: dim3, alpha: Real, mat: *const Real, beta: Real, vec: *mut Real, d: MatrixDim
    ) {
        let (cols, rows) = reduction(Gr, Bl)?;
        col_sum(call, alpha as _, mat, beta as _, vec, d.layout("d")?.cropped(rows, cols))
    }

    /// Overwrites y with 1 / (1 + e^-x).
    fn cudaF_sigmoid / cudaD_sigmoid(Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim) {
        let d = d.covered("d", Gr, Bl)?;
        elementwise::sigmoid(call.output("y", y, d)?, call.input("x", x, d)?)
    }

    /// Overwrites eout with y * (1 - y) * e.
    fn cudaF_diff_sigmoid / cudaD_diff_sigmoid(
        Gr: dim3, Bl: dim3, eout: *mut Real, e: *const Real, y: *const Real, d: MatrixDim
    ) {
        let d = d.covered("d", Gr, Bl)?;
        let eout = call.output("eout", eout, d)?;
        elementwise::sigmoid_grad(eout, call.input("y", y, d)?, call.input("e", e, d)?)
    }

    /// Overwrites y with the softmax of each row of x, for Gr * Bl rows.
    fn cudaF_softmax / cudaD_softmax(Gr: usize, Bl: usize, y: *mut Real, x: *const Real, d: MatrixDim) {
        let d = d.layout("d")?.cropped(Gr.saturating_mul(Bl), ALL);
        softmax::softmax(call.output("y", y, d)?, call.input("x", x, d)?)
    }

    /// As `softmax`, for Gr(1, rows) and Bl(cols, 1).
    fn cudaF_softmax_reduce / cudaD_softmax_reduce(Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, d: MatrixDim) {
        let (rows, cols) = reduction(Gr, Bl)?;
        let d = d.layout("d")?.cropped(rows, cols);
        softmax::softmax(call.output("y", y, d)?, call.input("x", x, d)?)
    }

    /// Overwrites row i of y with the rows i + off[k] of x side by side, clamped to the rows of x.
    fn cudaF_expand / cudaD_expand(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, off: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        let (y, d_in) = (call.output("y", y, d_out.covered("d_out", Gr, Bl)?)?, d_in.layout("d_in")?);
        if y.is_empty() {
            return Ok(());
        }
        let off = call.input("off", off, Layout::packed(y.cols().div_ceil(d_in.cols.max(1)), 1))?;
        gather::splice(y, call.input("x", x, d_in)?, off)
    }

    /// Overwrites column j of y with column copy_from[j] of x, or with +inf if x has no such column.
    fn cudaF_rearrange / cudaD_rearrange(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, copy_from: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        let y = call.output("y", y, d_out.covered("d_out", Gr, Bl)?)?;
        if y.is_empty() {
            return Ok(());
        }
        let x = call.input("x", x, d_in.spanning("d_in", y.rows(), 0)?)?;
        gather::gather_cols(y, x, call.input("copy_from", copy_from, Layout::packed(y.cols(), 1))?, f64::INFINITY)
    }

    /// Overwrites row i of y with row copy_from[i] of x. Of d_in, only the stride is read.
    fn cudaF_randomize / cudaD_randomize(
        Gr: dim3, Bl: dim3, y: *mut Real, x: *const Real, copy_from: *const c_int, d_out: MatrixDim, d_in: MatrixDim
    ) {
        let y = call.output("y", y, d_out.covered("d_out", Gr, Bl)?)?;
        if y.is_empty() {
            return Ok(());
        }
        let copy_from = call.input("copy_from", copy_from, Layout::packed(y.rows(), 1))?;
        gather::gather_rows(y, source_rows(call, x, d_in.stride("d_in")?, *y, copy_from)?, copy_from)
    }

    /// Overwrites match[i] with 1 if row i of out and of des have their first maximum in one column,
    /// else 0, for Gr * Bl rows.
    fn cudaF_check_class / cudaD_check_class(
        Gr: usize, Bl: usize, out: *const Real, des: *const Real, r#match: *mut c_int, d: MatrixDim
    ) {
        check_class(call, out, des, r#match, d.layout("d")?.cropped(Gr.saturating_mul(Bl), ALL))
    }

    /// As `check_class`, for Gr(1, rows) and Bl(cols, 1).
    fn cudaF_check_class_reduce / cudaD_check_class_reduce(
        Gr: dim3, Bl: dim3, out: *const Real, des: *const Real, r#match: *mut c_int, d: MatrixDim
    ) {
        let (rows, cols) = reduction(Gr, Bl)?;
        check_class(call, out, des, r#match, d.layout("d")?.cropped(rows, cols))
    }
}

#[inline(always)]
fn col_sum<T: Float>(
    call: &Call,
    alpha: f64,
    mat: *const T,
    beta: f64,
    vec: *mut T,
    d: Layout,
) -> Result<()> {
    reduce::col_sum(
        call.output("vec", vec, Layout::packed(1, d.cols))?,
        alpha,
        call.input("mat", mat, d)?,
        beta,
    )
}

#[inline(always)]
fn check_class<T: Float>(
    call: &Call,
    out: *const T,
    des: *const T,
    matches: *mut c_int,
    d: Layout,
) -> Result<()> {
    let matches = call.output("match", matches, Layout::packed(d.rows, 1))?;
    reduce::argmax_match(matches, call.input("out", out, d)?, call.input("des", des, d)?)
}
