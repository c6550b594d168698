//! What a generic kernel needs to know about `f32` and `f64`.

use fearless_simd::SimdFloatElement;

use crate::base::element::Float;

pub trait Real: SimdFloatElement + Float {
    const ZERO: Self;
    const ONE: Self;
    /// Whether this is `f32`, for choosing between constants.
    const SINGLE: bool = size_of::<Self>() == 4;
    /// The bits of the fraction, without the implied one.
    const FRACTION_BITS: u32;
    const EXPONENT_BIAS: f64;
    const MIN_NORMAL: f64;

    /// The nearest value.
    fn of(value: f64) -> Self;
    fn to_f64(self) -> f64;
    /// The value whose representation is the low bits of `bits`.
    fn with_bits(bits: u64) -> Self;
    fn bits(self) -> u64;
}

macro_rules! real {
    ($type:ty) => {
        impl Real for $type {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const FRACTION_BITS: u32 = <$type>::MANTISSA_DIGITS - 1;
            const EXPONENT_BIAS: f64 = (<$type>::MAX_EXP - 1) as f64;
            const MIN_NORMAL: f64 = <$type>::MIN_POSITIVE as f64;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn with_bits(bits: u64) -> Self {
                Self::from_bits(bits as _)
            }

            #[inline(always)]
            fn bits(self) -> u64 {
                self.to_bits() as _
            }
        }
    };
}

real!(f32);
real!(f64);
