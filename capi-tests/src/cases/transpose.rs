use super::prelude::*;

pub const CASES: &[Case] = &[
    Case::swept("rk_transpose", |t| {
        let (x, y) =
            (t.input(), t.strided(t.real, [t.cols, t.rows, t.rows + t.below(3)], |_, _| 7.0));
        call!(t, rk_transpose(y, x));
        y.expect(|i, j| Exact(x.at(j, i)));
    }),
    Case::once("rk_transpose of integers", |t| {
        let [y, x] = [(35, 19), (19, 35)].map(|(rows, cols)| {
            t.strided(t.integer, [rows, cols, cols], |_, _| (t.bits() as i32).into())
        });
        call!(t, rk_transpose(y, x));
        y.expect(|i, j| Exact(x.at(j, i)));
    }),
    Case::once("rk_transpose larger than the cache", |t| {
        let (rows, cols) = (1021, (25 << 20) / t.real.size() / 1021);
        let x = t.matrix(rows, cols, |i, j| (i * cols + j) as f64);
        let y = t.strided(t.real, [cols, rows, 1024], |_, _| NAN);
        call!(t, rk_transpose(y, x));
        y.expect(|i, j| Exact(x.at(j, i)));
    })
    .host_only(),
];
