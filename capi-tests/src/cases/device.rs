//! What only a device does: indices that are checked late, and the edges of the launch plans.

use super::bitcode::path;
use super::prelude::*;
use super::reduce::col_sum;
use super::softmax::softmax;
use super::tnet::dim;
use crate::call::{Dim3, Outcome};

fn reports(outcome: Outcome<'_>, index: i64, limit: usize) {
    let message = text("rk_last_error");
    assert_eq!(outcome.status, RK_ERROR_INDEX, "the last message is {message:?}");
    assert!(message.contains(&format!("of {index}; expected at least 0 and less than {limit}")));
}

/// Makes a call on labels [1, bad], and checks that it equals the same call on the good label alone.
fn skips_the_bad_label(
    t: &Trial<'_>,
    shape: impl Fn(usize) -> [usize; 2],
    call: impl for<'a> Fn(&'a Trial<'a>, &Matrix, &Matrix, usize) -> Outcome<'a>,
) {
    let output = |batch| t.matrix(shape(batch)[0], shape(batch)[1], |_, _| 7.0);
    let alone = output(1);
    call(t, &alone, &t.integers(1, |_| 1), 1).succeeds();
    let expected = alone.result();
    assert!(expected.iter().any(|&cell| cell != 7.0));
    for bad in [3, -1] {
        let both = output(2);
        reports(call(t, &both, &t.integers(2, |i| [1, bad][i]), 2), bad, 3);
        both.expect(|i, j| Exact(expected.get(i * both.cols + j).copied().unwrap_or(7.0)));
    }
}

fn twos(t: &Trial<'_>, rows: usize, cols: usize) -> Matrix {
    t.matrix(rows, cols, |_, _| 2.0)
}

pub const CASES: &[Case] = &[
    Case::once("device: a bad label is skipped and reported", |t| {
        assert_eq!(path(3, 1).len(), 2);
        let (cells, rows) = (|batch| [batch, 2], |batch| [batch, 5]);
        skips_the_bad_label(t, cells, |t, y, labels, _| {
            attempt!(t, rk_bitcode_add(*y, 3_usize, *labels, twos(t, 1, 2)))
        });
        skips_the_bad_label(t, cells, |t, y, labels, n| {
            attempt!(t, rk_bitcode_mul(*y, 3_usize, *labels, twos(t, 2, 5), twos(t, n, 5)))
        });
        skips_the_bad_label(t, rows, |t, y, labels, n| {
            attempt!(
                t,
                rk_bitcode_mul_grad_input(*y, 3_usize, *labels, twos(t, n, 2), twos(t, 2, 5))
            )
        });
        let (bias, weight, sums) = (|_| [1, 2], |_| [2, 5], |batch| [batch, 1]);
        skips_the_bad_label(t, bias, |t, y, labels, n| {
            attempt!(t, rk_bitcode_add_grad(*y, 3_usize, *labels, twos(t, n, 2)))
        });
        skips_the_bad_label(t, weight, |t, y, labels, n| {
            attempt!(
                t,
                rk_bitcode_mul_grad_weight(*y, 3_usize, *labels, twos(t, n, 2), twos(t, n, 5))
            )
        });
        skips_the_bad_label(t, sums, |t, y, labels, n| {
            attempt!(t, rk_bitcode_sum(*y, 3_usize, *labels, twos(t, n, 2), 1.0))
        });
        let (cells, labels) = (twos(t, 2, 2), t.integers(2, |i| [2, 3][i]));
        reports(attempt!(t, rk_bitcode_sub(cells, 3_usize, labels)), 3, 3);
        cells.expect(|i, j| Exact(2.0 - f64::from(i == 0 && path(3, 2)[j].1)));
    })
    .device_only(),
    Case::once("device: a bad row is skipped and reported", |t| {
        let (x, y) = (t.random(4, 5), t.random(3, 5));
        let expect_skipped =
            |y: &Matrix| y.expect(|i, j| Exact(if i == 1 { y.at(i, j) } else { x.at(3, j) }));
        reports(attempt!(t, rk_gather_rows(y, x, t.integers(3, |i| [3, 4, 3][i]))), 4, 4);
        expect_skipped(&y);
        // TNet gives no height, but these lie outside any allocation.
        for bad in [-1, 1 << 30] {
            let (y, copy_from) = (t.random(3, 5), t.ints(3, |i| [3, bad, 3][i]));
            let (grid, block) = (Dim3(1, 1, 1), Dim3(16, 16, 1));
            let outcome = legacy!(t, randomize(grid, block, y, x, copy_from, dim(&y), dim(&x)));
            assert_eq!(outcome.status, RK_ERROR_INDEX);
            expect_skipped(&y);
        }
    })
    .device_only(),
    Case::once("device: rows about as long as a warp or a block can hold", |t| {
        let (warp, block) = (4096 / t.real.size(), (64 << 10) / t.real.size());
        for cols in [warp, block].into_iter().flat_map(|len| [len - 3, len, len + 1]) {
            // Rows of an odd stride each have another alignment.
            let x = t.strided(t.real, [4, cols, cols | 1], |_, _| t.between(-8.0, 8.0));
            let y = t.stale(4, cols);
            call!(t, rk_softmax(y, x));
            y.expect(softmax(&x, cols));
        }
    })
    .device_only(),
    Case::once("device: segments of a row that differ wildly", |t| {
        const LEN: usize = 40_000;
        let x = t.matrix(5, LEN, |i, j| match (i, j < LEN - 9) {
            (0, true) | (1, _) => -INF,
            (2, true) => -1e30,
            (3, false) => NAN,
            (4, false) => INF,
            _ => t.between(-8.0, 8.0),
        });
        let y = t.stale(5, LEN);
        call!(t, rk_softmax(y, x));
        y.expect(softmax(&x, LEN));
    })
    .device_only(),
    Case::once("device: rows with more segments than a block has threads", |t| {
        let cols = 257 * (32 << 10) / t.real.size();
        let x = t.matrix(2, cols, |_, _| t.between(-8.0, 8.0));
        let (y, dy) = (t.stale(2, cols), t.random(2, cols / 2));
        call!(t, rk_softmax(y, x));
        y.expect(softmax(&x, cols));
        // A gradient holds two inputs, so its segments are half as long. With y = 0, dx = dy - Σ dy.
        let (zeros, sums) = (
            t.matrix(2, dy.cols, |_, _| 0.0),
            [0, 1].map(|i| Sum::of(dy.row(i).iter().map(|dy| -dy))),
        );
        call!(t, rk_log_softmax_grad(dy, zeros, dy));
        dy.expect(|i, j| sums[i].plus(dy.at(i, j)).within(16.0));
    })
    .device_only(),
    Case::once("device: bands of several strips", |t| {
        let (x, y) = (t.random(1100, 1001), t.random(1, 1001));
        call!(t, rk_col_sum(y, 2.0, x, 0.5));
        y.expect(|_, j| col_sum(2.0, &x, x.rows, j, 0.5, y.at(0, j)));
    })
    .device_only(),
];
