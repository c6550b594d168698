//! A SIMD vector of floats. Kernels see `fearless_simd` only through this file.

use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Range, Sub};

/// The proof that the CPU has an instruction set.
pub use fearless_simd::Simd;
use fearless_simd::{ExtractToken, Select, SimdBase, SimdFloat, SimdMask};

use super::real::Real;

/// The most lanes that any vector has.
pub const MAX_LANES: usize = 16;

#[derive(Clone, Copy)]
pub struct Vector<T: Real, S: Simd>(T::Native<S>);

/// One truth value for each lane.
#[derive(Clone, Copy)]
pub struct Mask<T: Real, S: Simd>(<T::Native<S> as SimdBase<S>>::Mask);

/// A vector, or an `f64` constant that stands for one, so that formulas read as they do on paper.
pub trait Broadcast<T: Real, S: Simd>: Copy {
    fn broadcast(self, simd: S) -> Vector<T, S>;
}

impl<T: Real, S: Simd> Broadcast<T, S> for Vector<T, S> {
    #[inline(always)]
    fn broadcast(self, _: S) -> Self {
        self
    }
}

impl<T: Real, S: Simd> Broadcast<T, S> for f64 {
    #[inline(always)]
    fn broadcast(self, simd: S) -> Vector<T, S> {
        Vector::splat(simd, T::of(self))
    }
}

macro_rules! lanewise {
    ($($(#[$doc:meta])* fn $name:ident($a:ident $(, $b:ident)*) -> $result:ident = $body:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name(self $(, $b: impl Broadcast<T, S>)*) -> $result<T, S> {
            let $a = self.0;
            $(let $b = $b.broadcast(self.simd()).0;)*
            $result($body)
        }
    )*};
}

impl<T: Real, S: Simd> Vector<T, S> {
    pub const LANES: usize = T::Native::<S>::LEN;

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self(T::Native::<S>::splat(simd, value))
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::splat(simd, T::ZERO)
    }

    /// The first `LANES` values.
    #[inline(always)]
    pub fn from_slice(simd: S, values: &[T]) -> Self {
        Self(T::Native::<S>::from_slice(simd, &values[..Self::LANES]))
    }

    #[inline(always)]
    pub fn lanes(&self) -> &[T] {
        self.0.as_slice()
    }

    #[inline(always)]
    pub fn simd(self) -> S {
        self.0.token()
    }

    /// `value` in every lane of a vector like this one.
    #[inline(always)]
    pub fn constant(self, value: f64) -> Self {
        value.broadcast(self.simd())
    }

    lanewise! {
        /// `self * b + c`, rounded once where the instruction set can.
        fn mul_add(a, b, c) -> Vector = a.mul_add(b, c);
        /// `self * b + c`, always rounded once. It is slow where the instruction set lacks it.
        fn fused(a, b, c) -> Vector = a.mul_add_precise(b, c);
        fn abs(a) -> Vector = a.abs();
        fn sqrt(a) -> Vector = a.sqrt();
        fn trunc(a) -> Vector = a.trunc();
        fn copysign(a, sign) -> Vector = a.copysign(sign);
        /// `b` where it is greater, so a NaN in `b` is skipped and one in `self` is kept.
        #[cfg(target_arch = "x86_64")]
        fn raise_to(a, b) -> Vector = b.max(a);
        #[cfg(not(target_arch = "x86_64"))]
        fn raise_to(a, b) -> Vector = b.simd_gt(a).select(b, a);
        /// The maximum in one instruction. With a NaN on either side, it is either operand.
        fn loose_max(a, b) -> Vector = a.max(b);
        /// A NaN stays: x86 gives the second operand of a minimum or maximum, and Arm the NaN.
        fn clamp(a, low, high) -> Vector = high.min(low.max(a));
        fn eq(a, b) -> Mask = a.simd_eq(b);
        fn lt(a, b) -> Mask = a.simd_lt(b);
        fn gt(a, b) -> Mask = a.simd_gt(b);
        fn ge(a, b) -> Mask = a.simd_ge(b);
        /// Integer addition of the representations.
        fn add_bits(a, b) -> Vector = SimdFloat::from_bits(a.to_bits() + b.to_bits());
        fn sub_bits(a, b) -> Vector = SimdFloat::from_bits(a.to_bits() - b.to_bits());
        fn and_bits(a, b) -> Vector = SimdFloat::from_bits(a.to_bits() & b.to_bits());
        #[cfg(feature = "tnet")]
        fn xor_bits(a, b) -> Vector = SimdFloat::from_bits(a.to_bits() ^ b.to_bits());
    }

    #[inline(always)]
    pub fn shl_bits(self, count: u32) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() << count))
    }

    #[inline(always)]
    pub fn shr_bits(self, count: u32) -> Self {
        Self(SimdFloat::from_bits(self.0.to_bits() >> count))
    }

    /// The lanes of both in turn, as two vectors.
    #[inline(always)]
    pub fn interleave(self, other: Self) -> (Self, Self) {
        let (low, high) = self.0.interleave(other.0);
        (Self(low), Self(high))
    }

    /// The sum of the lanes, as a balanced tree.
    #[inline(always)]
    pub fn sum_lanes(self) -> T {
        self.0.reduce_sum()
    }

    /// The greatest lane. It is unspecified if one is NaN.
    #[inline(always)]
    pub fn max_lane(self) -> T {
        self.0.reduce_max()
    }
}

macro_rules! arithmetic {
    ($($trait:ident::$method:ident),*) => {$(
        impl<T: Real, S: Simd, B: Broadcast<T, S>> $trait<B> for Vector<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: B) -> Self {
                Self(self.0.$method(other.broadcast(self.simd()).0))
            }
        }

        impl<T: Real, S: Simd> $trait<Vector<T, S>> for f64 {
            type Output = Vector<T, S>;

            #[inline(always)]
            fn $method(self, other: Vector<T, S>) -> Vector<T, S> {
                other.constant(self).$method(other)
            }
        }
    )*};
}

arithmetic!(Add::add, Sub::sub, Mul::mul, Div::div);

impl<T: Real, S: Simd> Neg for Vector<T, S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self(-self.0)
    }
}

impl<T: Real, S: Simd> Mask<T, S> {
    #[inline(always)]
    pub fn select(self, yes: impl Broadcast<T, S>, no: impl Broadcast<T, S>) -> Vector<T, S> {
        let simd = self.0.token();
        Vector(self.0.select(yes.broadcast(simd).0, no.broadcast(simd).0))
    }

    #[inline(always)]
    pub fn all(self) -> bool {
        self.0.all_true()
    }

    /// Lane `k` as bit `k`.
    #[inline(always)]
    pub fn bits(self) -> u64 {
        self.0.to_bitmask()
    }

    /// The first lane that is true.
    #[inline(always)]
    pub fn first(self) -> Option<usize> {
        let bits = self.bits();
        (bits != 0).then_some(bits.trailing_zeros() as usize)
    }
}

macro_rules! logic {
    ($($trait:ident::$method:ident($($other:ident)?)),*) => {$(
        impl<T: Real, S: Simd> $trait for Mask<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self $(, $other: Self)?) -> Self {
                Self(self.0.$method($($other.0)?))
            }
        }
    )*};
}

logic!(BitAnd::bitand(other), BitOr::bitor(other), Not::not());

/// A position along a row, and how many lanes of a vector lie inside the row from there.
#[derive(Clone, Copy)]
pub struct At<T, S> {
    pub simd: S,
    pub index: usize,
    pub count: usize,
    element: PhantomData<T>,
}

impl<T: Real, S: Simd> At<T, S> {
    #[inline(always)]
    pub fn full(simd: S, index: usize) -> Self {
        Self { simd, index, count: Vector::<T, S>::LANES, element: PhantomData }
    }

    /// Fewer lanes than a vector has.
    #[inline(always)]
    pub fn tail(simd: S, cells: Range<usize>) -> Self {
        // The remainder changes nothing, but tells the compiler that this is never a full vector.
        let count = (cells.end - cells.start) % Vector::<T, S>::LANES;
        Self { simd, index: cells.start, count, element: PhantomData }
    }

    /// As many lanes, at another position.
    #[inline(always)]
    pub fn moved_to(self, index: usize) -> Self {
        Self { index, ..self }
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.count == Vector::<T, S>::LANES
    }

    /// `cell(lane)` in each lane that lies inside the row, and 0 beyond.
    #[inline(always)]
    pub fn vector_of(self, cell: impl Fn(usize) -> T) -> Vector<T, S> {
        let mut cells = [T::ZERO; MAX_LANES];
        for (lane, place) in cells[..self.count].iter_mut().enumerate() {
            *place = cell(lane);
        }
        Vector::from_slice(self.simd, &cells)
    }

    /// Replaces the lanes that lie beyond the row.
    #[inline(always)]
    pub fn padded(self, vector: Vector<T, S>, padding: f64) -> Vector<T, S> {
        if self.is_full() {
            return vector;
        }
        let positions: [T; MAX_LANES] = std::array::from_fn(|lane| T::from(lane as u8));
        let count = Vector::splat(self.simd, T::from(self.count as u8));
        Vector::from_slice(self.simd, &positions).lt(count).select(vector, padding)
    }
}

/// Runs `$body` for each vector of `$cells`. It is compiled twice: for full vectors and for the tail.
macro_rules! for_vectors {
    ($at:ident: $type:ty, $simd:expr, $cells:expr => $body:expr) => {{
        let std::ops::Range { start: mut index, end } = $cells;
        let lanes = $crate::cpu::vector::lanes::<$type, _>($simd);
        while index + lanes <= end {
            let $at = $crate::cpu::vector::At::<$type, _>::full($simd, index);
            $body;
            index += lanes;
        }
        if index < end {
            let $at = $crate::cpu::vector::At::<$type, _>::tail($simd, index..end);
            $body;
        }
    }};
}

/// Covers `$len` cells with blocks of vectors that fit in registers: each size in turn, `while` or just
/// `if` it fits, and then single ones. `$body` gets a block's first vector, and its size as a constant.
macro_rules! for_blocks {
    (
        $first:ident: [$type:ty; $count:ident: $($repeat:tt $size:literal $(&& $fits:expr)?),+],
        $simd:expr, $len:expr => $body:expr
    ) => {{
        let (lanes, mut done) = ($crate::cpu::vector::lanes::<$type, _>($simd), 0);
        $($repeat $($fits &&)? done + $size * lanes <= $len {
            const $count: usize = $size;
            let $first = $crate::cpu::vector::At::<$type, _>::full($simd, done);
            $body;
            done += $size * lanes;
        })+
        const $count: usize = 1;
        $crate::cpu::vector::for_vectors!($first: $type, $simd, done..$len => $body);
    }};
}

pub(crate) use {for_blocks, for_vectors};

#[inline(always)]
pub fn lanes<T: Real, S: Simd>(_: S) -> usize {
    Vector::<T, S>::LANES
}

/// `array::map`, but certain to be inlined, which that is not.
#[inline(always)]
pub fn each<A: Copy, B: Copy, const N: usize>(
    items: [A; N],
    mut convert: impl FnMut(A) -> B,
) -> [B; N] {
    let mut converted = [std::mem::MaybeUninit::uninit(); N];
    for index in 0..N {
        converted[index].write(convert(items[index]));
    }
    // SAFETY: every element has been written, and `MaybeUninit<B>` is laid out as `B`.
    unsafe { converted.as_ptr().cast::<[B; N]>().read() }
}
