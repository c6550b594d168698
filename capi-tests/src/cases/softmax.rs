use super::prelude::*;

/// Each row's maximum and Σ e^(x - maximum). The sum is NaN for a row that has no softmax.
pub fn normalisers(x: &Matrix, cols: usize) -> Vec<(f64, f64)> {
    let normaliser = |row: &[f64]| {
        let max = row.iter().copied().fold(-INF, f64::max);
        (max, Sum::of(row.iter().map(|x| (x - max).exp())).value())
    };
    (0..x.rows).map(|i| normaliser(&x.row(i)[..cols])).collect()
}

/// The softmax of the first `cols` columns. Rounding x - max costs up to its size in ULP.
pub fn softmax(x: &Matrix, cols: usize) -> impl Fn(usize, usize) -> Expected {
    let normalisers = normalisers(x, cols);
    move |i, j| {
        let (max, sum) = normalisers[i];
        let shifted = x.at(i, j) - max;
        // In double, the reference must not suffer that rounding itself.
        let lost = Sum::of([x.at(i, j), -max, -shifted]).value();
        let value = shifted.exp().mul_add(lost, shifted.exp()) / sum;
        if shifted == -INF { Exact(0.0 / sum) } else { Ulps(value, 16.0 - shifted) }
    }
}

pub fn log_softmax(x: &Matrix) -> impl Fn(usize, usize) -> Expected {
    let normalisers = normalisers(x, x.cols);
    move |i, j| {
        let value = (x.at(i, j) - normalisers[i].0) - normalisers[i].1.ln();
        Epsilons(value, 8.0 + 4.0 * value.abs())
    }
}

fn check_softmax_grad(t: &Trial<'_>, dx: &Matrix, y: &Matrix, dy: &Matrix) {
    call!(t, rk_softmax_grad(*dx, *y, *dy));
    expect_softmax_grad(dx, y, dy);
}

pub fn expect_softmax_grad(dx: &Matrix, y: &Matrix, dy: &Matrix) {
    let dots = row_sums(y.rows, y.cols, |i, j| y.at(i, j) * dy.at(i, j));
    dx.expect(|i, j| {
        let (y, dy) = (y.at(i, j), dy.at(i, j));
        Epsilons(y * (dy - dots[i].value()), y.abs() * (2.0 * dy.abs() + 16.0 * dots[i].magnitude))
    });
}

fn check_log_softmax_grad(t: &Trial<'_>, dx: &Matrix, y: &Matrix, dy: &Matrix) {
    call!(t, rk_log_softmax_grad(*dx, *y, *dy));
    expect_log_softmax_grad(dx, y, dy);
}

pub fn expect_log_softmax_grad(dx: &Matrix, y: &Matrix, dy: &Matrix) {
    let sums = row_sums(y.rows, y.cols, |i, j| dy.at(i, j));
    dx.expect(|i, j| {
        let (p, dy) = (y.at(i, j).exp(), dy.at(i, j));
        Epsilons(dy - p * sums[i].value(), dy.abs() + 16.0 * p * sums[i].magnitude)
    });
}

fn row_sums(rows: usize, cols: usize, term: impl Fn(usize, usize) -> f64) -> Vec<Sum> {
    (0..rows).map(|i| Sum::of((0..cols).map(|j| term(i, j)))).collect()
}

pub const CASES: &[Case] = &[
    Case::swept("rk_softmax", |t| {
        let x = t.input();
        let y = t.output(&[&x]);
        call!(t, rk_softmax(y, x));
        y.expect(softmax(&x, t.cols));
    }),
    Case::swept("rk_log_softmax", |t| {
        let x = t.input();
        let y = t.output(&[&x]);
        call!(t, rk_log_softmax(y, x));
        y.expect(log_softmax(&x));
    }),
    Case::swept("rk_softmax_grad", |t| {
        let (y, dy) = (t.random(t.rows, t.cols), t.random(t.rows, t.cols));
        check_softmax_grad(t, &t.output(&[&y, &dy]), &y, &dy);
    }),
    Case::swept("rk_log_softmax_grad", |t| {
        let (y, dy) =
            (t.matrix(t.rows, t.cols, |_, _| t.between(-9.0, 0.0)), t.random(t.rows, t.cols));
        check_log_softmax_grad(t, &t.output(&[&y, &dy]), &y, &dy);
    }),
    Case::once("softmax that is streamed", |t| {
        let (rows, cols) = ((15 << 20) / t.real.size() / 1027, 1027);
        let cell = |i, j| if i == 9 * j { t.pick(&[-INF, INF, NAN]) } else { t.between(-8.0, 8.0) };
        let (x, y) = (t.matrix(rows, cols, cell), t.stale(rows, cols));
        call!(t, rk_softmax(y, x));
        y.expect(softmax(&x, cols));
        call!(t, rk_log_softmax(y, x));
        y.expect(log_softmax(&x));
    })
    .host_only(),
    Case::once("softmax gradients that are streamed", |t| {
        let (rows, cols) = ((10 << 20) / t.real.size() / 1027, 1027);
        let (y, dy) = (t.matrix(rows, cols, |_, _| t.between(-9.0, 0.0)), t.random(rows, cols));
        let dx = t.stale(rows, cols);
        check_softmax_grad(t, &dx, &y, &dy);
        check_log_softmax_grad(t, &dx, &y, &dy);
    })
    .host_only(),
    Case::once("softmax of long rows whose parts differ", |t| {
        // What the thirds of each row lie near.
        let thirds = [
            [0.0, 60.0, -30.0],
            [-INF, -1e30, -INF],
            [-1000.0, -INF, 1000.0],
            [-INF, -INF, -INF],
            [0.0, 0.0, INF],
            [-INF, NAN, 0.0],
        ];
        let cell = |i: usize, j: usize| thirds[i][j / 17_001] + t.between(-8.0, 8.0);
        let (x, y) = (t.matrix(thirds.len(), 51_003, cell), t.stale(thirds.len(), 51_003));
        // One thread takes whole rows, and three share each.
        let results = [1_usize, 3].map(|threads| {
            call!(t, rk_set_num_threads(threads));
            call!(t, rk_log_softmax(y, x));
            y.expect(log_softmax(&x));
            call!(t, rk_softmax(y, x));
            y.expect(softmax(&x, x.cols));
            y.bytes()
        });
        assert!(results[0] == results[1], "the threads change the bits");
    })
    .host_only(),
    Case::once("softmax of a row whose pieces must grow", |t| {
        let x = t.random(1, (9 << 20) / t.real.size());
        call!(t, rk_softmax(x, x));
        x.expect(softmax(&x, x.cols));
    })
    .host_only(),
    Case::once("softmax of extreme rows", |t| {
        let rows = [
            ([-250.0, 378.0, -293.0], [0.0, 1.0, 0.0]),
            ([-INF, 1e8, 1e8], [0.0, 0.5, 0.5]),
            ([-INF, -INF, -INF], [NAN; 3]),
            ([0.0, INF, 1.0], [NAN; 3]),
            ([NAN, 0.0, -INF], [NAN; 3]),
        ];
        let (x, y) = (t.matrix(rows.len(), 3, |i, j| rows[i].0[j]), t.random(rows.len(), 3));
        call!(t, rk_softmax(y, x));
        y.expect(|i, j| Epsilons(rows[i].1[j], 1e-20));
        let large = t.matrix(1, 2, |_, _| 1e8);
        call!(t, rk_log_softmax(large, large));
        large.expect(|_, _| Ulps(-std::f64::consts::LN_2, 4.0));
    }),
];
