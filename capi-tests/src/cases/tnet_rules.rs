//! The worked examples of `docs/compatibility.md`: what TNet's callers rely on, and what is mended.

use super::prelude::*;
use super::tnet::dim;
use crate::call::{Dim3, MatrixDim};

const ONE: Dim3 = Dim3(1, 1, 1);
const TILE: Dim3 = Dim3(16, 16, 1);

fn row(t: &Trial<'_>, values: &[f64]) -> Matrix {
    t.matrix(1, values.len(), |_, j| values[j])
}

/// What both variants of `check_class` say of one row.
fn expect_match(t: &Trial<'_>, out: &[f64], des: &[f64], answer: f64) {
    let (threads, out, des) = (Dim3(out.len() as u32, 1, 1), row(t, out), row(t, des));
    let [serial, tree] = [(); 2].map(|()| t.ints(1, |_| 7));
    legacy!(t, check_class(1_usize, 16_usize, out, des, serial, dim(&out))).succeeds();
    legacy!(t, check_class_reduce(ONE, threads, out, des, tree, dim(&out))).succeeds();
    serial.expect(|_, _| Exact(answer));
    tree.expect(|_, _| Exact(answer));
}

pub const CASES: &[Case] = &[
    Case::once("tnet: only log_elem clamps", |t| {
        let [clamped, plain] = [(); 2].map(|()| row(t, &[0.0, -1.0]));
        legacy!(t, log_elem(ONE, TILE, clamped, dim(&clamped))).succeeds();
        legacy!(t, apply_log(ONE, TILE, plain, dim(&plain))).succeeds();
        clamped.expect(|_, _| Ulps(-87.336_544_750_553_11, 4.0));
        plain.expect(|_, j| Exact([-INF, NAN][j]));
    }),
    Case::once("tnet: the mask clears NaN", |t| {
        let (mat, mask) = (row(t, &[NAN, NAN]), t.typed(DType::F32, 1, 2, |_, j| j as f64));
        legacy!(t, apply_mask(ONE, TILE, mat, mask, dim(&mat), dim(&mask))).succeeds();
        mat.expect(|_, j| Exact([0.0, NAN][j]));
    }),
    Case::once("tnet: add_col_sum_reduce applies beta once", |t| {
        let (mat, vec) = (t.matrix(4, 1, |i, _| i as f64), row(t, &[10.0]));
        legacy!(t, add_col_sum_reduce(ONE, Dim3(4, 1, 1), 1.0, mat, 2.0, vec, dim(&mat)))
            .succeeds();
        vec.expect(|_, _| Exact(26.0));
    }),
    Case::once("tnet: values below -1e20 count", |t| {
        let [serial, tree] = [(); 2].map(|()| row(t, &[-1e30; 3]));
        legacy!(t, softmax(1_usize, 16_usize, serial, serial, dim(&serial))).succeeds();
        legacy!(t, softmax_reduce(ONE, Dim3(3, 1, 1), tree, tree, dim(&tree))).succeeds();
        serial.expect(|_, _| Ulps(1.0 / 3.0, 1.0));
        tree.expect(|_, _| Ulps(1.0 / 3.0, 1.0));
        expect_match(t, &[-3e30, -1e30, -2e30], &[0.0, 1.0, 0.0], 1.0);
    }),
    Case::once("tnet: the first maximum wins a tie", |t| {
        expect_match(t, &[0.0, 1.0, 1.0, 0.0], &[0.0, 1.0, 0.0, 0.0], 1.0);
        expect_match(t, &[0.0, 1.0, 1.0, 0.0], &[0.0, 0.0, 1.0, 0.0], 0.0);
    }),
    Case::once("tnet: a row of NaN matches nothing", |t| {
        expect_match(t, &[NAN, NAN], &[1.0, 0.0], 0.0);
        expect_match(t, &[NAN, NAN], &[NAN, NAN], 0.0);
    }),
    Case::once("tnet: beta = 0 drops a stale NaN", |t| {
        let (a, dst) = (row(t, &[2.0]), [(); 4].map(|()| t.stale(1, 1)));
        legacy!(t, add_scaled(ONE, TILE, 1.0, a, 0.0, dst[0], dim(&a))).succeeds();
        legacy!(t, add_scaled_row(ONE, TILE, 1.0, a, 0.0, dst[1], dim(&a))).succeeds();
        legacy!(t, add_col_sum(1_usize, 1_usize, 1.0, a, 0.0, dst[2], dim(&a))).succeeds();
        legacy!(t, add_col_sum_reduce(ONE, ONE, 1.0, a, 0.0, dst[3], dim(&a))).succeeds();
        dst.iter().for_each(|dst| dst.expect(|_, _| Exact(2.0)));
    }),
    Case::once("tnet: more than 65,535 grid rows, and an empty grid", |t| {
        let mat = t.random(70_000, 1);
        legacy!(t, set_const(Dim3(0, 0, 1), TILE, mat, 5.0, dim(&mat))).succeeds();
        mat.expect(|i, _| Exact(mat.at(i, 0)));
        legacy!(t, softmax_reduce(Dim3(1, 70_000, 1), ONE, mat, mat, dim(&mat))).succeeds();
        mat.expect(|_, _| Exact(1.0));
    }),
    Case::once("tnet: randomize refuses a negative index", |t| {
        let (y, x, copy_from) = (t.stale(2, 3), t.random(2, 3), t.ints(2, |i| [1, -2][i]));
        legacy!(t, randomize(ONE, TILE, y, x, copy_from, dim(&y), dim(&x)))
            .is_refused(RK_ERROR_INDEX, &["copy_from[1] is -2"]);
    })
    .host_only(),
    Case::once("tnet: bad shapes and launches are refused", |t| {
        let (mat, mask) = (t.random(2, 3), t.typed(DType::F32, 1, 3, |_, _| 0.0));
        legacy!(t, apply_log(ONE, TILE, mat, MatrixDim { rows: -2, ..dim(&mat) }))
            .is_refused(RK_ERROR_ARGUMENT, &["d has rows -2"]);
        legacy!(t, apply_log(ONE, TILE, mat, MatrixDim { stride: 2, ..dim(&mat) }))
            .is_refused(RK_ERROR_ARGUMENT, &["cols 3 and stride 2"]);
        legacy!(t, apply_mask(ONE, TILE, mat, mask, dim(&mat), dim(&mask)))
            .is_refused(RK_ERROR_SHAPE, &["dmask is 1 x 3"]);
        legacy!(t, softmax_reduce(ONE, TILE, mat, mat, dim(&mat)))
            .is_refused(RK_ERROR_ARGUMENT, &["Bl.y is 16"]);
        legacy!(t, add_scaled_row(ONE, TILE, 1.0, mat, 1.0, mat, dim(&mat)))
            .is_refused(RK_ERROR_OVERLAP, &["row at"]);
    }),
];
