//! AVX2 with FMA, and the AVX-512 of Skylake servers. A vector of doubles travels as one of floats.
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each has one reason: `self` proves the instructions, and the caller the pointers"
)]

use std::arch::asm;
use std::arch::x86_64::*;

use super::Registers;
use crate::cpu::simd::Real;

#[derive(Clone, Copy)]
pub struct Avx2(());

#[derive(Clone, Copy)]
pub struct Avx512(());

impl Avx2 {
    /// # Safety
    /// The CPU must have these instructions.
    pub const unsafe fn new() -> Self {
        Self(())
    }
}

impl Avx512 {
    /// # Safety
    /// The CPU must have these instructions.
    pub const unsafe fn new() -> Self {
        Self(())
    }
}

// A profile shows these with the name of the kernel that `body` is part of.

#[target_feature(enable = "avx2,fma")]
fn avx2(body: impl FnOnce()) {
    body();
}

#[target_feature(enable = "avx512f,avx512vl")]
fn avx512(body: impl FnOnce()) {
    body();
}

/// Calls the intrinsic for floats or the one for doubles.
macro_rules! typed {
    ($ps:ident | $pd:ident ($($vector:ident),*) in $to_pd:ident, $to_ps:ident) => {
        unsafe { if T::SINGLE { $ps($($vector),*) } else { $to_ps($pd($($to_pd($vector)),*)) } }
    };
}

macro_rules! ymm {
    ($($call:tt)*) => { typed!($($call)* in _mm256_castps_pd, _mm256_castpd_ps) };
}

macro_rules! zmm {
    ($($call:tt)*) => { typed!($($call)* in _mm512_castps_pd, _mm512_castpd_ps) };
}

macro_rules! pinned {
    ($vector:ident: $type:ident in $class:ident, $feature:literal) => {{
        #[inline]
        #[target_feature(enable = $feature)]
        fn pinned(mut vector: $type) -> $type {
            unsafe { asm!("/* {} */", inout($class) vector, options(nostack, preserves_flags)) };
            vector
        }
        unsafe { pinned($vector) }
    }};
}

impl<T: Real> Registers<T> for Avx2 {
    type Vector = __m256;
    type Mask = __m256i;
    type Narrow = Self;

    const COUNT: usize = 16;

    #[inline(always)]
    fn narrow(self) -> Self {
        self
    }

    #[inline(always)]
    fn enable(self, body: impl FnOnce()) {
        unsafe { avx2(body) }
    }

    #[inline(always)]
    fn splat(self, value: T) -> __m256 {
        unsafe {
            if T::SINGLE {
                _mm256_set1_ps(f32::from_bits(value.bits() as u32))
            } else {
                _mm256_castpd_ps(_mm256_set1_pd(value.to_f64()))
            }
        }
    }

    #[inline(always)]
    fn add(self, a: __m256, b: __m256) -> __m256 {
        ymm!(_mm256_add_ps | _mm256_add_pd(a, b))
    }

    #[inline(always)]
    fn mul(self, a: __m256, b: __m256) -> __m256 {
        ymm!(_mm256_mul_ps | _mm256_mul_pd(a, b))
    }

    #[inline(always)]
    fn mul_add(self, a: __m256, b: __m256, c: __m256) -> __m256 {
        ymm!(_mm256_fmadd_ps | _mm256_fmadd_pd(a, b, c))
    }

    #[inline(always)]
    fn pinned(self, vector: __m256) -> __m256 {
        pinned!(vector: __m256 in ymm_reg, "avx")
    }

    #[inline(always)]
    fn interleave(self, a: __m256, b: __m256) -> [__m256; 2] {
        [
            ymm!(_mm256_unpacklo_ps | _mm256_unpacklo_pd(a, b)),
            ymm!(_mm256_unpackhi_ps | _mm256_unpackhi_pd(a, b)),
        ]
    }

    #[inline(always)]
    fn evens(self, a: __m256, b: __m256) -> __m256 {
        unsafe {
            let pairs = match T::SINGLE {
                true => _mm256_castps_pd(_mm256_shuffle_ps::<0b10_00_10_00>(a, b)),
                false => _mm256_unpacklo_pd(_mm256_castps_pd(a), _mm256_castps_pd(b)),
            };
            _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(pairs))
        }
    }

    #[inline(always)]
    fn doubled(self, vector: __m256) -> [__m256; 2] {
        let vector = unsafe {
            _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(vector)))
        };
        Registers::<T>::interleave(self, vector, vector)
    }

    #[inline(always)]
    fn sum_segments(self, vector: __m256) -> __m256 {
        Registers::<T>::add(self, vector, unsafe { _mm256_permute2f128_ps::<1>(vector, vector) })
    }

    #[inline(always)]
    fn mask(self, bits: u32) -> __m256i {
        unsafe {
            // Each lane's bit moves to its sign.
            let shifts = if T::SINGLE {
                _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24)
            } else {
                _mm256_setr_epi32(31, 31, 30, 30, 29, 29, 28, 28)
            };
            _mm256_sllv_epi32(_mm256_set1_epi32(bits as i32), shifts)
        }
    }

    #[inline(always)]
    unsafe fn load_masked(self, from: *const T, mask: __m256i) -> __m256 {
        unsafe { _mm256_maskload_ps(from.cast(), mask) }
    }

    #[inline(always)]
    unsafe fn load_or_nan(self, from: *const T, mask: __m256i) -> __m256 {
        unsafe {
            let nans = _mm256_castsi256_ps(_mm256_cmpgt_epi32(mask, _mm256_set1_epi32(-1)));
            _mm256_or_ps(_mm256_maskload_ps(from.cast(), mask), nans)
        }
    }

    #[inline(always)]
    unsafe fn store_masked(self, to: *mut T, mask: __m256i, vector: __m256) {
        unsafe { _mm256_maskstore_ps(to.cast(), mask, vector) }
    }

    #[inline(always)]
    unsafe fn splat_segment(self, from: *const T) -> __m256 {
        unsafe { _mm256_loadu2_m128(from.cast(), from.cast()) }
    }

    #[inline(always)]
    unsafe fn load_segments(
        self,
        from: *const T,
        step: usize,
        count: usize,
        cells: usize,
    ) -> __m256 {
        unsafe {
            let low = segment(from, cells);
            if count > 1 {
                _mm256_set_m128(segment(from.add(step), cells), low)
            } else {
                _mm256_zextps128_ps256(low)
            }
        }
    }
}

/// The first `cells` of a segment, and then zeros.
#[inline(always)]
unsafe fn segment<T>(from: *const T, cells: usize) -> __m128 {
    let from = from.cast::<f32>();
    unsafe {
        match cells * size_of::<T>() {
            4 => _mm_load_ss(from),
            8 => _mm_castsi128_ps(_mm_loadu_si64(from.cast())),
            12 => _mm_insert_ps::<0x20>(
                _mm_castsi128_ps(_mm_loadu_si64(from.cast())),
                _mm_load_ss(from.add(2)),
            ),
            _ => _mm_loadu_ps(from),
        }
    }
}

impl<T: Real> Registers<T> for Avx512 {
    type Vector = __m512;
    type Mask = u16;
    type Narrow = Avx2;

    const COUNT: usize = 32;

    #[inline(always)]
    fn narrow(self) -> Avx2 {
        Avx2(())
    }

    #[inline(always)]
    fn enable(self, body: impl FnOnce()) {
        unsafe { avx512(body) }
    }

    #[inline(always)]
    fn splat(self, value: T) -> __m512 {
        unsafe {
            if T::SINGLE {
                _mm512_set1_ps(f32::from_bits(value.bits() as u32))
            } else {
                _mm512_castpd_ps(_mm512_set1_pd(value.to_f64()))
            }
        }
    }

    #[inline(always)]
    fn add(self, a: __m512, b: __m512) -> __m512 {
        zmm!(_mm512_add_ps | _mm512_add_pd(a, b))
    }

    #[inline(always)]
    fn mul(self, a: __m512, b: __m512) -> __m512 {
        zmm!(_mm512_mul_ps | _mm512_mul_pd(a, b))
    }

    #[inline(always)]
    fn mul_add(self, a: __m512, b: __m512, c: __m512) -> __m512 {
        zmm!(_mm512_fmadd_ps | _mm512_fmadd_pd(a, b, c))
    }

    #[inline(always)]
    fn pinned(self, vector: __m512) -> __m512 {
        pinned!(vector: __m512 in zmm_reg, "avx512f")
    }

    #[inline(always)]
    fn interleave(self, a: __m512, b: __m512) -> [__m512; 2] {
        [
            zmm!(_mm512_unpacklo_ps | _mm512_unpacklo_pd(a, b)),
            zmm!(_mm512_unpackhi_ps | _mm512_unpackhi_pd(a, b)),
        ]
    }

    #[inline(always)]
    fn evens(self, a: __m512, b: __m512) -> __m512 {
        unsafe {
            let words = match T::SINGLE {
                true => {
                    _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30)
                }
                false => {
                    _mm512_setr_epi32(0, 1, 4, 5, 8, 9, 12, 13, 16, 17, 20, 21, 24, 25, 28, 29)
                }
            };
            _mm512_permutex2var_ps(a, words, b)
        }
    }

    #[inline(always)]
    fn doubled(self, vector: __m512) -> [__m512; 2] {
        let vector = unsafe {
            let halves = _mm512_setr_epi64(0, 4, 1, 5, 2, 6, 3, 7);
            _mm512_castpd_ps(_mm512_permutexvar_pd(halves, _mm512_castps_pd(vector)))
        };
        Registers::<T>::interleave(self, vector, vector)
    }

    #[inline(always)]
    fn sum_segments(self, vector: __m512) -> __m512 {
        let swapped = unsafe { _mm512_shuffle_f32x4::<0b01_00_11_10>(vector, vector) };
        let pairs = Registers::<T>::add(self, vector, swapped);
        let swapped = unsafe { _mm512_shuffle_f32x4::<0b10_11_00_01>(pairs, pairs) };
        Registers::<T>::add(self, pairs, swapped)
    }

    #[inline(always)]
    fn mask(self, bits: u32) -> u16 {
        bits as u16
    }

    #[inline(always)]
    unsafe fn load_masked(self, from: *const T, mask: u16) -> __m512 {
        unsafe {
            if T::SINGLE {
                _mm512_maskz_loadu_ps(mask, from.cast())
            } else {
                _mm512_castpd_ps(_mm512_maskz_loadu_pd(mask as u8, from.cast()))
            }
        }
    }

    #[inline(always)]
    unsafe fn load_or_nan(self, from: *const T, mask: u16) -> __m512 {
        unsafe {
            if T::SINGLE {
                _mm512_mask_loadu_ps(_mm512_set1_ps(f32::NAN), mask, from.cast())
            } else {
                _mm512_castpd_ps(_mm512_mask_loadu_pd(
                    _mm512_set1_pd(f64::NAN),
                    mask as u8,
                    from.cast(),
                ))
            }
        }
    }

    #[inline(always)]
    unsafe fn store_masked(self, to: *mut T, mask: u16, vector: __m512) {
        unsafe {
            if T::SINGLE {
                _mm512_mask_storeu_ps(to.cast(), mask, vector);
            } else {
                _mm512_mask_storeu_pd(to.cast(), mask as u8, _mm512_castps_pd(vector));
            }
        }
    }

    #[inline(always)]
    unsafe fn splat_segment(self, from: *const T) -> __m512 {
        unsafe { _mm512_broadcast_f32x4(_mm_loadu_ps(from.cast())) }
    }

    #[inline(always)]
    unsafe fn load_segments(
        self,
        from: *const T,
        step: usize,
        count: usize,
        cells: usize,
    ) -> __m512 {
        unsafe {
            let mut vector = _mm512_zextps128_ps512(segment(from, cells));
            for index in 1..4 {
                if index < count {
                    let cells = segment(from.add(index * step), cells);
                    vector = _mm512_mask_broadcast_f32x4(vector, 0xF << (4 * index), cells);
                }
            }
            vector
        }
    }
}
