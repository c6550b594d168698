use super::prelude::*;

const EXPONENTS: [f64; 16] =
    [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 0.5, 0.3, 2.5, -1.0, -2.0, -3.0, -0.5, INF, -INF, NAN];

fn check(t: &Trial<'_>, y: &Matrix, x: &Matrix, exponent: f64) {
    call!(t, rk_pow(*y, *x, exponent));
    y.expect(|i, j| {
        let (x, power) = (x.at(i, j), x.at(i, j).powf(t.real.round(exponent)));
        if x == 0.0 || x.abs() == 1.0 || x.is_infinite() { Exact(power) } else { Ulps(power, 4.0) }
    });
}

pub const CASES: &[Case] = &[
    Case::swept("rk_pow", |t| {
        let x = t.input();
        check(t, &t.output(&[&x]), &x, t.pick(&EXPONENTS));
    }),
    Case::once("rk_pow of special values", |t| {
        let subnormal = t.real.min_normal() / 64.0;
        let sizes = [0.0, 1.0, INF, NAN, subnormal, 0.5, 2.0, 1e30];
        let x = t.matrix(2, sizes.len(), |i, j| if i == 0 { sizes[j] } else { -sizes[j] });
        for exponent in EXPONENTS.into_iter().chain([1e30, -1e30, 16_777_215.0]) {
            check(t, &t.random(2, sizes.len()), &x, exponent);
        }
    }),
    Case::once("rk_pow over the whole range of results", |t| {
        let range = -t.real.min_normal().ln();
        // The error of ln x counts most for an x near √2 and a result near overflow.
        for exponent in [0.11, 1.01, -1.7, 7.0, 33.3, range / 0.36, -range / 0.34, 1e4, -3e6] {
            let reach = (range / exponent.abs()).min(range);
            let x = t.matrix(1, 20_000, |_, _| (reach * t.between(-1.0, 1.0)).exp());
            check(t, &t.stale(1, 20_000), &x, exponent);
        }
    }),
];
