//! Dot products of 16-bit integers. A pair of them, or a 32-bit sum, travels in the lane of a float.
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each has one reason: `self` proves the instructions"
)]

use std::arch::asm;
use std::arch::x86_64::*;
use std::mem::transmute;

use super::{Avx2, Avx512, Registers};

pub trait Pairs: Registers<f32> {
    /// The low halves of the lanes of both.
    fn pair(self, low: Self::Vector, high: Self::Vector) -> Self::Vector;
    /// Adds each lane's dot product to its sum.
    ///
    /// # Safety
    /// With AVX-512, the CPU must have VNNI.
    unsafe fn add_dots(self, a: Self::Vector, b: Self::Vector, sums: Self::Vector) -> Self::Vector;
    fn to_floats(self, sums: Self::Vector) -> Self::Vector;

    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Whether any bit but a sign is set.
    fn any_magnitude(self, floats: Self::Vector) -> bool;
    fn total(self, floats: Self::Vector) -> f32;
}

impl Pairs for Avx2 {
    #[inline(always)]
    fn pair(self, low: __m256, high: __m256) -> __m256 {
        unsafe {
            let high = _mm256_slli_epi32::<16>(_mm256_castps_si256(high));
            _mm256_castsi256_ps(_mm256_blend_epi16::<0xAA>(_mm256_castps_si256(low), high))
        }
    }

    #[inline(always)]
    unsafe fn add_dots(self, a: __m256, b: __m256, sums: __m256) -> __m256 {
        unsafe {
            let dots = _mm256_madd_epi16(_mm256_castps_si256(a), _mm256_castps_si256(b));
            Registers::<f32>::pinned(
                self,
                _mm256_castsi256_ps(_mm256_add_epi32(_mm256_castps_si256(sums), dots)),
            )
        }
    }

    #[inline(always)]
    fn to_floats(self, sums: __m256) -> __m256 {
        unsafe { _mm256_cvtepi32_ps(_mm256_castps_si256(sums)) }
    }

    #[inline(always)]
    fn or(self, a: __m256, b: __m256) -> __m256 {
        unsafe { _mm256_or_ps(a, b) }
    }

    #[inline(always)]
    fn any_magnitude(self, floats: __m256) -> bool {
        unsafe { _mm256_testz_si256(_mm256_castps_si256(floats), _mm256_set1_epi32(i32::MAX)) == 0 }
    }

    #[inline(always)]
    fn total(self, floats: __m256) -> f32 {
        let [a, b, c, d, ..] =
            unsafe { transmute::<__m256, [f32; 8]>(Registers::<f32>::sum_segments(self, floats)) };
        (a + c) + (b + d)
    }
}

impl Pairs for Avx512 {
    #[inline(always)]
    fn pair(self, low: __m512, high: __m512) -> __m512 {
        unsafe {
            let low = _mm512_and_si512(_mm512_castps_si512(low), _mm512_set1_epi32(0xFFFF));
            _mm512_castsi512_ps(_mm512_or_si512(
                low,
                _mm512_slli_epi32::<16>(_mm512_castps_si512(high)),
            ))
        }
    }

    #[inline(always)]
    unsafe fn add_dots(self, a: __m512, b: __m512, sums: __m512) -> __m512 {
        // The optimiser would split the intrinsic into two instructions.
        #[inline]
        #[target_feature(enable = "avx512f")]
        unsafe fn vpdpwssd(a: __m512, b: __m512, mut sums: __m512) -> __m512 {
            unsafe {
                asm!("vpdpwssd {}, {}, {}", inout(zmm_reg) sums, in(zmm_reg) a, in(zmm_reg) b, options(nostack, preserves_flags))
            };
            sums
        }
        unsafe { vpdpwssd(a, b, sums) }
    }

    #[inline(always)]
    fn to_floats(self, sums: __m512) -> __m512 {
        unsafe { _mm512_cvtepi32_ps(_mm512_castps_si512(sums)) }
    }

    #[inline(always)]
    fn or(self, a: __m512, b: __m512) -> __m512 {
        unsafe {
            _mm512_castsi512_ps(_mm512_or_si512(_mm512_castps_si512(a), _mm512_castps_si512(b)))
        }
    }

    #[inline(always)]
    fn any_magnitude(self, floats: __m512) -> bool {
        unsafe {
            _mm512_test_epi32_mask(_mm512_castps_si512(floats), _mm512_set1_epi32(i32::MAX)) != 0
        }
    }

    #[inline(always)]
    fn total(self, floats: __m512) -> f32 {
        unsafe { _mm512_reduce_add_ps(floats) }
    }
}
