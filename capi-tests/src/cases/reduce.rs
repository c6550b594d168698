use super::prelude::*;

/// The sum down column `j` of the first `rows` rows, scaled and added to `beta * old`.
pub fn col_sum(alpha: f64, x: &Matrix, rows: usize, j: usize, beta: f64, old: f64) -> Expected {
    Sum::of((0..rows).map(|i| alpha * x.at(i, j)))
        .plus(if beta == 0.0 { 0.0 } else { beta * old })
        .within(16.0)
}

pub fn first_max(row: &[f64]) -> Option<usize> {
    let max = row.iter().copied().fold(-INF, f64::max);
    row.iter().position(|&x| x == max)
}

/// Few distinct values, so that rows have ties.
pub fn with_ties(t: &Trial<'_>) -> Matrix {
    let levels = t.pick(&[0.3, 4.0, 300.0]);
    t.matrix(t.rows, t.cols, |_, _| (t.value() * levels).round())
}

pub const CASES: &[Case] = &[
    Case::swept("rk_col_sum", |t| {
        let (x, alpha, beta) = (t.input(), t.between(0.5, 2.0), t.scalar());
        let y = t.matrix(1, t.cols, |_, _| t.value());
        call!(t, rk_col_sum(y, alpha, x, beta));
        y.expect(|_, j| col_sum(alpha, &x, t.rows, j, beta, y.at(0, j)));
    }),
    Case::once("rk_col_sum of many terms of one sign", |t| {
        let (x, y) = (t.matrix(600_000, 2, |_, _| t.between(0.1, 0.1001)), t.stale(1, 2));
        call!(t, rk_col_sum(y, 1.0, x, 0.0));
        y.expect(|_, j| col_sum(1.0, &x, x.rows, j, 0.0, NAN));
    }),
    Case::swept("rk_argmax", |t| {
        let (x, index) = (with_ties(t), t.integers(t.rows, |_| -7));
        call!(t, rk_argmax(index, x));
        index.expect(|i, j| Exact(first_max(x.row(i + j)).map_or(-1.0, |col| col as f64)));
    }),
    Case::once("rk_argmax of extreme rows", |t| {
        let rows = [
            ([NAN, NAN, NAN], -1.0),
            ([NAN, -INF, -INF], 1.0),
            ([-0.0, 0.0, NAN], 0.0),
            ([1.0, NAN, INF], 2.0),
        ];
        let (x, index) =
            (t.matrix(rows.len(), 3, |i, j| rows[i].0[j]), t.integers(rows.len(), |_| -7));
        call!(t, rk_argmax(index, x));
        index.expect(|i, j| Exact(rows[i + j].1));
    }),
];
