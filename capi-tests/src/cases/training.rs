//! Initial weights, biases and the loss.

use super::prelude::*;
use super::softmax::{normalisers, softmax};

const IGNORE_LABEL: i64 = -100;

/// The trial's columns, cut into channels of one length.
fn channels(t: &Trial<'_>) -> usize {
    let divisors = (1..=t.cols.max(1)).filter(|&count| t.cols.is_multiple_of(count));
    t.pick(&divisors.collect::<Vec<_>>())
}

fn drawn(t: &Trial<'_>, y: Matrix, is_normal: bool, [a, b]: [f64; 2], seed: u64) -> Vec<f64> {
    y.any_shape.set(true);
    if is_normal {
        call!(t, rk_normal(y, a, b, seed))
    } else {
        call!(t, rk_uniform(y, a, b, seed))
    }
    y.result()
}

/// The mean of the values' powers.
fn moment(values: &[f64], centre: f64, power: i32) -> f64 {
    values.iter().map(|value| (value - centre).powi(power)).sum::<f64>() / values.len() as f64
}

pub const CASES: &[Case] = &[
    Case::swept("rk_cross_entropy", |t| {
        let x = if t.cols == 0 { t.random(t.rows, 1) } else { t.input() };
        let labels = t.integers(t.rows, |_| {
            t.pick(&[t.below(x.cols) as i64, t.below(x.cols) as i64, IGNORE_LABEL])
        });
        let (rows, cols) = t.pick(&[(t.rows, 1), (1, t.rows)]);
        let loss = t.stale(rows, cols);
        let dx = (t.cols > 0 && t.below(3) > 0).then(|| t.output(&[&x]));
        call!(t, rk_cross_entropy(loss, dx, x, labels));
        let (normalisers, label) =
            (normalisers(&x, x.cols), |i: usize| labels.values()[i] as usize);
        let is_ignored = |i: usize| labels.values()[i] == IGNORE_LABEL as f64;
        loss.expect(|i, j| {
            if is_ignored(i + j) {
                return Exact(0.0);
            }
            let (max, sum) = normalisers[i + j];
            let value = sum.ln() - (x.at(i + j, label(i + j)) - max);
            Epsilons(value, 8.0 + 4.0 * value.abs())
        });
        let (Some(dx), softmax) = (dx, softmax(&x, x.cols)) else { return };
        dx.expect(|i, j| match normalisers[i] {
            _ if is_ignored(i) => Exact(0.0),
            (max, sum) if j == label(i) => Epsilons((x.at(i, j) - max).exp() / sum - 1.0, 16.0),
            _ => softmax(i, j),
        });
    }),
    Case::once("rk_cross_entropy reports a bad label", |t| {
        for bad in [-1, -99, -101, 5] {
            let (loss, dx, x) = (t.stale(1, 1), t.stale(1, 5), t.random(1, 5));
            attempt!(t, rk_cross_entropy(loss, dx, x, t.integers(1, |_| bad)))
                .is_refused_or_skipped();
        }
    }),
    Case::swept("rk_bias", |t| {
        let (x, bias) = (t.input(), t.random(1, channels(t)));
        let y = t.output(&[&x]);
        call!(t, rk_bias(y, x, bias));
        y.expect(|i, j| Exact(x.at(i, j) + bias.at(0, j / (t.cols / bias.cols))));
    }),
    Case::swept("rk_bias_grad", |t| {
        let (d_bias, dy) = (t.stale(1, channels(t)), t.random(t.rows, t.cols));
        dy.any_shape.set(true);
        call!(t, rk_bias_grad(d_bias, dy));
        let plane = t.cols / d_bias.cols;
        d_bias.expect(|_, channel| {
            Sum::of((0..t.rows).flat_map(|i| dy.row(i)[channel * plane..][..plane].to_vec()))
                .within(16.0)
        });
    }),
    Case::once("rk_bias refuses channels that do not divide a row", |t| {
        attempt!(t, rk_bias(t.stale(2, 7), t.random(2, 7), t.random(1, 3)))
            .is_refused(RK_ERROR_SHAPE, &["bias has 3 channels", "7 columns of x"]);
        attempt!(t, rk_bias_grad(t.stale(1, 0), t.random(2, 7)))
            .is_refused(RK_ERROR_SHAPE, &["d_bias has 0 channels"]);
    }),
    Case::swept("rk_uniform and rk_normal number the cells row by row", |t| {
        let seed = t.bits();
        for is_normal in [false, true] {
            let [matrix, row] = [(t.rows, t.cols), (1, t.rows * t.cols)]
                .map(|(rows, cols)| drawn(t, t.stale(rows, cols), is_normal, [-1.0, 2.0], seed));
            assert_eq!(matrix, row);
        }
    })
    .host_only(),
    Case::once("rk_uniform and rk_normal have their distributions", |t| {
        let draw = |is_normal, scalars, seed| drawn(t, t.stale(400, 500), is_normal, scalars, seed);
        let (uniform, normal) = (draw(false, [-1.0, 5.0], 1), draw(true, [2.0, 3.0], 1));
        assert!(uniform.iter().all(|value| (-1.0..=5.0).contains(value)));
        assert_ne!(uniform, draw(false, [-1.0, 5.0], 2));
        for (values, variance, kurtosis) in [(uniform, 3.0, 1.8), (normal, 9.0, 3.0)] {
            let [mean, second, fourth] = [1, 2, 4].map(|power| moment(&values, 2.0, power));
            assert!(
                mean.abs() < 0.03 && (second / variance - 1.0).abs() < 0.015,
                "{mean} {second}"
            );
            assert!((fourth / (second * second) - kurtosis).abs() < 0.05, "{fourth}");
        }
        // The stream is a stored format: Philox's words for the counters [0, 0, 0, 0] and [0, 0, 1, 0].
        let first = match t.real {
            DType::F32 => f64::from(0x66_27e8 + 1) / 2_f64.powi(24),
            _ => ((0x8445_15e1_f08d_6eaa_u64 >> 11) + 1) as f64 / 2_f64.powi(53),
        };
        assert_eq!(draw(false, [0.0, 1.0], 0)[0], first);
    })
    .host_only(),
    Case::once("a setting that floats cannot hold is refused", |t| {
        let [y, x] = [0; 2].map(|_| t.typed(DType::F32, 2, 2, |_, _| 1.0));
        let (row, indices) = (t.typed(DType::F32, 1, 2, |_, _| 1.0), t.integers(2, |_| 0));
        for bad in [1e300, -3.5e38, 1e-50] {
            let refused = |name, outcome: crate::call::Outcome<'_>| {
                outcome.is_refused(RK_ERROR_ARGUMENT, &[name, "f32 can hold"])
            };
            refused("alpha", attempt!(t, rk_scatter_add_rows(y, bad, x, indices)));
            refused("deviation", attempt!(t, rk_normal(y, 0.0, bad, 0_u64)));
            refused("value", attempt!(t, rk_fill(row, bad)));
            refused("shift", attempt!(t, rk_affine(y, x, 1.0, bad)));
            refused("beta", attempt!(t, rk_gemm(y, 1.0, x, 0_u32, x, 0_u32, bad)));
            refused("relative", attempt!(t, rk_row_close(indices, x, x, 0.0, bad)));
        }
        for edge in [3.402_823_5e38, 1e-45, -INF] {
            let y = t.typed(DType::F32, 1, 2, |_, _| 1.0);
            call!(t, rk_fill(y, edge));
            y.expect(|_, _| Exact(edge));
        }
    }),
    Case::once("rk_uniform and rk_normal refuse what is no distribution", |t| {
        let y = t.stale(2, 3);
        attempt!(t, rk_uniform(y, 1.0, 0.0, 0_u64)).is_refused(RK_ERROR_ARGUMENT, &["low is 1"]);
        attempt!(t, rk_uniform(y, 0.0, INF, 0_u64)).is_refused(RK_ERROR_ARGUMENT, &["high is inf"]);
        attempt!(t, rk_normal(y, NAN, 1.0, 0_u64)).is_refused(RK_ERROR_ARGUMENT, &["mean is NaN"]);
        attempt!(t, rk_normal(y, 0.0, -1.0, 0_u64))
            .is_refused(RK_ERROR_ARGUMENT, &["deviation is -1"]);
    }),
];
