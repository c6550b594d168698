//! The elementary functions over the whole range of each type.

use super::elementwise::sigmoid;
use super::prelude::*;

struct Function {
    name: &'static str,
    call: fn(&Trial<'_>, &Matrix, &Matrix),
    reference: fn(f64) -> f64,
}

const FUNCTIONS: [Function; 4] = [
    Function { name: "exp", call: |t, y, x| call!(t, rk_exp(*y, *x)), reference: f64::exp },
    Function { name: "log", call: |t, y, x| call!(t, rk_log(*y, *x, -INF)), reference: f64::ln },
    Function { name: "sigmoid", call: |t, y, x| call!(t, rk_sigmoid(*y, *x)), reference: sigmoid },
    Function { name: "tanh", call: |t, y, x| call!(t, rk_tanh(*y, *x)), reference: f64::tanh },
];

/// Checks the bound of 4 ULP, and returns each function's worst error among normal results.
fn worst_errors(t: &Trial<'_>, len: usize, mut value: impl FnMut(usize) -> f64) -> [f64; 4] {
    let (x, y) = (t.matrix(1, len, |_, j| value(j)), t.stale(1, len));
    let worst = FUNCTIONS.map(|Function { name, call, reference }| {
        call(t, &y, &x);
        x.values().iter().zip(y.result()).fold(0.0, |worst: f64, (&x, y)| {
            let exact = reference(x);
            assert!(
                Ulps(exact, 4.0).admits(t.real, y),
                "{name}({x:e}) is {y:e}; expected {exact:e}"
            );
            let is_normal = y.is_finite() && exact.abs() >= t.real.min_normal();
            if is_normal { worst.max((y - exact).abs() / t.real.ulp(exact)) } else { worst }
        })
    });
    t.matrices.borrow_mut().clear();
    worst
}

pub const CASES: &[Case] = &[
    Case::once("elementary functions on a sample", |t| {
        worst_errors(t, 200_000, |j| match (j % 4, t.real) {
            (0, DType::F32) => f32::from_bits(t.bits() as u32).into(),
            (0, _) => f64::from_bits(t.bits()),
            (1, _) => t.between(-760.0, 760.0),
            (2, _) => t.between(-20.0, 20.0),
            _ => t.between(-2.0, 2.0),
        });
    }),
    Case::once("elementary functions at their edges", |t| {
        let largest = if t.real == DType::F32 { f32::MAX.into() } else { f64::MAX };
        let edges =
            [largest.ln(), t.real.min_normal().ln(), t.real.min_normal(), 1.0, 0.5_f64.sqrt()];
        worst_errors(t, edges.len() * 64, |j| {
            let edge = t.real.round(edges[j / 64]);
            edge + ((j % 64) as f64 - 32.0) * t.real.ulp(edge)
        });
    }),
    Case::once("elementary functions of special values", |t| {
        let subnormal = t.real.min_normal() * t.real.epsilon();
        let x = t.matrix(1, 6, |_, j| [0.0, -0.0, INF, -INF, NAN, -subnormal][j]);
        let answers = [
            [1.0, 1.0, INF, 0.0, NAN, 1.0],
            [-INF, -INF, INF, NAN, NAN, NAN],
            [0.5, 0.5, 1.0, 0.0, NAN, 0.5],
            [0.0, -0.0, 1.0, -1.0, NAN, -subnormal],
        ];
        for (function, answers) in FUNCTIONS.iter().zip(answers) {
            let y = t.random(1, 6);
            (function.call)(t, &y, &x);
            y.expect(|_, j| Exact(answers[j]));
        }
    }),
];

/// Minutes for each instruction set, so it runs on request.
pub const EVERY_FLOAT: &[Case] = &[Case::once("every float", |t| {
    const BATCH: usize = 1 << 16;
    let mut worst = [0.0_f64; 4];
    for first in (0..1_usize << 32).step_by(BATCH).filter(|_| t.real == DType::F32) {
        let errors = worst_errors(t, BATCH, |j| f32::from_bits((first + j) as u32).into());
        worst = std::array::from_fn(|k| worst[k].max(errors[k]));
    }
    for (function, worst) in FUNCTIONS.iter().zip(worst).filter(|_| t.real == DType::F32) {
        println!("{}: at worst {worst:.2} ULP", function.name);
    }
})];
