//! Convolution, and its gradients for the data and for the filter.

use super::shape::{Shape, Sweep, Window};
use super::{addressable, positive, tensors};
use crate::error::{Result, require};
use crate::operand::Operand;
use crate::ops::{check, host_only};

/// The settings of [`conv`](crate::layers::conv()).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Conv {
    /// One sample of the input.
    pub input: Shape,
    /// The filters' spatial extents, with the stride and the padding of zeros.
    pub window: Window,
    /// The number of filters, which is the number of output channels.
    pub filters: usize,
    /// Whether to reverse the filters along every spatial axis, as Coaster's CUDA back end does.
    pub flip: bool,
}

impl Conv {
    /// A cross-correlation: the filters are not flipped.
    pub fn new(input: Shape, window: Window, filters: usize) -> Self {
        Self { input, window, filters, flip: false }
    }

    /// Checks the settings, and returns the shape of the output.
    pub fn output_shape(&self) -> Result<Shape> {
        Ok(self.sweep()?.output)
    }

    fn sweep(&self) -> Result<Sweep> {
        positive("filters", self.filters)?;
        let sweep = self.window.sweep(self.input, self.filters)?;
        let extents = [self.filters, self.input.channels(), sweep.taps];
        require!(
            addressable(&extents).is_some(),
            Argument,
            "a filter of {extents:?} overflows; expected a size that fits in memory"
        );
        Ok(sweep)
    }

    /// Checks three operands in the shapes of the input, the filter and the output.
    fn check(&self, x: Operand, filter: Operand, y: Operand) -> Result<Sweep> {
        let sweep = self.sweep()?;
        tensors(&[
            (x, x.rows(), sweep.input.cols()),
            (filter, self.filters, sweep.input.channels() * sweep.taps),
            (y, x.rows(), sweep.output.cols()),
        ])?;
        Ok(sweep)
    }
}

pub fn conv(y: Operand, x: Operand, filter: Operand, settings: Conv) -> Result<()> {
    let sweep = settings.check(x, filter, y)?;
    check::apart(y, [x, filter])?;
    host_only!(y, layers::conv(y, x, filter, &sweep, settings.flip))
}

pub fn conv_grad_data(dx: Operand, filter: Operand, dy: Operand, settings: Conv) -> Result<()> {
    let sweep = settings.check(dx, filter, dy)?;
    check::apart(dx, [filter, dy])?;
    host_only!(dx, layers::conv_grad_data(dx, filter, dy, &sweep, settings.flip))
}

pub fn conv_grad_filter(d_filter: Operand, x: Operand, dy: Operand, settings: Conv) -> Result<()> {
    let sweep = settings.check(x, d_filter, dy)?;
    check::apart(d_filter, [x, dy])?;
    host_only!(x, layers::conv_grad_filter(d_filter, x, dy, &sweep, settings.flip))
}
