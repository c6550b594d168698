use super::prelude::*;
use crate::cases::softmax::{expect_log_softmax_grad, expect_softmax_grad, log_softmax, softmax};

/// Rows of one size or another, among them zeros, with the floored mean square of each.
fn with_mean_squares(t: &Trial<'_>, target: f64) -> (Matrix, Vec<(f64, bool)>) {
    let scales: Vec<_> = (0..t.rows).map(|_| t.pick(&[0.0, 1e-15, 1.0, 1.0, 300.0])).collect();
    let x = t.matrix(t.rows, t.cols.max(1), |i, _| {
        scales[i] * t.between(0.1, 1.0).copysign(t.between(-1.0, 1.0))
    });
    let floor = 2_f64.powi(-66) * target * target;
    let mean = |i| Sum::of(x.row(i).iter().map(|x| x * x)).value() / x.cols as f64;
    let means = (0..t.rows).map(|i| (mean(i).max(floor), mean(i) < floor)).collect();
    (x, means)
}

pub const CASES: &[Case] = &[
    case!("softmax_reduce and log_softmax_reduce", |t| {
        let (x, y) = (t.input(), t.stale(t.rows, t.cols));
        kaldi!(t, softmax_reduce(t.rows, 256_usize, y, x, dim(&y), N(x.stride))).succeeds();
        y.expect(softmax(&x, t.cols));
        kaldi!(t, log_softmax_reduce(t.rows, 256_usize, x, x, dim(&x), N(x.stride))).succeeds();
        x.expect(log_softmax(&x));
    }),
    case!("diff_softmax and diff_log_softmax", |t| {
        let ([y, dy], dx) = ([(); 2].map(|()| t.random(t.rows, t.cols)), t.stale(t.rows, t.cols));
        kaldi!(t, diff_softmax(..each_row(t.rows), dx, dim(&dx), y, N(y.stride), dy, N(dy.stride)))
            .succeeds();
        expect_softmax_grad(&dx, &y, &dy);
        kaldi!(
            t,
            diff_log_softmax(..each_row(t.rows), dim(&dy), y, N(y.stride), dy, N(dy.stride), dy)
        )
        .succeeds();
        expect_log_softmax_grad(&dy, &y, &dy);
    }),
    case!("normalize_per_row", |t| {
        let (target, adds_log) = (t.pick(&[1.0, 0.5]), t.below(2) == 0);
        let (x, means) = with_mean_squares(t, target);
        let y = if adds_log || t.below(2) == 0 {
            t.stale(t.rows, x.cols + usize::from(adds_log))
        } else {
            x.clone()
        };
        kaldi!(
            t,
            normalize_per_row(t.rows, 256_usize, y, N(y.stride), x, dim(&x), target, adds_log)
        )
        .succeeds();
        y.expect(|i, j| match means[i].0.sqrt() {
            rms if j == x.cols => Epsilons(rms.ln(), 8.0 + rms.ln().abs()),
            rms => Ulps(x.at(i, j) * target / rms, 16.0),
        });
    }),
    case!("diff_normalize_per_row", |t| {
        let (target, adds_log) = (t.pick(&[1.0, 0.5]), t.below(2) == 0);
        let ((x, means), is_in_place) =
            (with_mean_squares(t, target), !adds_log && t.below(2) == 0);
        let (dy, len) = (t.random(t.rows, x.cols + usize::from(adds_log)), x.cols as f64);
        let dx = if is_in_place { dy.clone() } else { t.random(t.rows, x.cols) };
        kaldi!(
            t,
            diff_normalize_per_row(
                t.rows,
                256_usize,
                dx,
                N(dx.stride),
                x,
                dim(&x),
                dy,
                N(dy.stride),
                target,
                adds_log
            )
        )
        .succeeds();
        let dots: Vec<_> =
            (0..t.rows).map(|i| Sum::of((0..x.cols).map(|j| x.at(i, j) * dy.at(i, j)))).collect();
        dx.expect(|i, j| {
            let (mean, is_floored) = means[i];
            let scale = target / mean.sqrt();
            let along = if is_floored { 0.0 } else { -scale * x.at(i, j) / (len * mean) };
            let from_log = if adds_log {
                dy.at(i, x.cols) * x.at(i, j) / (len * mean.max(2_f64.powi(-66)))
            } else {
                0.0
            };
            let terms = Sum::of([
                if is_in_place { 0.0 } else { dx.at(i, j) },
                scale * dy.at(i, j),
                from_log,
            ]);
            Epsilons(
                terms.value() + along * dots[i].value(),
                16.0 * (terms.magnitude + along.abs() * dots[i].magnitude),
            )
        });
    }),
];
