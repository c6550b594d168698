//! Fast precision: float products on the 16-bit integer units, which have twice the peak.
//!
//! Within a block of terms, each row of `a` and each column of `b` is a line, which is scaled to a
//! Euclidean norm just under 2¹⁵ and rounded. By Cauchy-Schwarz no sum can then pass 2³⁰, whatever the data.

#[cfg(target_arch = "x86_64")]
mod kernel;
#[cfg(target_arch = "x86_64")]
mod round;
#[cfg(target_arch = "x86_64")]
mod tile;

use super::blocked::{self, DEPTH};
use super::product::{Product, even_step};
use crate::base::settings::precision::Precision;
use crate::cpu::platform::isa;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// Whether a product of m, n and k is to be computed in this way now.
pub fn is_fast<T: Real>([m, n, k]: [usize; 3]) -> bool {
    // Rounding a cell costs about as much as using it eight times.
    let gains = m.min(n) >= 24 && m.max(n) >= 48 && k >= 32;
    T::SINGLE && Precision::current() == Precision::Fast && gains && isa::has_faster_integers()
}

/// With any other alpha, a line's unit could overflow or vanish.
pub fn takes(alpha: f64) -> bool {
    (1e-12..1e12).contains(&alpha.abs())
}

pub fn depth_step<T: Real>(product: &Product<T>) -> usize {
    even_step(product.a.cols(), DEPTH, 32)
}

/// For a product of which [`is_fast`] was true, or a block of one.
pub fn multiply<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    #[cfg(target_arch = "x86_64")]
    if T::SINGLE {
        // SAFETY: `T` is `f32`.
        let floats = unsafe { &*std::ptr::from_ref(product).cast::<Product<f32>>() };
        if kernel::multiply(floats, depth_step).is_some() {
            return;
        }
    }
    blocked::multiply(isa, product, depth_step);
}
