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

impl<T: Real, S: Simd> Compensated<Vector<T, S>> {
    #[inline(always)]
    pub fn total(self) -> Vector<T, S> {
        // An infinite sum makes the error NaN.
        self.error.eq(self.error).select(self.sum + self.error, self.sum)
    }
}
