//! Compensated summation, by Knuth's two-sum.

use std::ops::{Add, Sub};

use super::{Real, Simd, Vector};

/// A running sum, with what rounding has taken from it kept beside it.
#[derive(Clone, Copy, Default)]
pub struct Compensated<V> {
    pub sum: V,
    pub error: V,
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>> Compensated<V> {
    /// `a + b`, exactly. An infinite sum makes the error NaN.
    #[inline(always)]
    pub fn two_sum(a: V, b: V) -> Self {
        let sum = a + b;
        let taken = sum - a;
        Self { sum, error: (a - (sum - taken)) + (b - taken) }
    }
}

impl Compensated<f64> {
    /// The sum of a plain loop's terms.
    pub fn of(terms: impl IntoIterator<Item = f64>) -> f64 {
        terms.into_iter().fold(Self::default(), Self::plus).total()
    }

    #[inline(always)]
    pub fn plus(self, term: f64) -> Self {
        let Self { sum, error } = Self::two_sum(self.sum, term);
        Self { sum, error: self.error + error }
    }

    pub fn total(self) -> f64 {
        if self.error.is_nan() { self.sum } else { self.sum + self.error }
    }
}

impl<T: Real, S: Simd> Compensated<Vector<T, S>> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { sum: Vector::zero(simd), error: Vector::zero(simd) }
    }

    /// The error goes in with the term. In floats, a running sum of errors would itself go wrong.
    #[inline(always)]
    pub fn plus(self, term: Vector<T, S>) -> Self {
        Self::settled(self.sum, self.error + term)
    }

    /// [`Self::two_sum`], with an error that later terms can be added to.
    #[inline(always)]
    pub fn settled(a: Vector<T, S>, b: Vector<T, S>) -> Self {
        let Self { sum, error } = Self::two_sum(a, b);
        Self { sum, error: error.eq(error).select(error, 0.0) }
    }

    #[inline(always)]
    pub fn total(self) -> Vector<T, S> {
        self.sum + self.error
    }
}
