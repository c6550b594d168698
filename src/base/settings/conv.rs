//! The settings of a convolution.

use super::shape::{Shape, Sweep, Window};
use super::{addressable, positive};
use crate::base::error::{Result, require};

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

    pub(crate) fn sweep(&self) -> Result<Sweep> {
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
}
