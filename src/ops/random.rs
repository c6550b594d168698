//! Random numbers.

use super::{check, dispatch, host_only};
use crate::base::error::Result;
use crate::base::operand::Output;
use crate::base::settings::Distribution;

/// TNet's generator, which keeps four state words for every cell.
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

/// Overwrites a row with `shift + scale · v` for the values `v` of a seed's stream, from `position` on.
pub fn from_stream(
    y: Output,
    distribution: Distribution,
    [seed, position]: [u64; 2],
    [scale, shift]: [f64; 2],
) -> Result<()> {
    check::floats([*y])?;
    check::shape(*y, 1, y.cols())?;
    host_only!(y, philox::draw(y, distribution, [seed, position], [scale, shift]))
}
