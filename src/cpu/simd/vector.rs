//! A SIMD vector of floats.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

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

    /// The even lanes of this vector, then those of the other.
    #[inline(always)]
    pub fn evens(self, other: Self) -> Self {
        Self(self.0.unzip_low(other.0))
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

/// Transposes the first `LANES` vectors.
#[inline(always)]
pub fn transpose_square<T: Real, S: Simd>(
    mut square: [Vector<T, S>; MAX_LANES],
) -> [Vector<T, S>; MAX_LANES] {
    let lanes = Vector::<T, S>::LANES;
    // Each perfect shuffle rotates the bits of a cell's position by one.
    for _ in 0..lanes.ilog2() {
        let before = square;
        for k in 0..lanes / 2 {
            (square[2 * k], square[2 * k + 1]) = before[k].interleave(before[k + lanes / 2]);
        }
    }
    square
}
