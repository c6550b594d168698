//! Random numbers.

use super::{check, dispatch, elementwise, on_host};
use crate::base::error::{Result, require};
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

/// Overwrites `y`, row by row, with `shift + scale · v` for the values `v` of a seed's stream, from `position` on.
pub fn from_stream(
    y: Output,
    distribution: Distribution,
    [seed, position]: [u64; 2],
    [scale, shift]: [f64; 2],
) -> Result<()> {
    check::floats([*y])?;
    check::on_host(y)?;
    on_host!(y, philox::draw(y, distribution, [seed, position], [scale, shift]))
}

pub fn uniform(y: Output, low: f64, high: f64, seed: u64) -> Result<()> {
    check::ordered(low, high)?;
    all_finite(y, [("low", low), ("high", high), ("high - low", high - low)])?;
    from_stream(y, Distribution::Uniform, [seed, 0], [high - low, low])?;
    // Rounding can carry a value just past `high`.
    elementwise::clamp(y, *y, low, high)
}

pub fn normal(y: Output, mean: f64, deviation: f64, seed: u64) -> Result<()> {
    all_finite(y, [("mean", mean), ("deviation", deviation)])?;
    require!(deviation >= 0.0, Argument, "deviation is {deviation}; expected at least 0");
    from_stream(y, Distribution::Normal, [seed, 0], [deviation, mean])
}

fn all_finite<const N: usize>(y: Output, scalars: [(&str, f64); N]) -> Result<()> {
    let dtype = y.dtype();
    for (name, value) in scalars {
        let is_finite = value.is_finite() && (value.abs() < 1.0 || dtype.holds(value));
        require!(is_finite, Argument, "{name} is {value:e}; expected a finite {dtype}");
    }
    Ok(())
}
