//! ml-rust-cuda's symbols, which take floats in host memory.

use super::prelude::*;
use super::rows::{dot, peak};
use crate::call::{Argument, Call};
use crate::raw;

/// Calls a symbol, and gives its `Outcome` and what it returned.
macro_rules! mats {
    ($trial:expr, $name:ident($($argument:expr),*) -> $result:ty) => {{
        let mut call = Call::new($trial, stringify!($name).into());
        call.takes_unaligned = true;
        let result = raw!($name($(Argument::<f32>::pass(&$argument, &call)),*) -> $result);
        (call.returned(|| raw!(rk_take_error() -> i32)), result)
    }};
    ($trial:expr, $name:ident($($argument:expr),*)) => {
        mats!($trial, $name($($argument),*) -> ()).0
    };
}

fn packed(t: &Trial<'_>, rows: usize, cols: usize, mut value: impl FnMut() -> f64) -> Matrix {
    t.strided(DType::F32, [rows, cols, cols], |_, _| value())
}

fn input(t: &Trial<'_>) -> Matrix {
    packed(t, t.rows, t.cols, || t.value())
}

fn stale(t: &Trial<'_>, rows: usize, cols: usize) -> Matrix {
    packed(t, rows, cols, || NAN)
}

fn are_equal(t: &Trial<'_>, a: &[f64], b: &[f64]) -> bool {
    let [a, b] = [a, b].map(|values| t.typed(DType::F32, 1, values.len(), |_, j| values[j]));
    let (outcome, equal) = mats!(t, eq_mats(a, b, a.cols) -> bool);
    outcome.succeeds();
    equal
}

pub const CASES: &[Case] = &[
    Case::swept("add_mats", |t| {
        let (a, b) = (input(t), input(t));
        let out = t.pick(&[stale(t, t.rows, t.cols), a.clone(), b.clone()]);
        mats!(t, add_mats(a, b, out, t.rows * t.cols)).succeeds();
        out.expect(|i, j| Exact(a.at(i, j) + b.at(i, j)));
    })
    .host_only(),
    Case::swept("mul_scalar_mat", |t| {
        let (x, scalar) = (input(t), DType::F32.round(t.scalar()));
        let out = t.pick(&[stale(t, t.rows, t.cols), x.clone()]);
        mats!(t, mul_scalar_mat(scalar, x, out, t.rows * t.cols)).succeeds();
        out.expect(|i, j| Exact(scalar * x.at(i, j)));
    })
    .host_only(),
    Case::swept("mul_mats", |t| {
        let depth = t.pick(&[0, 1, 7, 33]);
        let [a, b] = [(t.rows, depth), (depth, t.cols)]
            .map(|(rows, cols)| packed(t, rows, cols, || t.between(-1.0, 1.0)));
        let out = stale(t, t.rows, t.cols);
        mats!(t, mul_mats(a, a.rows, a.cols, b, b.rows, b.cols, out)).succeeds();
        out.expect(|i, j| Sum::of((0..depth).map(|k| a.at(i, k) * b.at(k, j))).like_blas());
    })
    .host_only(),
    Case::swept("transpose_mat", |t| {
        let (x, out) = (input(t), stale(t, t.cols, t.rows));
        mats!(t, transpose_mat(x, t.rows, t.cols, out)).succeeds();
        out.expect(|i, j| Exact(x.at(j, i)));
    })
    .host_only(),
    Case::swept("dot_vecs", |t| {
        let (a, b, out) = (input(t), input(t), stale(t, 1, 1));
        mats!(t, dot_vecs(a, b, out, t.rows * t.cols)).succeeds();
        out.expect(|_, _| dot(a.values(), b.values()));
    })
    .host_only(),
    Case::swept("p_norm_vec", |t| {
        let (x, out, p) = (input(t), stale(t, 1, 1), t.pick(&[1.0, 2.0, 3.0, 2.5, 0.0, INF, -INF]));
        mats!(t, p_norm_vec(x, p, out, t.rows * t.cols)).succeeds();
        out.expect(|_, _| match p.is_infinite() {
            true => Exact(peak(x.values())),
            false => Sum::of(x.values().iter().map(|x| x.abs().powf(p))).within(16.0),
        });
    })
    .host_only(),
    Case::swept("eq_mats", |t| {
        let a: Vec<_> = (0..t.rows * t.cols).map(|_| t.between(-1.0, 1.0)).collect();
        let mut b: Vec<_> = a.iter().map(|a| a + t.between(-9e-6, 9e-6)).collect();
        assert!(are_equal(t, &a, &b));
        if !a.is_empty() {
            b[t.below(a.len())] += 2e-5;
            assert!(!are_equal(t, &a, &b));
        }
    })
    .host_only(),
    Case::once("eq_mats of special values", |t| {
        assert!(are_equal(t, &[INF, -INF, 0.0], &[INF, -INF, -0.0]));
        for [a, b] in [[NAN, 1.0], [NAN, NAN], [INF, -INF], [INF, 3e38], [0.0, 1e-5]] {
            assert!(!are_equal(t, &[a], &[b]), "{a} equals {b}");
        }
    })
    .host_only(),
    Case::once("mats outputs that overlap an input, at any address", |_| {
        for skew in [0, 1] {
            let mut room = [0_u32; 6];
            let x = room.as_mut_ptr().cast::<f32>().wrapping_byte_add(skew);
            // SAFETY: five floats fit behind either skew.
            let cells = || unsafe { x.cast::<[f32; 5]>().read_unaligned() };
            // SAFETY: as above.
            unsafe { x.cast::<[f32; 5]>().write_unaligned([1.0, 2.0, 3.0, 4.0, 0.0]) };
            raw!(transpose_mat(x, 2_usize, 2_usize, x) -> ());
            assert_eq!(cells(), [1.0, 3.0, 2.0, 4.0, 0.0]);
            raw!(mul_mats(x, 2_usize, 2_usize, x, 2_usize, 2_usize, x) -> ());
            assert_eq!(cells(), [7.0, 15.0, 10.0, 22.0, 0.0]);
            raw!(add_mats(x, x, x.wrapping_add(1), 4_usize) -> ());
            assert_eq!(cells(), [7.0, 14.0, 30.0, 20.0, 44.0]);
            raw!(dot_vecs(x, x, x, 2_usize) -> ());
            assert_eq!(cells(), [245.0, 14.0, 30.0, 20.0, 44.0]);
        }
    })
    .host_only(),
    Case::once("mats refusals and data symbols", |t| {
        let (x, out, null) = (input(t), stale(t, 5, 5), std::ptr::null::<f32>());
        let (outcome, equal) = mats!(t, eq_mats(null, null, 3_usize) -> bool);
        outcome.is_refused(RK_ERROR_ARGUMENT, &["a is null"]);
        assert!(!equal);
        mats!(t, mul_mats(x, x.rows, x.cols, x, x.rows, x.cols, out))
            .is_refused(RK_ERROR_SHAPE, &["b is 3 x 5; expected 5 x 5"]);
        // SAFETY: each symbol is the address of a `size_t`.
        let sizes = ["SUB_MATRIX_DIM", "SUB_VECTOR_LEN"]
            .map(|name| unsafe { *symbol::<*const usize>(name) });
        assert_eq!(sizes, [32, 256]);
    })
    .host_only(),
];
