//! Reference values, each with the error that it allows.

use crate::matrix::DType;

#[derive(Clone, Copy, Debug)]
pub enum Expected {
    /// The value rounded to the type, with the sign of a zero.
    Exact(f64),
    /// Within this many units in the last place, or within the smallest normal number.
    Ulps(f64, f64),
    /// Within this many times the type's ε, or within the smallest normal number.
    Epsilons(f64, f64),
}

pub use Expected::{Epsilons, Exact, Ulps};

impl Expected {
    pub fn admits(self, dtype: DType, actual: f64) -> bool {
        let (Exact(value) | Ulps(value, _) | Epsilons(value, _)) = self;
        let (rounded, error) = (dtype.round(value), (actual - value).abs());
        match self {
            _ if value.is_nan() => actual.is_nan(),
            _ if rounded.is_infinite() => actual == rounded,
            Exact(_) => actual.to_bits() == rounded.to_bits(),
            Ulps(_, count) => error <= (count * dtype.ulp(value)).max(dtype.min_normal()),
            Epsilons(_, count) => error <= (count * dtype.epsilon()).max(dtype.min_normal()),
        }
    }
}

/// A sum in twice the precision of a double.
#[derive(Clone, Copy, Default)]
pub struct Sum {
    high: f64,
    low: f64,
    /// Σ|terms|
    pub magnitude: f64,
    pub terms: usize,
}

impl Sum {
    pub fn of(terms: impl IntoIterator<Item = f64>) -> Self {
        terms.into_iter().fold(Self::default(), Self::plus)
    }

    pub fn plus(self, term: f64) -> Self {
        let high = self.high + term;
        let (large, small) =
            if self.high.abs() > term.abs() { (self.high, term) } else { (term, self.high) };
        let low = self.low + ((large - high) + small);
        Self { high, low, magnitude: self.magnitude + term.abs(), terms: self.terms + 1 }
    }

    pub fn value(self) -> f64 {
        if self.high.is_finite() { self.high + self.low } else { self.high }
    }

    /// Allows `epsilons · ε · Σ|terms|`.
    pub fn within(self, epsilons: f64) -> Expected {
        Epsilons(self.value(), epsilons * self.magnitude)
    }

    /// What a BLAS achieves: an error that grows with the root of the length.
    pub fn like_blas(self) -> Expected {
        self.within(2.0 + (self.terms as f64).sqrt())
    }
}
