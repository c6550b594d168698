//! Whatever is built on the elementary functions, in the other three rounding modes.

use super::layers::lrn::Lrn;
use super::layers::shape::Shape;
use super::prelude::*;
use crate::call::{Dim3, MatrixDim};
use crate::host;

/// Runs `call(y)` in each mode. Its results stay within a relative 1e-5 or 1e-10 of those when rounding
/// to nearest, or of `floor` where they are smaller.
fn holds_in_each_mode(t: &Trial<'_>, [rows, cols]: [usize; 2], floor: f64, call: impl Fn(&Matrix)) {
    let tolerance = if t.real == DType::F32 { 1e-5 } else { 1e-10 } / t.real.epsilon();
    let nearest = t.stale(rows, cols);
    call(&nearest);
    let nearest = nearest.result();
    for mode in host::DIRECTED_ROUNDINGS {
        let y = t.stale(rows, cols);
        host::rounding(mode, || call(&y));
        y.expect(|i, j| {
            let value = nearest[i * cols + j];
            Epsilons(value, tolerance * value.abs().max(floor))
        });
    }
}

/// Either sign, from 1e-9 to about 80.
fn spread(t: &Trial<'_>, [rows, cols]: [usize; 2]) -> Matrix {
    t.matrix(rows, cols, |_, _| t.pick(&[-1.0, 1.0]) * 10_f64.powf(t.between(-9.0, 1.9)))
}

pub const CASES: &[Case] = &[
    Case::once("elementary functions in each rounding mode", |t| {
        let shape @ [rows, cols] = [3, 9001];
        let (x, positive) =
            (spread(t, shape), t.matrix(rows, cols, |_, _| t.between(-9.0, 9.0).exp()));
        holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_exp(*y, x)));
        holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_tanh(*y, x)));
        holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_sigmoid(*y, x)));
        holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_log(*y, positive, -INF)));
        for p in [-7.3, 0.4, 5.0] {
            holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_pow(*y, positive, p)));
        }
    })
    .host_only(),
    Case::once("softmax, norms and LRN in each rounding mode", |t| {
        for shape @ [rows, cols] in [[1, 20], [40, 7], [9, 300], [1, 60_000]] {
            let x = t.matrix(rows, cols, |_, _| t.between(-9.0, 9.0));
            holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_softmax(*y, x)));
            holds_in_each_mode(t, shape, 1.0, |y| call!(t, rk_log_softmax(*y, x)));
            holds_in_each_mode(t, [rows, 1], 0.0, |y| call!(t, rk_row_norm(*y, x, 2.5)));
            let lrn = Lrn::new(Shape::new(cols, &[]), 5, [1e-4, 0.75, 1.0]);
            holds_in_each_mode(t, shape, 0.0, |y| call!(t, rk_lrn(*y, x, &raw const lrn)));
        }
    })
    .host_only(),
    Case::once("squares that overflow in each rounding mode", |t| {
        let large = t.real.min_normal().sqrt().recip();
        let x = t.matrix(300, 40, |_, _| large * t.between(-1.0, 1.0));
        holds_in_each_mode(t, [x.rows, 1], 0.0, |y| call!(t, rk_row_norm(*y, x, 2.0)));
        holds_in_each_mode(t, [1, x.cols], 0.0, |y| call!(t, rk_col_var(*y, x)));
    })
    .host_only(),
    Case::once("gauss_rand in each rounding mode", |t| {
        const LEN: usize = 500;
        let seeds = [(); 4].map(|()| [(); LEN].map(|()| 200 + t.below(1 << 30) as i64));
        let (one, block) = (Dim3(1, 1, 1), Dim3(LEN as u32, 1, 1));
        let d = MatrixDim { rows: 1, cols: LEN as i32, stride: LEN as i32 };
        holds_in_each_mode(t, [1, LEN], 1.0, |y| {
            let z = seeds.map(|words| t.ints(LEN, |j| words[j]));
            legacy!(t, gauss_rand(one, block, *y, z[0], z[1], z[2], z[3], d)).succeeds();
            z.iter().for_each(|words| drop(words.result()));
        });
    })
    .host_only(),
];
