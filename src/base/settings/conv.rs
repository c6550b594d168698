//! The settings of a convolution.

use super::shape::{MAX_AXES, Shape, Sweep, Window};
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
    /// The distance between a filter's taps along each of the input's axes.
    pub dilation: [usize; MAX_AXES],
    /// The channels and the filters are cut into this many groups, and a filter sees only the channels
    /// of its own.
    pub groups: usize,
}

impl Conv {
    /// A cross-correlation: the filters are not flipped or dilated, and see every channel.
    pub fn new(input: Shape, window: Window, filters: usize) -> Self {
        Self { input, window, filters, flip: false, dilation: [1; MAX_AXES], groups: 1 }
    }

    /// Checks the settings, and returns the shape of the output.
    pub fn output_shape(&self) -> Result<Shape> {
        Shape::new(self.filters, self.sweep()?.output.extents())
    }

    pub(crate) fn sweep(&self) -> Result<Sweep> {
        positive("filters", self.filters)?;
        let (groups, channels, filters) = (self.groups, self.input.channels(), self.filters);
        require!(
            channels.is_multiple_of(groups) && filters.is_multiple_of(groups),
            Argument,
            "groups is {groups}; expected a divisor of both {channels} channels and {filters} filters"
        );
        let whole = self.window.sweep(self.input, filters, self.dilation)?;
        let input = Shape::new(channels / groups, whole.input.extents())?;
        let output = Shape::new(filters / groups, whole.output.extents())?;
        let sweep = Sweep { input, output, groups, ..whole };
        let extents = [filters, input.channels(), sweep.taps];
        require!(
            addressable(&extents).is_some(),
            Argument,
            "a filter of {extents:?} overflows; expected a size that fits in memory"
        );
        Ok(sweep)
    }
}
