//! The settings of max and average pooling.

use super::shape::{MAX_AXES, Shape, Sweep, Window};
use crate::base::error::{Result, require};

/// What pooling takes from each window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PoolMode {
    /// The first maximum, in the order of storage. A NaN beats every number.
    Max,
    /// The mean.
    Average,
}

/// The settings of [`pool`](crate::layers::pool()).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pool {
    /// One sample of the input.
    pub input: Shape,
    /// Its padding must be less than its extents, so that every window covers a cell.
    pub window: Window,
    /// Max or average.
    pub mode: PoolMode,
    /// Whether a mean counts the padding as zeros, and so divides by the whole window.
    pub count_padding: bool,
}

impl Pool {
    /// Pools each channel on its own, and ignores the padding.
    pub fn new(input: Shape, window: Window, mode: PoolMode) -> Self {
        Self { input, window, mode, count_padding: false }
    }

    /// Checks the settings, and returns the shape of the output.
    pub fn output_shape(&self) -> Result<Shape> {
        Ok(self.sweep()?.output)
    }

    pub(crate) fn sweep(&self) -> Result<Sweep> {
        let sweep = self.window.sweep(self.input, self.input.channels(), [1; MAX_AXES])?;
        let given = &sweep.axes[sweep.axes.len() - self.input.extents().len()..];
        for (index, axis) in given.iter().enumerate() {
            require!(
                axis.padding < axis.window,
                Argument,
                "window.padding[{index}] is {}; expected less than the window's extent, {}",
                axis.padding,
                axis.window
            );
        }
        Ok(sweep)
    }
}
