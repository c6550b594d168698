//! The settings that rekern's libraries pass to each other. Each of them compiles this file.

/// Whether a factor of a product is used as it is stored or transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(u8)]
pub enum Transpose {
    /// As stored.
    No,
    /// With rows and columns exchanged.
    Yes,
}

impl Transpose {
    /// Exchanges a pair that is ordered as (rows, columns), if this says to.
    #[inline]
    pub(crate) fn apply<T>(self, rows: T, cols: T) -> (T, T) {
        match self {
            Self::No => (rows, cols),
            Self::Yes => (cols, rows),
        }
    }

    pub(crate) fn flipped(self) -> Self {
        (self == Self::No).into()
    }
}

impl From<bool> for Transpose {
    fn from(is_transposed: bool) -> Self {
        if is_transposed { Self::Yes } else { Self::No }
    }
}

/// What to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Distribution {
    /// Between 0 and 1.
    Uniform,
    /// Mean 0 and variance 1.
    Normal,
}

/// One half of a row-major square, with the diagonal.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub enum Triangle {
    Lower,
    Upper,
}

/// A triangular factor: `transpose` of one half of a square.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Triangular {
    pub stored: Triangle,
    pub transpose: Transpose,
    /// Whether the diagonal counts as ones, and is not read.
    pub is_unit: bool,
}
