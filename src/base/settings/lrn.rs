//! The settings of local response normalisation.

use super::positive;
use super::shape::Shape;
use crate::base::element::DType;
use crate::base::error::{Result, require, shown};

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
        self.check(DType::F64).map(|()| self.input)
    }

    /// Checks the settings as operands of `dtype` see them: 1e-50 is 0 as a float.
    pub(crate) fn check(&self, dtype: DType) -> Result<()> {
        positive("n", self.n)?;
        let Self { alpha, beta, k, .. } = *self;
        for (name, value, is_valid, range) in [
            ("alpha", alpha, alpha >= 0.0, " of at least 0"),
            ("beta", beta, true, ""),
            ("k", k, k > 0.0, " above 0"),
        ] {
            require!(
                is_valid && value.is_finite() && dtype.holds(value),
                Argument,
                "{name} is {}; expected a finite value{range} in {dtype}",
                shown(value)
            );
        }
        Ok(())
    }
}
