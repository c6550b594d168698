//! Operations where each output cell depends on the same cell of each input.

use super::{check, dispatch};
use crate::cpu::formulas::{self as formula, Formula};
use crate::cpu::vector::each;
use crate::cpu::{self, grid::Grid};
use crate::element::DType;
use crate::error::Result;
use crate::operand::{Operand, Place};

#[inline(always)]
pub fn fill(y: Operand, value: f64) -> Result<()> {
    map(formula::Fill, y, [], [value])
}

#[inline(always)]
pub fn copy(y: Operand, x: Operand) -> Result<()> {
    check::alike([y, x])?;
    map(formula::Identity, y.as_floats(), [x.as_floats()], [])
}

#[inline(always)]
pub fn affine(y: Operand, x: Operand, scale: f64, shift: f64) -> Result<()> {
    // Adding -0 changes nothing, whereas adding +0 would lose the sign of a zero product.
    map(formula::Affine, y, [x], [scale, if shift == 0.0 { -0.0 } else { shift }])
}

#[inline(always)]
pub fn add(y: Operand, alpha: f64, a: Operand, beta: f64, b: Operand) -> Result<()> {
    check_inputs(y, [a, b], true)?;
    if beta == 0.0 {
        run(formula::Affine, y, [a], [alpha, -0.0])
    } else {
        run(formula::Add, y, [a, b], [alpha, beta])
    }
}

#[inline(always)]
pub fn mul(y: Operand, a: Operand, b: Operand) -> Result<()> {
    map(formula::Mul, y, [a, b], [])
}

#[inline(always)]
pub fn div(y: Operand, a: Operand, b: Operand) -> Result<()> {
    map(formula::Div, y, [a, b], [])
}

#[inline(always)]
pub fn greater(y: Operand, a: Operand, b: Operand) -> Result<()> {
    map(formula::Greater, y, [a, b], [])
}

#[inline(always)]
pub fn shrink(y: Operand, x: Operand, amount: f64) -> Result<()> {
    map(formula::Shrink, y, [x], [amount])
}

#[inline(always)]
pub fn mask(y: Operand, x: Operand, mask: Operand) -> Result<()> {
    if (y.dtype(), mask.dtype()) != (DType::F64, DType::F32) {
        return map(formula::Mask, y, [x, mask], []);
    }
    check::congruent(y, [x])?;
    check::same_place(mask, y)?;
    check::shape(mask, y.rows(), y.cols())?;
    check::apart(y, [mask])?;
    dispatch!(y, map::narrow_mask(y, x, mask))
}

#[inline(always)]
pub fn exp(y: Operand, x: Operand) -> Result<()> {
    map(formula::Exp, y, [x], [])
}

#[inline(always)]
pub fn log(y: Operand, x: Operand, lowest: f64) -> Result<()> {
    map(formula::Log, y, [x], [lowest])
}

#[inline(always)]
pub fn pow(y: Operand, x: Operand, exponent: f64) -> Result<()> {
    map(formula::Pow, y, [x], [exponent])
}

#[inline(always)]
pub fn sigmoid(y: Operand, x: Operand) -> Result<()> {
    map(formula::Sigmoid, y, [x], [])
}

#[inline(always)]
pub fn sigmoid_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    map(formula::SigmoidGrad, dx, [y, dy], [])
}

#[inline(always)]
pub fn tanh(y: Operand, x: Operand) -> Result<()> {
    map(formula::Tanh, y, [x], [])
}

#[inline(always)]
pub fn tanh_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    map(formula::TanhGrad, dx, [y, dy], [])
}

#[inline(always)]
pub fn relu(y: Operand, x: Operand) -> Result<()> {
    map(formula::Relu, y, [x], [])
}

#[inline(always)]
pub fn relu_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    map(formula::ReluGrad, dx, [y, dy], [])
}

#[inline(always)]
fn map<F: Formula<N, K>, const N: usize, const K: usize>(
    formula: F,
    y: Operand,
    inputs: [Operand; N],
    scalars: [f64; K],
) -> Result<()> {
    check_inputs(y, inputs, F::BROADCASTS)?;
    run(formula, y, inputs, scalars)
}

#[inline(always)]
fn check_inputs<const N: usize>(y: Operand, inputs: [Operand; N], broadcasts: bool) -> Result<()> {
    if !broadcasts {
        return check::congruent(y, inputs);
    }
    check::floats([y])?;
    for input in inputs {
        check::alike([y, input])?;
        check::broadcasts(input, y.rows(), y.cols())?;
    }
    check::apart_or_same(y, inputs)
}

#[inline(always)]
fn run<F: Formula<N, K>, const N: usize, const K: usize>(
    formula: F,
    y: Operand,
    inputs: [Operand; N],
    scalars: [f64; K],
) -> Result<()> {
    match (y.place(), y.dtype()) {
        #[cfg(feature = "cuda")]
        (Place::Cuda, _) => return crate::cuda::map::map(F::KERNEL, y, &inputs, &scalars),
        #[cfg(not(feature = "cuda"))]
        (Place::Cuda, _) => return Err(super::no_cuda(y.name())),
        (_, DType::F32) => {
            cpu::map::map(formula, Grid::<f32>::new(y), each(inputs, Grid::new), scalars)
        }
        (_, _) => cpu::map::map(formula, Grid::<f64>::new(y), each(inputs, Grid::new), scalars),
    }
    Ok(())
}
