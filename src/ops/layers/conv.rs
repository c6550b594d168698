//! Convolution, and its gradients for the data and for the filter.

use super::tensors;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::conv::Conv;
use crate::base::settings::shape::Sweep;
use crate::ops::{check, on_host};

/// Checks three operands in the shapes of the input, the filter and the output.
fn check_shapes(settings: Conv, x: Operand, filter: Operand, y: Operand) -> Result<Sweep> {
    let sweep = settings.sweep()?;
    tensors(&[
        (x, x.rows(), sweep.groups * sweep.input.cols()),
        (filter, settings.filters, sweep.input.channels() * sweep.taps),
        (y, x.rows(), sweep.groups * sweep.output.cols()),
    ])?;
    Ok(sweep)
}

pub fn conv(y: Output, x: Operand, filter: Operand, settings: Conv) -> Result<()> {
    let sweep = check_shapes(settings, x, filter, *y)?;
    check::apart(*y, [x, filter])?;
    check::on_host(y)?;
    on_host!(y, layers::conv(y, x, filter, &sweep, settings.flip))
}

pub fn conv_grad_data(dx: Output, filter: Operand, dy: Operand, settings: Conv) -> Result<()> {
    let sweep = check_shapes(settings, *dx, filter, dy)?;
    check::apart(*dx, [filter, dy])?;
    check::on_host(dx)?;
    on_host!(dx, layers::conv_grad_data(dx, filter, dy, &sweep, settings.flip))
}

pub fn conv_grad_filter(d_filter: Output, x: Operand, dy: Operand, settings: Conv) -> Result<()> {
    let sweep = check_shapes(settings, x, *d_filter, dy)?;
    check::apart(*d_filter, [x, dy])?;
    check::on_host(x)?;
    on_host!(x, layers::conv_grad_filter(d_filter, x, dy, &sweep, settings.flip))
}
