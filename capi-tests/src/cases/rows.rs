//! The reductions that give one value for each row.

use super::prelude::*;

/// A row or a column for the results.
fn results(t: &Trial<'_>, len: usize) -> Matrix {
    let (rows, cols) = t.pick(&[(len, 1), (1, len)]);
    t.stale(rows, cols)
}

pub fn dot(a: &[f64], b: &[f64]) -> Expected {
    Sum::of(a.iter().zip(b).map(|(a, b)| a * b)).within(16.0)
}

pub fn peak(row: &[f64]) -> f64 {
    row.iter().fold(0.0, |peak, x| if x.is_nan() || x.abs() > peak { x.abs() } else { peak })
}

pub fn norm(row: &[f64], p: f64) -> Expected {
    let peak = peak(row);
    if p == INF || peak == 0.0 || !peak.is_finite() {
        return Exact(peak);
    }
    let sum = Sum::of(row.iter().map(|x| (x.abs() / peak).powf(p)));
    Ulps(peak * sum.value().powf(1.0 / p), 16.0)
}

fn max(row: &[f64]) -> Expected {
    Ulps(row.iter().copied().fold(-INF, f64::max), 0.0)
}

const ORDERS: [f64; 7] = [2.0, 1.0, INF, 3.0, 1.5, 0.5, 40.0];

pub const CASES: &[Case] = &[
    Case::swept("rk_row_sum", |t| {
        let (x, y) = (t.input(), results(t, t.rows));
        call!(t, rk_row_sum(y, x));
        y.expect(|i, j| Sum::of(x.row(i + j).iter().copied()).within(16.0));
    }),
    Case::swept("rk_row_dot", |t| {
        let (a, b, y) = (t.input(), t.input(), results(t, t.rows));
        call!(t, rk_row_dot(y, a, b));
        y.expect(|i, j| dot(a.row(i + j), b.row(i + j)));
    }),
    Case::swept("rk_row_max", |t| {
        let (x, y) = (t.input(), results(t, t.rows));
        call!(t, rk_row_max(y, x));
        y.expect(|i, j| max(x.row(i + j)));
    }),
    Case::swept("rk_row_norm", |t| {
        let (x, y, p) = (t.input(), results(t, t.rows), t.pick(&ORDERS));
        call!(t, rk_row_norm(y, x, p));
        y.expect(|i, j| norm(x.row(i + j), p));
    }),
    Case::once("rk_row_norm of values whose powers are out of range", |t| {
        let tiny = t.real.min_normal();
        let scales =
            [0.02 / tiny, tiny.sqrt().recip() * 3.0, tiny.sqrt() / 1000.0, tiny * 16.0, 0.0];
        let x = t.matrix(scales.len(), 37, |i, j| {
            if j % 18 == 0 { scales[i] * t.between(-1.0, 1.0) } else { 0.0 }
        });
        for p in ORDERS {
            let y = results(t, x.rows);
            call!(t, rk_row_norm(y, x, p));
            y.expect(|i, j| norm(x.row(i + j), p));
        }
        for p in [0.0, -1.0, -INF, NAN] {
            let y = results(t, x.rows);
            attempt!(t, rk_row_norm(y, x, p))
                .is_refused(RK_ERROR_ARGUMENT, &[&format!("p is {p}")]);
        }
    }),
    Case::once("rk_row_norm of an order that is 0 as a float", |t| {
        let (x, y) = (t.matrix(2, 5, |_, _| 0.0), results(t, 2));
        if t.real == DType::F32 {
            attempt!(t, rk_row_norm(y, x, 1e-50))
                .is_refused(RK_ERROR_ARGUMENT, &["p is 1e-50", "f32"]);
        }
        call!(t, rk_row_norm(y, x, if t.real == DType::F32 { 1e-40 } else { 1e-50 }));
        y.expect(|_, _| Exact(0.0));
    }),
    Case::once("rk_row_norm of many short rows of every kind", |t| {
        let tiny = t.real.min_normal();
        let scales = [0.02 / tiny, 1.0, tiny.sqrt() / 1000.0, tiny * 16.0, 0.0, INF, NAN];
        for cols in [1, 5, 8, 16] {
            let x = t.matrix(75, cols, |i, j| match scales[i % scales.len()] {
                scale if scale.is_finite() => scale * t.between(-1.0, 1.0),
                special if j == i % cols => special,
                _ => t.between(-1.0, 1.0),
            });
            for p in ORDERS.into_iter().filter(|&p| p >= 1.0) {
                let y = results(t, x.rows);
                call!(t, rk_row_norm(y, x, p));
                y.expect(|i, j| norm(x.row(i + j), p));
            }
        }
    }),
    Case::once("rk_row_norm of long rows whose parts differ in scale", |t| {
        let last = [1e-3, 1e30, INF, NAN];
        let cell = |i: usize, j| match j / 40_000 {
            0 => t.between(-1.0, 1.0),
            1 => 0.0,
            _ => last[i],
        };
        let x = t.matrix(last.len(), 100_000, cell);
        for p in [2.0, 1.0, INF, 3.0] {
            let y = results(t, x.rows);
            call!(t, rk_row_norm(y, x, p));
            y.expect(|i, j| norm(x.row(i + j), p));
        }
    }),
    Case::once("rk_row_norm gives the same bits whether threads share rows or each row", |t| {
        let x = t.random(6, 5000);
        let results = [1_usize, 3].map(|threads| {
            call!(t, rk_set_num_threads(threads));
            let y = t.stale(x.rows, 1);
            call!(t, rk_row_norm(y, x, 1.5));
            y.expect(|i, _| norm(x.row(i), 1.5));
            y.result()
        });
        assert_eq!(results[0], results[1]);
    }),
    Case::once("rk_row_dot gives the same bits whether threads share rows or each row", |t| {
        let x = t.random(6, 50_000);
        let results = [1_usize, 3].map(|threads| {
            call!(t, rk_set_num_threads(threads));
            let y = t.stale(x.rows, 1);
            call!(t, rk_row_dot(y, x, x));
            y.expect(|i, _| dot(x.row(i), x.row(i)));
            y.result()
        });
        assert_eq!(results[0], results[1]);
    }),
    Case::once("rk_row_ reductions of one long row, on any number of threads", |t| {
        let x = t.matrix(1, 1_700_003, |_, _| t.between(0.1, 0.1001));
        let results = [1_usize, 3].map(|threads| {
            call!(t, rk_set_num_threads(threads));
            let [sum, square, length, greatest] = [(); 4].map(|()| t.stale(1, 1));
            call!(t, rk_row_sum(sum, x));
            call!(t, rk_row_dot(square, x, x));
            call!(t, rk_row_norm(length, x, 2.0));
            call!(t, rk_row_max(greatest, x));
            sum.expect(|_, _| Sum::of(x.row(0).iter().copied()).within(16.0));
            square.expect(|_, _| dot(x.row(0), x.row(0)));
            length.expect(|_, _| norm(x.row(0), 2.0));
            greatest.expect(|_, _| max(x.row(0)));
            [sum, square, length, greatest].map(|y| y.bytes())
        });
        assert_eq!(results[0], results[1]);
    }),
    Case::swept("rk_row_close", |t| {
        // Integers and halves, so that no rounding decides and many pairs lie right on the bound.
        let (absolute, relative) = (t.pick(&[0.0, 1.0, 2.0]), t.pick(&[0.0, 0.5]));
        let a = t.matrix(t.rows, t.cols, |_, _| t.value().round());
        let change = || if t.below(t.cols + 1) == 0 { t.pick(&[1.0, -2.0, 4.0, INF]) } else { 0.0 };
        let b = t.matrix(t.rows, t.cols, |i, j| a.at(i, j) + change());
        let close = t.integers(t.rows, |_| -7);
        call!(t, rk_row_close(close, a, b, absolute, relative));
        let is_close = |(&a, &b): (&f64, &f64)| {
            a == b || (a - b).abs() < absolute + relative * a.abs().max(b.abs())
        };
        close.expect(|i, j| Exact(a.row(i + j).iter().zip(b.row(i + j)).all(is_close).into()));
    }),
    Case::once("rk_row_close refuses a bad tolerance", |t| {
        let (x, close) = (t.input(), t.integers(t.rows, |_| -7));
        attempt!(t, rk_row_close(close, x, x, -1.0, 0.0))
            .is_refused(RK_ERROR_ARGUMENT, &["absolute is -1"]);
        attempt!(t, rk_row_close(close, x, x, 0.0, NAN))
            .is_refused(RK_ERROR_ARGUMENT, &["relative is NaN"]);
    }),
];
