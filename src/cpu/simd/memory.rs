//! The memory instructions that `fearless_simd` lacks: partial loads, non-temporal stores, prefetches.

use std::marker::PhantomData;

pub use target::{load_tail, prefetch, prefetch_to_l2, stream};

use super::{MAX_LANES, Real, Simd, Vector};

/// Dropping it orders this thread's non-temporal stores before whatever follows, so a task that makes
/// any holds one.
pub struct Fence(PhantomData<*const ()>);

impl Fence {
    #[inline(always)]
    pub fn new() -> Self {
        Self(PhantomData)
    }
}

impl Drop for Fence {
    #[inline(always)]
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence()
        }
    }
}

/// Copies fewer than 16 cells in pieces of fixed size, which is faster than a call to `memcpy`.
/// A masked store would stall the next load of the cells that it skips, as in short rows done in place.
///
/// # Safety
/// As for `copy_nonoverlapping`.
#[inline(always)]
pub unsafe fn copy_few<T>(from: *const T, to: *mut T, count: usize) {
    let mut done = 0;
    for piece in [8, 4, 2, 1] {
        if count & piece != 0 {
            // SAFETY: the pieces add up to `count`.
            unsafe { from.add(done).copy_to_nonoverlapping(to.add(done), piece) };
            done += piece;
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod target {
    use std::arch::x86_64::*;

    use super::{MAX_LANES, Real, Simd, Vector};

    /// # Safety
    /// `count` cells at `from` must be readable, and fewer than a vector has.
    #[inline(always)]
    pub unsafe fn load_tail<T: Real, S: Simd>(
        from: *const T,
        to: &mut [T; MAX_LANES],
        count: usize,
    ) {
        static SET_THEN_CLEAR: [[i32; 8]; 2] = [[-1; 8], [0; 8]];
        let words = count * size_of::<T>() / 4;
        // SAFETY: the window lies in the table, and a masked load touches only the words it selects.
        // The vector's size proves the instruction set.
        unsafe {
            match size_of::<Vector<T, S>>() {
                64 => {
                    let cells = _mm512_maskz_loadu_ps((1 << words) - 1, from.cast());
                    _mm512_storeu_ps(to.as_mut_ptr().cast(), cells)
                }
                32 => {
                    let mask = _mm256_loadu_si256(
                        SET_THEN_CLEAR.as_ptr().cast::<i32>().add(8 - words).cast(),
                    );
                    _mm256_storeu_ps(to.as_mut_ptr().cast(), _mm256_maskload_ps(from.cast(), mask))
                }
                _ => super::copy_few(from, to.as_mut_ptr(), count),
            }
        }
    }

    /// # Safety
    /// A whole vector at `to` must be writable, and aligned to its size. This thread must drop a
    /// [`Fence`](super::Fence) before another touches it.
    #[inline(always)]
    pub unsafe fn stream<T: Real, S: Simd>(vector: Vector<T, S>, to: *mut T) {
        let (from, to) = (vector.lanes().as_ptr().cast::<f32>(), to.cast::<f32>());
        // SAFETY: the caller's promise. The vector's size proves the instruction set.
        unsafe {
            match size_of_val(&vector) {
                64 => _mm512_stream_ps(to, _mm512_loadu_ps(from)),
                32 => _mm256_stream_ps(to, _mm256_loadu_ps(from)),
                _ => _mm_stream_ps(to, _mm_loadu_ps(from)),
            }
        }
    }

    #[inline(always)]
    pub fn prefetch(address: *const u8) {
        // SAFETY: every x86-64 has SSE, and a prefetch cannot fault.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
    }

    /// For scattered lines: an Intel core keeps more of them under way to its L2 cache than to its L1.
    #[inline(always)]
    pub fn prefetch_to_l2(address: *const u8) {
        // SAFETY: as for `prefetch`.
        unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
    }
}

/// Arm cores detect streams of stores by themselves.
#[cfg(not(target_arch = "x86_64"))]
mod target {
    use super::{MAX_LANES, Real, Simd, Vector};

    /// # Safety
    /// `count` cells at `from` must be readable, and fewer than a vector has.
    #[inline(always)]
    pub unsafe fn load_tail<T: Real, S: Simd>(
        from: *const T,
        to: &mut [T; MAX_LANES],
        count: usize,
    ) {
        // SAFETY: the caller's promise, and `to` holds a vector.
        unsafe { super::copy_few(from, to.as_mut_ptr(), count % Vector::<T, S>::LANES) }
    }

    /// # Safety
    /// A whole vector at `to` must be writable.
    #[inline(always)]
    pub unsafe fn stream<T: Real, S: Simd>(vector: Vector<T, S>, to: *mut T) {
        // SAFETY: the caller's promise.
        unsafe { vector.lanes().as_ptr().copy_to_nonoverlapping(to, Vector::<T, S>::LANES) }
    }

    pub fn prefetch(_: *const u8) {}

    pub fn prefetch_to_l2(_: *const u8) {}
}
