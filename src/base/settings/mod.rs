//! The settings of operations, which `ops` checks and both back ends read.

pub mod conv;
pub mod dropout;
pub mod flags;
pub mod lrn;
pub mod lstm_cell;
pub mod pool;
pub mod precision;
pub mod rnn;
pub mod shape;
pub mod triangle;

pub use flags::{Distribution, Transpose};

use super::error::{Result, require};

/// The label for which [`cross_entropy`](crate::cross_entropy) leaves a row out. It is PyTorch's.
pub const IGNORE_LABEL: i32 = -100;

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
