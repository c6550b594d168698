//! The settings of max and average pooling.

use super::shape::{Shape, Sweep, Window};
use crate::base::error::{Result, require};

/// What pooling takes from each window. Padding never counts.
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
}

impl Pool {
    /// Pools each channel on its own.
    pub fn new(input: Shape, window: Window, mode: PoolMode) -> Self {
        Self { input, window, mode }
    }

    /// Checks the settings, and returns the shape of the output.
    pub fn output_shape(&self) -> Result<Shape> {
        Ok(self.sweep()?.output)
    }

    pub(crate) fn sweep(&self) -> Result<Sweep> {
        let sweep = self.window.sweep(self.input, self.input.channels())?;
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
