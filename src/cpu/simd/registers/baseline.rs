//! The 128-bit vectors that every CPU of the target has: SSE2's or NEON's. Each is one segment.

#[cfg(target_arch = "aarch64")]
use std::{arch::aarch64::uint8x16_t, arch::asm, mem::transmute_copy};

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
    type Narrow = Self;

    const COUNT: usize = if cfg!(target_arch = "aarch64") { 32 } else { 16 };

    #[inline(always)]
    fn narrow(self) -> Self {
        self
    }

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

    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn pinned(self, vector: Self::Vector) -> Self::Vector {
        // SAFETY: a vector is 128 bits of any pattern, and the assembly does nothing.
        unsafe {
            let mut bits: uint8x16_t = transmute_copy(&vector);
            asm!("/* {:v} */", inout(vreg) bits, options(nostack, preserves_flags));
            transmute_copy(&bits)
        }
    }

    /// NEON multiplies by one lane, so the cell needs no broadcast. The compiler seldom sees that.
    #[cfg(target_arch = "aarch64")]
    #[inline(always)]
    fn mul_add_cell(self, cell: T, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        macro_rules! by_lane {
            ($instruction:literal, $real:ty) => {
                // SAFETY: the cell has this type, and a vector is 128 bits of any pattern.
                unsafe {
                    let (b, mut c): (uint8x16_t, uint8x16_t) = (transmute_copy(&b), transmute_copy(&c));
                    let cell: $real = transmute_copy(&cell);
                    asm!($instruction, inout(vreg) c, in(vreg) b, in(vreg) cell, options(nostack, preserves_flags));
                    transmute_copy(&c)
                }
            };
        }
        if T::SINGLE {
            by_lane!("fmla {:v}.4s, {:v}.4s, {:v}.s[0]", f32)
        } else {
            by_lane!("fmla {:v}.2d, {:v}.2d, {:v}.d[0]", f64)
        }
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
        // SAFETY: the caller's promise.
        unsafe { load_or(from, mask, T::ZERO) }
    }

    #[inline(always)]
    unsafe fn load_or_nan(self, from: *const T, mask: u32) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { load_or(from, mask, T::of(f64::NAN)) }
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
    unsafe fn load_segments(
        self,
        from: *const T,
        _: usize,
        _: usize,
        cells: usize,
    ) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { self.load_masked(from, (1 << cells) - 1) }
    }
}

/// # Safety
/// The cells that `mask` selects must be valid.
#[inline(always)]
unsafe fn load_or<T: Real>(from: *const T, mask: u32, other: T) -> Vector<T, Token> {
    if mask.trailing_ones() as usize >= segment_cells::<T>() {
        // SAFETY: the caller's promise.
        return unsafe { Baseline.load(from) };
    }
    let mut lanes = [other; 4];
    for lane in (0..segment_cells::<T>()).filter(|lane| mask >> lane & 1 != 0) {
        // SAFETY: the caller's promise.
        lanes[lane] = unsafe { from.wrapping_add(lane).read() };
    }
    Vector::from_slice(TOKEN, &lanes)
}
