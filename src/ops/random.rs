//! TNet's generator, which keeps four state words for every cell.

use super::{check, dispatch};
use crate::error::Result;
use crate::operand::Operand;

/// What to draw.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Distribution {
    /// Strictly between 0 and 1.
    Uniform,
    /// Mean 0 and variance 1.
    Normal,
}

pub fn draw(y: Operand, state: [Operand; 4], distribution: Distribution) -> Result<()> {
    check::floats([y])?;
    for words in state {
        check::same_place(words, y)?;
        check::shape(words, y.rows(), y.cols())?;
    }
    check::apart(y, state)?;
    check::all_apart(&state.map(Some), &[])?;
    dispatch!(y, random::draw(y, state, distribution))
}
