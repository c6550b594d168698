use super::prelude::*;
use crate::call::RkMatrix;

/// The sum down column `j` of the first `rows` rows, scaled and added to `beta * old`.
pub fn col_sum(alpha: f64, x: &Matrix, rows: usize, j: usize, beta: f64, old: f64) -> Expected {
    Sum::of((0..rows).map(|i| alpha * x.at(i, j)))
        .plus(if beta == 0.0 { 0.0 } else { beta * old })
        .within(16.0)
}

fn variance(x: &Matrix, j: usize) -> Expected {
    let (column, rows) = ((0..x.rows).map(|i| x.at(i, j)), x.rows as f64);
    let mean = Sum::of(column.clone()).value() / rows;
    let variance = Sum::of(column.map(|x| (x - mean).powi(2))).value() / rows;
    Epsilons(variance, 16.0 * variance)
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
    Case::once("rk_col_sum of short packed rows, with and without some left over", |t| {
        for (rows, cols) in [(98_304, 1), (33_001, 3), (4_111, 31), (1_536, 64)] {
            let (x, y) = (
                t.strided(t.real, [rows, cols, cols], |_, _| t.between(1.0, 2.0)),
                t.random(1, cols),
            );
            call!(t, rk_col_sum(y, 2.0, x, 0.5));
            y.expect(|_, j| col_sum(2.0, &x, rows, j, 0.5, y.at(0, j)));
        }
    })
    .host_only(),
    Case::once("rk_col_sum and rk_col_var across strips and bands", |t| {
        for stride in [2100, 2104] {
            let x =
                t.strided(t.real, [301, 2100, stride], |i, _| (i % 7) as f64 + t.between(0.0, 1.0));
            let (sums, variances) = (t.stale(1, x.cols), t.stale(1, x.cols));
            call!(t, rk_col_sum(sums, 1.0, x, 0.0));
            sums.expect(|_, j| col_sum(1.0, &x, x.rows, j, 0.0, NAN));
            call!(t, rk_col_var(variances, x));
            variances.expect(|_, j| variance(&x, j));
        }
    }),
    Case::once("rk_col_var whose means take more bands than its variances", |t| {
        let x = t.matrix(256, 33_000, |i, j| (i % 2 * (j % 5)) as f64);
        let y = t.stale(1, x.cols);
        call!(t, rk_col_var(y, x));
        y.expect(|_, j| Exact((j % 5).pow(2) as f64 / 4.0));
    })
    .host_only(),
    Case::swept("rk_col_var", |t| {
        // A large mean would swamp the one-pass formula.
        let mean = t.pick(&[0.0, 1000.0]);
        let (x, y) = (t.matrix(t.rows, t.cols, |_, _| mean + t.value()), t.stale(1, t.cols));
        call!(t, rk_col_var(y, x));
        y.expect(|_, j| variance(&x, j));
    }),
    Case::once("rk_col_var of constant columns", |t| {
        for rows in [77, 4099] {
            let (x, y) = (t.matrix(rows, 40, |_, j| 1e6 / (j + 3) as f64), t.stale(1, 40));
            call!(t, rk_col_var(y, x));
            y.expect(|_, _| Exact(0.0));
        }
    }),
    Case::once("rk_col_var whose sums overflow", |t| {
        let (huge, large) = if t.real == DType::F32 { (1e30, 2e18) } else { (1e300, 1e153) };
        let (largest, large) = (3.0 / t.real.min_normal(), t.real.round(large));
        for rows in [6, 1000, 5000] {
            let sign = |i: usize| if i.is_multiple_of(2) { 1.0 } else { -1.0 };
            // One value whose square is out of range, though the variance is not.
            let outlier = t.real.round(2.2 / t.real.min_normal().sqrt());
            let cell = |i: usize, j: usize| match j % 6 {
                0 => huge,
                1 => largest,
                2 => sign(i) * large,
                3 => sign(i) * largest,
                4 => outlier * f64::from(i == 3),
                _ => sign(i) * 0.5_f64.powi(40),
            };
            let (x, y) = (t.matrix(rows, 70, cell), t.stale(1, 70));
            call!(t, rk_col_var(y, x));
            let lone = outlier * (outlier / rows as f64) * (1.0 - 1.0 / rows as f64);
            y.expect(|_, j| match [0.0, 0.0, large * large, INF, lone, 0.5_f64.powi(80)][j % 6] {
                0.0 => Exact(0.0),
                variance => Ulps(variance, 16.0),
            });
        }
    }),
    Case::once("rk_col_var where a sample of the rows misleads", |t| {
        for lift in [0.1, 0.2, 1000.0] {
            let cell =
                |i: usize, _| if i.is_multiple_of(16) { lift } else { 0.0 } + t.between(-1.0, 1.0);
            let (x, y) = (t.matrix(4099, 40, cell), t.stale(1, 40));
            call!(t, rk_col_var(y, x));
            y.expect(|_, j| variance(&x, j));
        }
    }),
    Case::swept("rk_argmax", |t| {
        let (x, index) = (with_ties(t), t.integers(t.rows, |_| -7));
        call!(t, rk_argmax(index, x, RkMatrix::NONE));
        index.expect(|i, j| Exact(first_max(x.row(i + j)).map_or(-1.0, |col| col as f64)));
    }),
    Case::swept("rk_argmax with a mask", |t| {
        let (x, index) = (with_ties(t), t.integers(t.rows, |_| -7));
        let (dtype, rarity) =
            (t.pick(&[DType::F32, DType::F64, t.integer]), t.pick(&[2, t.cols + 1]));
        let flag = |_, _| {
            t.pick(if t.below(rarity) == 0 { &[1.0, i32::MIN as f64] } else { &[0.0, -0.0] })
        };
        let mask = t.typed(dtype, t.rows, t.cols, flag);
        mask.any_type.set(true);
        call!(t, rk_argmax(index, x, mask));
        index.expect(|i, j| {
            let kept =
                (0..t.cols).map(|k| if mask.at(i + j, k) == 0.0 { NAN } else { x.at(i + j, k) });
            Exact(first_max(&kept.collect::<Vec<_>>()).map_or(-1.0, |col| col as f64))
        });
    }),
    Case::once("rk_argmax of long rows", |t| {
        const LEN: usize = 400_000;
        let peaks = [[0, LEN - 1], [LEN - 1; 2], [123_457, 300_001], [LEN; 2]];
        let cell = |i: usize, j| {
            if peaks[i].contains(&j) {
                2.0
            } else if i.is_multiple_of(2) {
                1.0
            } else {
                NAN
            }
        };
        let (x, index) = (t.matrix(4, LEN, cell), t.integers(4, |_| -7));
        call!(t, rk_argmax(index, x, RkMatrix::NONE));
        index.expect(|i, j| Exact(if i + j == 3 { -1.0 } else { peaks[i + j][0] as f64 }));
    }),
    Case::once("rk_argmax of extreme rows", |t| {
        let rows = [
            ([NAN, NAN, NAN], -1.0),
            ([NAN, -INF, -INF], 1.0),
            ([-0.0, 0.0, NAN], 0.0),
            ([1.0, NAN, INF], 2.0),
        ];
        // Alone, among enough rows to be transposed, and at the end of long ones.
        for (height, before) in [(4, 0), (40, 0), (4, 150)] {
            let cell = |i: usize, j: usize| j.checked_sub(before).map_or(NAN, |j| rows[i % 4].0[j]);
            let (x, index) = (t.matrix(height, before + 3, cell), t.integers(height, |_| -7));
            call!(t, rk_argmax(index, x, RkMatrix::NONE));
            index.expect(|i, j| match rows[(i + j) % 4].1 {
                -1.0 => Exact(-1.0),
                col => Exact(col + before as f64),
            });
        }
    }),
];
