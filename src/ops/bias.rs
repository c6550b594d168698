//! A bias for each channel of a tensor, and its gradient.

use super::{check, dispatch, elementwise, reduce};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};

/// The cells of one channel of `tensor`.
fn plane(tensor: Operand, bias: Operand) -> Result<usize> {
    check::shape(bias, 1, bias.cols())?;
    let (name, channels, cols) = (bias.name(), bias.cols(), tensor.cols());
    require!(
        cols.is_multiple_of(channels),
        Shape,
        "{name} has {channels} channels; expected a divisor of the {cols} columns of {}",
        tensor.name()
    );
    Ok(cols.checked_div(channels).unwrap_or(1))
}

pub fn bias(y: Output, x: Operand, bias: Operand) -> Result<()> {
    check::same_shape(*y, [x])?;
    check::alike([*y, bias])?;
    let plane = plane(x, bias)?;
    check::apart(*y, [bias])?;
    if plane == 1 {
        return elementwise::add(y, 1.0, x, 1.0, bias);
    }
    dispatch!(y, bias::add(y, x, bias, plane))
}

pub fn bias_grad(d_bias: Output, dy: Operand) -> Result<()> {
    check::floats([*d_bias, dy])?;
    let plane = plane(dy, *d_bias)?;
    check::apart(*d_bias, [dy])?;
    if plane == 1 {
        return reduce::col_sum(d_bias, 1.0, dy, 0.0);
    }
    dispatch!(dy, bias::sum(d_bias, dy, plane))
}
