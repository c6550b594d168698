//! The settings of operations, which `ops` checks and both back ends read.

pub mod conv;
pub mod dropout;
pub mod lrn;
pub mod pool;
pub mod rnn;
pub mod shape;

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

/// What to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    /// Strictly between 0 and 1.
    Uniform,
    /// Mean 0 and variance 1.
    Normal,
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
