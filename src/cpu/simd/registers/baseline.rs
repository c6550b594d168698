//! The 128-bit vectors that every CPU of the target has: SSE2's or NEON's. Each is one segment.

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
use fearless_simd::Fallback as Token;
#[cfg(target_arch = "aarch64")]
use fearless_simd::Neon as Token;
#[cfg(target_arch = "x86_64")]
use fearless_simd::Sse2 as Token;

use super::{Registers, segment_cells};
use crate::cpu::simd::{Real, Vector};

#[derive(Clone, Copy)]
pub struct Baseline;

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
// SAFETY: these instructions are part of the target.
const TOKEN: Token = unsafe { Token::assume_supported() };
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const TOKEN: Token = Token::new();

impl<T: Real> Registers<T> for Baseline {
    type Vector = Vector<T, Token>;
    type Mask = u32;

    const COUNT: usize = if cfg!(target_arch = "aarch64") { 32 } else { 16 };

    #[inline(never)]
    fn enable(self, body: impl FnOnce()) {
        body();
    }

    #[inline(always)]
    fn splat(self, value: T) -> Self::Vector {
        Vector::splat(TOKEN, value)
    }

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        a + b
    }

    #[inline(always)]
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        a * b
    }

    #[inline(always)]
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        a.mul_add(b, c)
    }

    #[inline(always)]
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2] {
        a.interleave(b).into()
    }

    #[inline(always)]
    fn evens(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        let (low, high) = a.interleave(b);
        if T::SINGLE { low.interleave(high).0 } else { low }
    }

    #[inline(always)]
    fn doubled(self, vector: Self::Vector) -> [Self::Vector; 2] {
        vector.interleave(vector).into()
    }

    #[inline(always)]
    fn sum_segments(self, vector: Self::Vector) -> Self::Vector {
        vector
    }

    #[inline(always)]
    fn mask(self, bits: u32) -> u32 {
        bits
    }

    #[inline(always)]
    unsafe fn load_masked(self, from: *const T, mask: u32) -> Self::Vector {
        if mask.trailing_ones() as usize >= segment_cells::<T>() {
            // SAFETY: the caller's promise.
            return unsafe { self.load(from) };
        }
        let mut lanes = [T::ZERO; 4];
        for lane in (0..segment_cells::<T>()).filter(|lane| mask >> lane & 1 != 0) {
            // SAFETY: the caller's promise.
            lanes[lane] = unsafe { from.wrapping_add(lane).read() };
        }
        Vector::from_slice(TOKEN, &lanes)
    }

    #[inline(always)]
    unsafe fn store_masked(self, to: *mut T, mask: u32, vector: Self::Vector) {
        for lane in (0..segment_cells::<T>()).filter(|lane| mask >> lane & 1 != 0) {
            // SAFETY: the caller's promise.
            unsafe { to.wrapping_add(lane).write(vector.lanes()[lane]) };
        }
    }

    #[inline(always)]
    unsafe fn splat_segment(self, from: *const T) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { self.load(from) }
    }

    #[inline(always)]
    unsafe fn load_segments(self, from: *const T, _: usize, _: usize) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { self.load(from) }
    }
}
