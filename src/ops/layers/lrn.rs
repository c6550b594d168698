//! Local response normalisation across channels.

use super::shape::Shape;
use super::{positive, tensors};
use crate::error::{Result, require};
use crate::operand::Operand;
use crate::ops::{check, host_only};

/// The settings of [`lrn`](crate::layers::lrn()).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Lrn {
    /// One sample of the input.
    pub input: Shape,
    /// The channels in each sum: `(n - 1) / 2` before a channel, itself, and `n / 2` after it.
    pub n: usize,
    /// The weight of the mean square. At least 0.
    pub alpha: f64,
    /// The exponent.
    pub beta: f64,
    /// The constant term. Above 0.
    pub k: f64,
}

impl Lrn {
    /// Takes the parameters in Coaster's order.
    pub fn new(input: Shape, n: usize, alpha: f64, beta: f64, k: f64) -> Self {
        Self { input, n, alpha, beta, k }
    }

    /// Checks the settings, and returns the shape of the output, which is that of the input.
    pub fn output_shape(&self) -> Result<Shape> {
        let Self { input, n, alpha, beta, k } = *self;
        positive("n", n)?;
        require!(
            alpha.is_finite() && alpha >= 0.0,
            Argument,
            "alpha is {alpha}; expected a finite value of at least 0"
        );
        require!(beta.is_finite(), Argument, "beta is {beta}; expected a finite value");
        require!(k.is_finite() && k > 0.0, Argument, "k is {k}; expected a finite value above 0");
        Ok(input)
    }
}

pub fn lrn(y: Operand, x: Operand, settings: Lrn) -> Result<()> {
    let cols = settings.output_shape()?.cols();
    tensors(&[y, x].map(|tensor| (tensor, x.rows(), cols)))?;
    check::apart_or_same(y, [x])?;
    host_only!(y, layers::lrn(y, x, settings))
}

pub fn lrn_grad(dx: Operand, x: Operand, dy: Operand, settings: Lrn) -> Result<()> {
    let cols = settings.output_shape()?.cols();
    tensors(&[dx, x, dy].map(|tensor| (tensor, x.rows(), cols)))?;
    check::apart_or_same(dx, [x, dy])?;
    host_only!(dx, layers::lrn_grad(dx, x, dy, settings))
}
