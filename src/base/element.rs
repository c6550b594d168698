//! The element types, as Rust traits and as run-time tags.

use std::fmt;

/// An element type at run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DType {
    F32,
    F64,
    I32,
    I64,
    /// No API takes these. See [`Byte`].
    Byte,
}

impl DType {
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::F32 | Self::I32 => 4,
            Self::F64 | Self::I64 => 8,
            Self::Byte => 1,
        }
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The nearest value of this float type.
    pub fn round(self, value: f64) -> f64 {
        if self == Self::F32 { (value as f32).into() } else { value }
    }

    /// Whether rounding to this type leaves a value other than 0, and finite, if it was.
    #[inline(always)]
    pub fn holds(self, value: f64) -> bool {
        // By the bits, which neither the caller's rounding mode nor its traps affect.
        const TO_ZERO: u64 = (f32::from_bits(1) as f64 / 2.0).to_bits();
        const TO_INFINITY: u64 = (f32::MAX as f64).to_bits() + (1 << 28);
        const INFINITY: u64 = f64::INFINITY.to_bits();
        self != Self::F32 || !matches!(value.abs().to_bits(), 1..=TO_ZERO | TO_INFINITY..INFINITY)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::Byte => "bytes",
        })
    }
}

/// Unnameable outside the crate, which keeps the list of element types closed.
pub trait Tagged {
    const DTYPE: DType;
}

/// What a view can hold: `f32`, `f64`, `i32` or `i64`.
pub trait Element:
    Tagged + Copy + Default + PartialOrd + fmt::Debug + Send + Sync + 'static
{
}

/// The types that operations compute in: `f32` and `f64`.
pub trait Float: Element + Into<f64> + fmt::Display {}

/// The types of labels and indices: `i32` and `i64`.
pub trait Integer: Element {}

macro_rules! elements {
    ($($type:ty: $tag:ident, $class:ident;)*) => {$(
        impl Tagged for $type {
            const DTYPE: DType = DType::$tag;
        }
        impl Element for $type {}
        impl $class for $type {}
    )*};
}

elements! {
    f32: F32, Float;
    f64: F64, Float;
    i32: I32, Integer;
    i64: I64, Integer;
}

/// A part of an 8- or 16-bit integer. A type of its own keeps `u8` out of the public API.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[repr(transparent)]
pub struct Byte(pub u8);

impl Tagged for Byte {
    const DTYPE: DType = DType::Byte;
}

impl Element for Byte {}
