//! Fills and copies, within one type and from one to another.

use super::prelude::*;
use DType::{F32, F64, I32, I64};

/// A matrix for which another type is no fault.
fn of_any_type(x: Matrix) -> Matrix {
    x.any_type.set(true);
    x
}

fn whole(t: &Trial<'_>) -> f64 {
    (t.bits() as i32).into()
}

fn converted(value: f64, dtype: DType) -> f64 {
    match dtype {
        I32 => (value as i32).into(),
        I64 => value as i64 as f64,
        float => float.round(value),
    }
}

pub const CASES: &[Case] = &[
    Case::swept("rk_fill", |t| {
        let (y, value) = (of_any_type(t.input()), t.value());
        y.any_shape.set(true);
        call!(t, rk_fill(y, value));
        y.expect(|_, _| Exact(value));
    }),
    Case::swept("rk_fill of integers", |t| {
        let y = of_any_type(t.typed(t.integer, t.rows, t.cols, |_, _| whole(t)));
        // As a float, the second would be a signalling NaN.
        let value = t.pick(&[-1.0, 0x7f80_0001.into(), i32::MIN.into(), whole(t)]);
        let value = if t.integer == I64 { value * t.pick(&[1.0, 2_f64.powi(32)]) } else { value };
        y.any_shape.set(true);
        call!(t, rk_fill(y, value));
        y.expect(|_, _| Exact(value));
    }),
    Case::once("rk_fill refuses what integers cannot hold", |t| {
        for (dtype, value) in [(I32, 0.5), (I32, 2_f64.powi(31)), (I64, 2_f64.powi(63)), (I64, NAN)]
        {
            attempt!(t, rk_fill(t.typed(dtype, 2, 3, |_, _| 7.0), value))
                .is_refused(RK_ERROR_ARGUMENT, &["value is", "a whole number"]);
        }
    }),
    Case::swept("rk_copy", |t| {
        let [x, y] = [t.broadcast_input(), t.stale(t.rows, t.cols)].map(of_any_type);
        y.any_shape.set(x.values().len() == 1);
        call!(t, rk_copy(y, x));
        y.expect(|i, j| Exact(x.at(i, j)));
    }),
    Case::swept("rk_copy between any two types", |t| {
        let [to, from] = [(); 2].map(|()| t.pick(&[F32, F64, I32, I64]));
        let [rows, cols] = [t.rows, t.cols].map(|extent| t.pick(&[extent, extent, 1]));
        let value = |_, _| match t.below(3) {
            0 => t.value(),
            1 => whole(t),
            _ => whole(t) * t.pick(&[1.5, 3.0, 2_f64.powi(20)]),
        };
        let x = of_any_type(t.typed(from, rows, cols, |i, j| converted(value(i, j), from)));
        let y = of_any_type(t.typed(to, t.rows, t.cols, |_, _| 7.0));
        y.any_shape.set(rows * cols == 1);
        call!(t, rk_copy(y, x));
        y.expect(|i, j| Exact(converted(x.at(i, j), to)));
    }),
    Case::once("rk_copy to integers rounds towards 0 and saturates", |t| {
        let x = t.matrix(1, 6, |_, j| [-1.75, 1.75, NAN, 1e30, -INF, -0.5][j]);
        for (dtype, end) in [(I32, 2_f64.powi(31)), (I64, 2_f64.powi(63))] {
            let y = t.typed(dtype, 1, 6, |_, _| 7.0);
            call!(t, rk_copy(y, x));
            assert_eq!(y.result(), [-1.0, 1.0, 0.0, end - 1.0, -end, 0.0]);
        }
    }),
];
