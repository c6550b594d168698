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
        // Only the first has rows of whole cache lines. The last tile of the other is shorter than one.
        for (rows, stride) in [(1021, 1024), (1027, 1029)] {
            let cols = (29 << 20) / t.real.size() / rows;
            let x = t.matrix(rows, cols, |i, j| (i * cols + j) as f64);
            let y = t.strided(t.real, [cols, rows, stride], |_, _| NAN);
            call!(t, rk_transpose(y, x));
            y.expect(|i, j| Exact(x.at(j, i)));
        }
    })
    .host_only(),
];
