//! The few instructions that matrix products are made of.
//!
//! They stand apart from [`Vector`](super::Vector) because `fearless_simd` has neither masked loads
//! nor moves of 128-bit segments, and gives AVX-512 only to Ice Lake and later.

mod baseline;
#[cfg(target_arch = "x86_64")]
mod pairs;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use baseline::Baseline;
#[cfg(target_arch = "x86_64")]
pub use {pairs::Pairs, x86::Avx2, x86::Avx512};

use super::Real;

/// The cells in a segment: 128 bits, within which shuffles are cheap.
pub const fn segment_cells<T>() -> usize {
    16 / size_of::<T>()
}

/// The proof that the CPU has an instruction set, with that set's vectors of `T`.
///
/// # Safety
/// Each method that takes a pointer needs the cells that it moves to be valid, and no others.
pub trait Registers<T: Real>: Copy + Sync {
    type Vector: Copy;
    type Mask: Copy;
    /// For short rows: the same set, or one of at most 32 bytes that it includes.
    type Narrow: Registers<T>;

    /// How many vector registers there are.
    const COUNT: usize;
    const LANES: usize = size_of::<Self::Vector>() / size_of::<T>();
    const SEGMENTS: usize = size_of::<Self::Vector>() / 16;

    fn narrow(self) -> Self::Narrow;

    /// Compiles `body`, which must be `#[inline(always)]`, as a function with these instructions.
    fn enable(self, body: impl FnOnce());

    fn splat(self, value: T) -> Self::Vector;
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn mul(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `a * b + c`, rounded once where the instruction set can.
    fn mul_add(self, a: Self::Vector, b: Self::Vector, c: Self::Vector) -> Self::Vector;
    /// The same vector, but certain to be in a register here. Otherwise the optimiser gathers the
    /// loads of several steps ahead of their multiply-adds, and runs out of registers.
    #[inline(always)]
    fn pinned(self, vector: Self::Vector) -> Self::Vector {
        vector
    }
    /// `cell * b + c`, pinned.
    #[inline(always)]
    fn mul_add_cell(self, cell: T, b: Self::Vector, c: Self::Vector) -> Self::Vector {
        self.pinned(self.mul_add(self.splat(cell), b, c))
    }
    /// In each segment, the cells of both in turn.
    fn interleave(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// The even lanes of `a`, then those of `b`.
    fn evens(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Each lane twice.
    fn doubled(self, vector: Self::Vector) -> [Self::Vector; 2];
    /// The sum of the segments, in the first.
    fn sum_segments(self, vector: Self::Vector) -> Self::Vector;

    /// Selects lane `k` if bit `k` is set.
    fn mask(self, bits: u32) -> Self::Mask;
    /// The other lanes are 0.
    unsafe fn load_masked(self, from: *const T, mask: Self::Mask) -> Self::Vector;
    /// The other lanes are a quiet NaN, with which no arithmetic raises an exception.
    unsafe fn load_or_nan(self, from: *const T, mask: Self::Mask) -> Self::Vector;
    unsafe fn store_masked(self, to: *mut T, mask: Self::Mask, vector: Self::Vector);

    /// One segment, repeated.
    unsafe fn splat_segment(self, from: *const T) -> Self::Vector;
    /// The first `cells` of each of `count` segments, at least one, that lie `step` cells apart. All
    /// other lanes are 0.
    unsafe fn load_segments(
        self,
        from: *const T,
        step: usize,
        count: usize,
        cells: usize,
    ) -> Self::Vector;

    #[inline(always)]
    unsafe fn store_segments(
        self,
        to: *mut T,
        step: usize,
        count: usize,
        cells: usize,
        vector: Self::Vector,
    ) {
        for segment in 0..Self::SEGMENTS {
            if segment == 0 || segment < count {
                // SAFETY: the segment is in the vector, and the caller vouches for its place.
                unsafe {
                    let from = (&raw const vector).cast::<T>().add(segment * segment_cells::<T>());
                    from.copy_to_nonoverlapping(to.add(segment * step), cells);
                }
            }
        }
    }

    #[inline(always)]
    unsafe fn load(self, from: *const T) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }

    #[inline(always)]
    unsafe fn store(self, to: *mut T, vector: Self::Vector) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self::Vector>().write_unaligned(vector) }
    }

    /// The first lanes, as one or two plain moves if `bytes` is a constant. The others are 0.
    #[inline(always)]
    unsafe fn load_bytes(self, from: *const T, bytes: usize) -> Self::Vector {
        let mut vector = self.zero();
        // SAFETY: the caller's promise, which includes that a vector has so many.
        unsafe { from.cast::<u8>().copy_to_nonoverlapping((&raw mut vector).cast(), bytes) };
        vector
    }

    /// So many bytes, a power of two, over and over.
    #[inline(always)]
    unsafe fn load_repeated(self, from: *const T, bytes: usize) -> Self::Vector {
        let mut vector = self.zero();
        for copy in 0..size_of::<Self::Vector>() / bytes {
            // SAFETY: as for `load_bytes`.
            unsafe {
                from.cast::<u8>()
                    .copy_to_nonoverlapping((&raw mut vector).cast::<u8>().add(copy * bytes), bytes)
            };
        }
        vector
    }

    #[inline(always)]
    unsafe fn store_bytes(self, to: *mut T, bytes: usize, vector: Self::Vector) {
        // SAFETY: as for `load_bytes`.
        unsafe { to.cast::<u8>().copy_from_nonoverlapping((&raw const vector).cast(), bytes) }
    }

    #[inline(always)]
    fn zero(self) -> Self::Vector {
        self.splat(T::ZERO)
    }

    /// Selects the first `count` lanes.
    #[inline(always)]
    fn first(self, count: usize) -> Self::Mask {
        self.mask((1 << count) - 1)
    }
}

/// As `with_simd!`, for [`Registers`]. The expression itself is plain code, until it calls `enable`.
#[cfg(all(target_arch = "x86_64", not(only_sse2)))]
macro_rules! with_registers {
    (|$isa:ident| $body:expr) => {{
        use $crate::cpu::platform::isa::{Products, for_products};
        use $crate::cpu::simd::registers::{Avx2, Avx512, Baseline};
        match for_products() {
            Products::Avx512 => {
                // SAFETY: the CPU has it.
                let $isa = unsafe { Avx512::new() };
                $body
            }
            Products::Avx2 => {
                // SAFETY: the CPU has it.
                let $isa = unsafe { Avx2::new() };
                $body
            }
            Products::Sse2 => {
                let $isa = Baseline;
                $body
            }
        }
    }};
}

#[cfg(any(not(target_arch = "x86_64"), only_sse2))]
macro_rules! with_registers {
    (|$isa:ident| $body:expr) => {{
        let $isa = $crate::cpu::simd::registers::Baseline;
        $body
    }};
}

pub(crate) use with_registers;
