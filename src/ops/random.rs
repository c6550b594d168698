//! TNet's generator, which keeps four state words for every cell.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::Output;
use crate::base::settings::Distribution;

pub fn draw(y: Output, state: [Output; 4], distribution: Distribution) -> Result<()> {
    check::floats([*y])?;
    for words in state {
        check::same_place(*words, *y)?;
        check::shape(*words, y.rows(), y.cols())?;
    }
    check::apart(*y, state.map(Into::into))?;
    check::all_apart(&state.map(Some), &[])?;
    dispatch!(y, random::draw(y, state, distribution))
}
