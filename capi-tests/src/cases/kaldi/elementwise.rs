use super::prelude::*;
use crate::cases::elementwise::{scaled_sum, sigmoid, sigmoid_grad};

/// `name(y, x, scalars..., d, x_stride)`
macro_rules! unary {
    ($name:ident($($scalar:ident = $choices:expr),*), |$x:ident| $reference:expr) => {
        case!(stringify!($name), |t| {
            let x = t.input();
            let y = t.output(&[&x]);
            $(let $scalar = t.pick(&$choices);)*
            kaldi!(t, $name(..cells(&y), y, x, $($scalar,)* dim(&y), N(x.stride))).succeeds();
            y.expect(|i, j| {
                let $x = x.at(i, j);
                $reference
            });
        })
    };
}

/// `name(y, x, d, x_stride)`, which reads `y` too.
macro_rules! update {
    ($name:ident, |$y:ident, $x:ident| $reference:expr) => {
        case!(stringify!($name), |t| {
            let (y, x) = (t.input(), t.input());
            kaldi!(t, $name(..cells(&y), y, x, dim(&y), N(x.stride))).succeeds();
            y.expect(|i, j| {
                let ($y, $x) = (y.at(i, j), x.at(i, j));
                $reference
            });
        })
    };
}

/// `call` overwrites `y`, given a scalar `a`, and a vector `v` for its rows or its columns.
macro_rules! in_place {
    ($name:literal, |$t:ident, $y:ident, $a:ident, $v:ident: $len:ident| $call:expr, |$i:tt, $j:tt| $reference:expr) => {
        case!($name, |$t| {
            let ($y, $a, $v) = ($t.input(), $t.scalar(), vector($t, $t.$len));
            $call.succeeds();
            $y.expect(|$i, $j| $reference);
        })
    };
}

fn product(alpha: f64, a: f64, b: f64, beta: f64, y: f64) -> Expected {
    blended(alpha, [a * b], beta, y).within(3.0)
}

/// A product with a diagonal matrix from the left or from the right.
fn diagonal(t: &Trial<'_>, from_left: bool) {
    let (is_transposed, alpha, beta) = (t.below(2) == 0, t.scalar(), t.scalar());
    let (y, x) = (t.input(), stored(t, t.rows, t.cols, is_transposed));
    let (v, (down, across)) =
        (t.random(1, if from_left { t.rows } else { t.cols }), strides(&x, is_transposed));
    match from_left {
        true => {
            kaldi!(t, add_diag_vec_mat(..cells(&y), alpha, y, dim(&y), v, x, down, across, beta))
        }
        false => {
            kaldi!(t, add_mat_diag_vec(..cells(&y), alpha, y, dim(&y), x, down, across, v, beta))
        }
    }
    .succeeds();
    y.expect(|i, j| {
        product(
            alpha,
            cell(&x, is_transposed, i, j),
            v.at(0, if from_left { i } else { j }),
            beta,
            y.at(i, j),
        )
    });
}

fn limit(t: &Trial<'_>, name: &str, is_beyond: fn(f64, f64) -> bool) {
    let (v, limit, count) =
        (vector(t, t.cols), t.scalar(), t.typed(DType::F32, 1, t.cols, |_, _| NAN));
    kaldi!(t, [t.typed_name(name)](..line(t.cols), v, limit, count, N(t.cols))).succeeds();
    v.expect(|_, j| Exact(if is_beyond(v.at(0, j), limit) { limit } else { v.at(0, j) }));
    count.expect(|_, j| Exact(is_beyond(v.at(0, j), limit).into()));
}

#[allow(unused_variables, reason = "not every symbol takes all that `in_place!` makes")]
pub const CASES: &[Case] = &[
    unary!(exp(), |x| Ulps(x.exp(), 4.0)),
    unary!(log(), |x| Ulps(x.ln(), 4.0)),
    unary!(sigmoid(), |x| Ulps(sigmoid(x), 4.0)),
    unary!(tanh(), |x| Ulps(x.tanh(), 4.0)),
    unary!(heaviside(), |x| Exact(f64::from(x > 0.0))),
    unary!(exp_special(), |x| Ulps(if x < 0.0 { x.exp() } else { x + 1.0 }, 4.0)),
    unary!(soft_hinge(), |x| if x >= 10.0 { Exact(x) } else { Ulps(x.exp().ln_1p(), 8.0) }),
    unary!(floor(low = [0.0, -1.5, 2.0]), |x| Ulps(x.max(low), 0.0)),
    unary!(ceiling(high = [0.0, -1.5, 2.0]), |x| Ulps(x.min(high), 0.0)),
    unary!(exp_limited(low = [-3.0, -30.0], high = [2.0, 30.0]), |x| Ulps(
        x.max(low).min(high).exp(),
        4.0
    )),
    unary!(pow(power = [2.0, 0.5, -0.5, -1.0, 2.5]), |x| Ulps(x.powf(power), 4.0)),
    unary!(pow_abs(power = [2.0, 0.5, -1.0, 2.5], is_signed = [true, false]), |x| {
        Ulps(x.abs().powf(power) * if is_signed && x < 0.0 { -1.0 } else { 1.0 }, 4.0)
    }),
    update!(mul_elements, |y, x| Exact(y * x)),
    update!(div_elements, |y, x| Exact(y / x)),
    update!(max, |y, x| Ulps(y.max(x), 0.0)),
    update!(min, |y, x| Ulps(y.min(x), 0.0)),
    in_place!(
        "set_const",
        |t, y, a, v: cols| kaldi!(t, set_const(..cells(&y), y, a, dim(&y))),
        |_, _| Exact(a)
    ),
    in_place!("add", |t, y, a, v: cols| kaldi!(t, add(..cells(&y), y, a, dim(&y))), |i, j| Exact(
        y.at(i, j) + a
    )),
    in_place!("scale", |t, y, a, v: cols| kaldi!(t, scale(..cells(&y), y, a, dim(&y))), |i, j| {
        Exact(y.at(i, j) * a)
    }),
    in_place!(
        "invert_elements",
        |t, y, a, v: cols| kaldi!(t, invert_elements(..cells(&y), y, dim(&y))),
        |i, j| { Exact(1.0 / y.at(i, j)) }
    ),
    in_place!(
        "copy_rows_from_vec",
        |t, y, a, v: cols| kaldi!(t, copy_rows_from_vec(..cells(&y), y, dim(&y), v)),
        |_, j| { Exact(v.at(0, j)) }
    ),
    in_place!(
        "copy_cols_from_vec",
        |t, y, a, v: rows| kaldi!(t, copy_cols_from_vec(..cells(&y), y, dim(&y), v)),
        |i, _| { Exact(v.at(0, i)) }
    ),
    in_place!(
        "mul_cols_vec",
        |t, y, a, v: cols| kaldi!(t, mul_cols_vec(..cells(&y), y, v, dim(&y))),
        |i, j| { Exact(y.at(i, j) * v.at(0, j)) }
    ),
    in_place!(
        "mul_rows_vec",
        |t, y, a, v: rows| kaldi!(t, mul_rows_vec(..cells(&y), y, v, dim(&y))),
        |i, j| { Exact(y.at(i, j) * v.at(0, i)) }
    ),
    // Kaldi cuts this grid short, and its kernel loops.
    in_place!(
        "div_rows_vec",
        |t, y, a, v: rows| kaldi!(
            t,
            div_rows_vec(..(Dim3(1, t.rows.div_ceil(4) as u32, 1), Dim3(64, 4, 1)), y, v, dim(&y))
        ),
        |i, j| { Exact(y.at(i, j) / v.at(0, i)) }
    ),
    in_place!(
        "add_vec_to_rows",
        |t, y, a, v: cols| kaldi!(t, add_vec_to_rows(..cells(&y), 0.75, v, a, y, dim(&y))),
        |i, j| { scaled_sum(0.75, v.at(0, j), a, y.at(i, j)) }
    ),
    in_place!(
        "add_vec_to_cols",
        |t, y, a, v: rows| kaldi!(t, add_vec_to_cols(..cells(&y), 0.75, v, a, y, dim(&y))),
        |i, j| { scaled_sum(0.75, v.at(0, i), a, y.at(i, j)) }
    ),
    case!("add_mat", |t| {
        let (is_transposed, alpha) = (t.below(2) == 0, t.scalar());
        let (y, x) = (t.input(), stored(t, t.rows, t.cols, is_transposed));
        kaldi!(
            t,
            add_mat(..cells(&y), alpha, x, y, dim(&y), N(x.stride), u32::from(is_transposed))
        )
        .succeeds();
        y.expect(|i, j| scaled_sum(alpha, cell(&x, is_transposed, i, j), 1.0, y.at(i, j)));
    }),
    case!("add_diag_vec_mat", |t| diagonal(t, true)),
    case!("add_mat_diag_vec", |t| diagonal(t, false)),
    case!("add_mat_mat_elements", |t| {
        let (y, a, b, alpha, beta) =
            (t.input(), t.input(), t.random(t.rows, t.cols), t.scalar(), t.scalar());
        kaldi!(
            t,
            add_mat_mat_elements(
                ..cells(&y),
                y,
                a,
                b,
                dim(&y),
                N(a.stride),
                N(b.stride),
                alpha,
                beta
            )
        )
        .succeeds();
        y.expect(|i, j| product(alpha, a.at(i, j), b.at(i, j), beta, y.at(i, j)));
    }),
    case!("set_mat_mat_div_mat", |t| {
        let (a, b) = (t.input(), t.random(t.rows, t.cols));
        let (c, y) = (t.matrix(t.rows, t.cols, |_, _| t.scalar()), t.output(&[&a]));
        kaldi!(
            t,
            set_mat_mat_div_mat(
                ..cells(&y),
                a,
                b,
                c,
                y,
                dim(&y),
                N(a.stride),
                N(b.stride),
                N(c.stride)
            )
        )
        .succeeds();
        y.expect(|i, j| match c.at(i, j) {
            0.0 => Exact(a.at(i, j)),
            c => Ulps(t.real.round(a.at(i, j) * b.at(i, j)) / c, 1.0),
        });
    }),
    case!("equal_element_mask", |t| {
        let a = t.input();
        let (b, y) = (
            t.matrix(t.rows, t.cols, |i, j| t.pick(&[a.at(i, j), t.value()])),
            t.stale(t.rows, t.cols),
        );
        kaldi!(t, equal_element_mask(..cells(&y), a, b, y, dim(&a), N(b.stride), N(y.stride)))
            .succeeds();
        y.expect(|i, j| Exact(f64::from(a.at(i, j) == b.at(i, j))));
    }),
    case!("ensure_nonzero", |t| {
        let x = t.input();
        let y = t.output(&[&x]);
        kaldi!(t, ensure_nonzero(..cells(&y), x, dim(&x), 1.5, N(y.stride), y)).succeeds();
        y.expect(|i, j| match x.at(i, j) {
            x if x.abs() >= 1.5 => Exact(x),
            x => Exact(if x >= 0.0 { 1.5 } else { -1.5 }),
        });
    }),
    case!("diff_sigmoid and diff_tanh", |t| {
        let (y, e, dx) = (t.input(), t.input(), t.stale(t.rows, t.cols));
        kaldi!(t, diff_sigmoid(..cells(&y), dx, e, y, dim(&dx), N(e.stride), N(y.stride)))
            .succeeds();
        dx.expect(|i, j| sigmoid_grad(y.at(i, j), e.at(i, j)));
        kaldi!(t, diff_tanh(..cells(&y), e, e, y, dim(&e), N(e.stride), N(y.stride))).succeeds();
        e.expect(|i, j| Ulps((-y.at(i, j)).mul_add(y.at(i, j), 1.0) * e.at(i, j), 4.0));
    }),
    case!("parametric_relu and its gradient", |t| {
        let (x, e, y, a, b) =
            (t.input(), t.input(), t.stale(t.rows, t.cols), vector(t, t.cols), vector(t, t.cols));
        let slope = |i, j| if x.at(i, j) > 0.0 { a.at(0, j) } else { b.at(0, j) };
        kaldi!(t, parametric_relu(..cells(&y), y, x, dim(&y), N(x.stride), a, b)).succeeds();
        y.expect(|i, j| Exact(slope(i, j) * x.at(i, j)));
        kaldi!(
            t,
            diff_parametric_relu(..cells(&y), y, e, x, dim(&y), N(e.stride), N(x.stride), a, b)
        )
        .succeeds();
        y.expect(|i, j| Exact(slope(i, j) * e.at(i, j)));
    }),
    // Sixteenths keep the arithmetic exact, and often land on 0.
    case!("regularize_l1", |t| {
        let [w, g] =
            [(); 2].map(|()| t.matrix(t.rows, t.cols, |_, _| (t.below(33) as f64 - 16.0) / 16.0));
        kaldi!(t, regularize_l1(..cells(&w), w, g, 0.125, 0.5, dim(&w), N(g.stride))).succeeds();
        let step = |w: f64, g: f64| match w - 0.125_f64.copysign(w) {
            _ if w == 0.0 => [w, g],
            pulled if (pulled - 0.5 * g > 0.0) != (w > 0.0) => [0.0; 2],
            pulled => [pulled, g],
        };
        w.expect(|i, j| Exact(step(w.at(i, j), g.at(i, j))[0]));
        g.expect(|i, j| Exact(step(w.at(i, j), g.at(i, j))[1]));
    }),
    case!("symbols for vectors", |t| {
        let ([a, b, c, d, x], z, n, beta) =
            ([(); 5].map(|()| vector(t, t.cols)), t.random(1, t.cols), N(t.cols), t.scalar());
        kaldi!(t, one(..line(t.cols), a, n)).succeeds();
        a.expect(|_, _| Exact(1.0));
        kaldi!(t, vec_mul_elements(..line(t.cols), b, x, n)).succeeds();
        b.expect(|_, j| Exact(b.at(0, j) * x.at(0, j)));
        kaldi!(t, vec_apply_exp(..line(t.cols), c, n)).succeeds();
        c.expect(|_, j| Ulps(c.at(0, j).exp(), 4.0));
        kaldi!(t, add_vec_vec(..line(t.cols), -1.5, d, x, z, beta, n)).succeeds();
        d.expect(|_, j| product(-1.5, x.at(0, j), z.at(0, j), beta, d.at(0, j)));
        let v = t.matrix(1, t.cols, |_, _| t.scalar());
        kaldi!(t, replace_value(..line(t.cols), v, n, 1.0, -7.0)).succeeds();
        v.expect(|_, j| Exact(if v.at(0, j) == 1.0 { -7.0 } else { v.at(0, j) }));
    }),
    case!("a vector as a row with a stride of 1", |t| {
        let (y, x) = (t.stale(1, t.cols), vector(t, t.cols));
        let d = crate::call::MatrixDim { stride: 1, ..dim(&y) };
        kaldi!(t, floor(..cells(&y), y, x, 0.5, d, N(1))).succeeds();
        y.expect(|_, j| Exact(x.at(0, j).max(0.5)));
    }),
    case!("vec_apply_floor", |t| limit(t, "vec_apply_floor", |x, limit| x < limit)),
    case!("vec_apply_ceiling", |t| limit(t, "vec_apply_ceiling", |x, limit| x > limit)),
    case!("vec_apply_log", |t| {
        let least = t.pick(&[0.0, -INF]);
        let (v, flag) =
            (t.matrix(1, t.cols, |_, _| t.value().max(least)), t.matrix(1, 1, |_, _| 0.0));
        kaldi!(t, vec_apply_log(..line(t.cols), v, flag, N(t.cols))).succeeds();
        v.expect(
            |_, j| if v.at(0, j) < 0.0 { Exact(v.at(0, j)) } else { Ulps(v.at(0, j).ln(), 4.0) },
        );
        flag.expect(|_, _| Exact(v.values().iter().any(|&v| v < 0.0).into()));
    }),
    case!("set_bias_params", |t| {
        let least = t.pick(&[0.0, -1.0]);
        let (v, a, flag) = (
            t.random(1, t.cols),
            t.matrix(1, t.cols, |_, _| t.between(least, 8.0)),
            t.ints(1, |_| 0),
        );
        kaldi!(t, set_bias_params(..line(t.cols), v, a, 0.25, 3.0, 8.0, flag, N(t.cols)))
            .succeeds();
        v.expect(|_, j| match a.at(0, j) {
            a if a < 0.0 => Exact(v.at(0, j)),
            a => Ulps(v.at(0, j) * (a / 2.0).clamp(1.0 / 3.0, 3.0), 4.0),
        });
        flag.expect(|_, _| Exact(a.values().iter().any(|&a| a < 0.0).into()));
    }),
];
