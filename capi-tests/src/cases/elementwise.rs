use super::prelude::*;
use crate::call::RkMatrix;

pub fn sigmoid(x: f64) -> f64 {
    if x < 0.0 { x.exp() / (1.0 + x.exp()) } else { 1.0 / (1.0 + (-x).exp()) }
}

pub fn sigmoid_grad(y: f64, dy: f64) -> Expected {
    Ulps(y * (1.0 - y) * dy, 3.0)
}

pub fn scaled_sum(alpha: f64, a: f64, beta: f64, b: f64) -> Expected {
    Sum::of([alpha * a, if beta == 0.0 { 0.0 } else { beta * b }]).within(2.0)
}

pub fn shrunk(x: f64, amount: f64) -> Expected {
    Exact(match x {
        _ if x.abs() < amount => 0.0,
        _ if x > 0.0 => x - amount,
        _ => x + amount,
    })
}

pub fn clamped_log(x: f64, lowest: f64) -> Expected {
    Ulps(if x < lowest { lowest } else { x }.ln(), 4.0)
}

macro_rules! unary {
    ($name:ident, |$x:ident| $reference:expr) => {
        Case::swept(stringify!($name), |t| {
            let x = t.input();
            let y = t.output(&[&x]);
            call!(t, $name(y, x));
            y.expect(|i, j| {
                let $x = x.at(i, j);
                $reference
            });
        })
    };
}

macro_rules! binary {
    ($name:ident, $input:ident, |$a:ident, $b:ident| $reference:expr) => {
        Case::swept(stringify!($name), |t| {
            let (a, b) = (t.$input(), t.$input());
            let y = t.output(&[&a, &b]);
            y.any_shape.set(a.values().len() == 1 && b.values().len() == 1);
            call!(t, $name(y, a, b));
            y.expect(|i, j| {
                let ($a, $b) = (a.at(i, j), b.at(i, j));
                $reference
            });
        })
    };
}

pub const CASES: &[Case] = &[
    unary!(rk_exp, |x| Ulps(x.exp(), 4.0)),
    unary!(rk_sigmoid, |x| Ulps(sigmoid(x), 4.0)),
    unary!(rk_tanh, |x| Ulps(x.tanh(), 4.0)),
    unary!(rk_relu, |x| Exact(if x > 0.0 { x } else { 0.0 })),
    binary!(rk_mul, broadcast_input, |a, b| Exact(a * b)),
    binary!(rk_div, broadcast_input, |a, b| Exact(a / b)),
    binary!(rk_greater, broadcast_input, |a, b| Exact(f64::from(a > b))),
    binary!(rk_sigmoid_grad, input, |y, dy| sigmoid_grad(y, dy)),
    binary!(rk_tanh_grad, input, |y, dy| Ulps((-y).mul_add(y, 1.0) * dy, 4.0)),
    binary!(rk_relu_grad, input, |y, dy| Exact(if y > 0.0 { dy } else { 0.0 })),
    Case::swept("rk_clamp", |t| {
        let (x, low) = (t.input(), t.pick(&[-INF, -1.5, 0.25]));
        let (y, high) = (t.output(&[&x]), t.pick(&[0.25, 2.0, INF]));
        call!(t, rk_clamp(y, x, low, high));
        y.expect(|i, j| Exact(x.at(i, j).clamp(low, high)));
    }),
    Case::once("rk_clamp refuses bounds out of order", |t| {
        for (low, high) in [(1.0, 0.0), (NAN, 0.0), (0.0, NAN)] {
            attempt!(t, rk_clamp(t.stale(2, 3), t.random(2, 3), low, high))
                .is_refused(RK_ERROR_ARGUMENT, &["low is", "high"]);
        }
    }),
    Case::swept("rk_affine", |t| {
        let (x, scale, shift) = (t.input(), t.scalar(), t.scalar());
        let y = t.output(&[&x]);
        call!(t, rk_affine(y, x, scale, shift));
        y.expect(|i, j| match shift {
            0.0 => Exact(scale * x.at(i, j)),
            _ => scaled_sum(scale, x.at(i, j), 1.0, shift),
        });
    }),
    Case::swept("rk_add", |t| {
        let (a, b, alpha, beta) =
            (t.broadcast_input(), t.broadcast_input(), t.scalar(), t.scalar());
        let y = t.output(&[&a, &b]);
        y.any_shape.set(a.values().len() == 1 && b.values().len() == 1);
        call!(t, rk_add(y, alpha, a, beta, b));
        y.expect(|i, j| scaled_sum(alpha, a.at(i, j), beta, b.at(i, j)));
    }),
    Case::swept("rk_shrink", |t| {
        let (x, amount) = (t.input(), t.between(0.0, 3.0));
        let y = t.output(&[&x]);
        call!(t, rk_shrink(y, x, amount));
        y.expect(|i, j| shrunk(x.at(i, j), amount));
    }),
    Case::swept("rk_mask", |t| {
        let flag = |_, _| t.pick(&[0.0, -0.0, 1.0, -3.0, NAN]);
        let (x, mask) = (t.input(), t.typed(t.pick(&[t.real, DType::F32]), t.rows, t.cols, flag));
        let y = t.output(&[&x]);
        call!(t, rk_mask(y, x, mask));
        y.expect(|i, j| Exact(if mask.at(i, j) == 0.0 { 0.0 } else { x.at(i, j) }));
    }),
    Case::swept("rk_log", |t| {
        let (x, lowest) = (t.input(), t.pick(&[-INF, 0.25]));
        let y = t.output(&[&x]);
        call!(t, rk_log(y, x, lowest));
        y.expect(|i, j| clamped_log(x.at(i, j), lowest));
    }),
    Case::once("an output larger than the cache", |t| {
        let cols = 2051;
        let rows = (25 << 20) / t.real.size() / cols;
        let (x, row, y) = (t.random(rows, cols), t.random(1, cols), t.stale(rows, cols));
        call!(t, rk_mul(y, x, row));
        y.expect(|i, j| Exact(x.at(i, j) * row.at(0, j)));
        let indices = t.integers(rows, |_| t.below(rows) as i64);
        call!(t, rk_gather_rows(y, x, indices));
        y.expect(|i, j| Exact(x.at(indices.values()[i] as usize, j)));
    }),
    Case::once("packed outputs that are streamed", |t| {
        // Rows that end inside a cache line, and rows so short that they are joined.
        for cols in [2051, 7] {
            let rows = (15 << 20) / t.real.size() / cols;
            let packed = || t.strided(t.real, [rows, cols, cols], |_, _| t.between(-1.0, 1.0));
            let (x, y) = (packed(), packed());
            let (row, column) = (t.random(1, cols), t.random(rows, 1));
            call!(t, rk_mul(y, x, row));
            y.expect(|i, j| Exact(x.at(i, j) * row.at(0, j)));
            call!(t, rk_mul(y, column, x));
            y.expect(|i, j| Exact(column.at(i, 0) * x.at(i, j)));
            call!(t, rk_exp(y, x));
            y.expect(|i, j| Ulps(x.at(i, j).exp(), 4.0));
            let indices = t.integers(rows, |_| t.below(rows) as i64);
            call!(t, rk_gather_rows(y, x, indices));
            y.expect(|i, j| Exact(x.at(indices.values()[i] as usize, j)));
            let indices =
                t.strided(t.integer, [1, cols, cols], |_, _| t.below(cols + 2) as f64 - 1.0);
            call!(t, rk_gather_cols(y, x, indices, 9.0));
            y.expect(|i, j| {
                Exact(*x.row(i).get(indices.at(0, j) as isize as usize).unwrap_or(&9.0))
            });
        }
    })
    .host_only(),
    Case::once("column blocks of one matrix", |t| {
        let both = t.random(6, 10);
        let block = |first: usize, cols| RkMatrix {
            data: both.address().wrapping_add(first * t.real.size()),
            cols,
            ..RkMatrix::of(&both)
        };
        attempt!(t, rk_exp(block(4, 5), block(0, 5)))
            .is_refused(RK_ERROR_OVERLAP, &["y at", "x at"]);
        call!(t, rk_exp(block(5, 5), block(0, 5)));
        both.expect(
            |i, j| if j < 5 { Exact(both.at(i, j)) } else { Ulps(both.at(i, j - 5).exp(), 4.0) },
        );
    }),
    Case::once("messages name the argument and its value", |t| {
        let (y, x) = (t.stale(2, 3), t.random(1, 3));
        attempt!(t, rk_sigmoid(y, x)).is_refused(RK_ERROR_SHAPE, &["x is 1 x 3; expected 2 x 3"]);
        let short_stride = RkMatrix { stride: 2, ..RkMatrix::of(&y) };
        attempt!(t, rk_sigmoid(short_stride, y))
            .is_refused(RK_ERROR_ARGUMENT, &["y has stride 2", "3 columns"]);
        attempt!(t, rk_sigmoid(y, RkMatrix::NONE)).is_refused(RK_ERROR_ARGUMENT, &["x.dtype is 0"]);
    }),
];
