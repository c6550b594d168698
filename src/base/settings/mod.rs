//! The settings of operations, which `ops` checks and both back ends read.

pub mod conv;
pub mod dropout;
pub mod lrn;
pub mod lstm_cell;
pub mod pool;
pub mod rnn;
pub mod shape;
pub mod triangle;

use super::error::{Result, require};

/// Whether a factor of a product is used as it is stored or transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
}

impl From<bool> for Transpose {
    fn from(is_transposed: bool) -> Self {
        if is_transposed { Self::Yes } else { Self::No }
    }
}

/// What to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    /// Between 0 and 1.
    Uniform,
    /// Mean 0 and variance 1.
    Normal,
}

/// What a cell becomes when a value is moved to it.
#[derive(Clone, Copy, PartialEq)]
pub enum Update {
    Assign,
    /// The value is scaled first.
    Add(f64),
    Multiply,
}

impl Update {
    #[inline(always)]
    pub fn apply(self, cell: f64, value: f64) -> f64 {
        match self {
            Self::Assign => value,
            Self::Add(alpha) => cell + alpha * value,
            Self::Multiply => cell * value,
        }
    }
}

/// An integer type that floats are compressed to.
#[derive(Clone, Copy)]
pub enum Quantum {
    I8,
    U8,
    I16,
    U16,
}

impl Quantum {
    pub fn bytes(self) -> usize {
        if matches!(self, Self::I8 | Self::U8) { 1 } else { 2 }
    }

    pub fn range(self) -> [i32; 2] {
        match self {
            Self::I8 => [i8::MIN.into(), i8::MAX.into()],
            Self::U8 => [0, u8::MAX.into()],
            Self::I16 => [i16::MIN.into(), i16::MAX.into()],
            Self::U16 => [0, u16::MAX.into()],
        }
    }
}

fn positive(name: &str, value: usize) -> Result<()> {
    require!(value > 0, Argument, "{name} is 0; expected at least 1");
    Ok(())
}

/// The product, unless that many doubles could not be addressed.
fn addressable(factors: &[usize]) -> Option<usize> {
    let cells = factors.iter().try_fold(1_usize, |product, &factor| product.checked_mul(factor));
    cells.filter(|&cells| cells <= isize::MAX as usize / size_of::<f64>())
}
