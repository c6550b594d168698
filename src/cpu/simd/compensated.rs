//! Compensated summation, by Knuth's two-sum.

use std::ops::{Add, Sub};

use super::{Real, Simd, Vector};

/// A running sum, with the rounding error of each addition kept beside it.
#[derive(Clone, Copy)]
pub struct Compensated<V> {
    pub sum: V,
    pub error: V,
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>> Compensated<V> {
    #[inline(always)]
    pub fn plus(self, term: V) -> Self {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        Self { sum, error: self.error + ((self.sum - (sum - taken)) + (term - taken)) }
    }
}

impl Compensated<f64> {
    /// The sum of a plain loop's terms.
    pub fn of(terms: impl IntoIterator<Item = f64>) -> f64 {
        terms.into_iter().fold(Self { sum: 0.0, error: 0.0 }, Self::plus).total()
    }

    pub fn total(self) -> f64 {
        // An infinite sum makes the error NaN.
        if self.error.is_nan() { self.sum } else { self.sum + self.error }
    }
}

impl<T: Real, S: Simd> Compensated<Vector<T, S>> {
    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self { sum: Vector::zero(simd), error: Vector::zero(simd) }
    }

    #[inline(always)]
    pub fn total(self) -> Vector<T, S> {
        // An infinite sum makes the error NaN.
        self.error.eq(self.error).select(self.sum + self.error, self.sum)
    }
}
