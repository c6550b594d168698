//! Max and average pooling.

use super::shape::{Shape, Sweep, Window};
use super::tensors;
use crate::cpu::layers::MAX_RANKED_CELLS;
use crate::error::{Result, require};
use crate::operand::Operand;
use crate::ops::{check, host_only};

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

    fn sweep(&self) -> Result<Sweep> {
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

pub fn pool(y: Operand, x: Operand, settings: Pool) -> Result<()> {
    let (sweep, batch) = (settings.sweep()?, x.rows());
    tensors(&[(y, batch, sweep.output.cols()), (x, batch, sweep.input.cols())])?;
    check::apart(y, [x])?;
    host_only!(y, layers::pool(y, x, &sweep, settings.mode))
}

pub fn pool_grad(dx: Operand, x: Operand, dy: Operand, settings: Pool) -> Result<()> {
    let (sweep, batch) = (settings.sweep()?, x.rows());
    let (cols, plane) = (sweep.input.cols(), sweep.input.plane());
    require!(
        settings.mode != PoolMode::Max || plane <= MAX_RANKED_CELLS,
        Unsupported,
        "one channel has {plane} cells; expected at most {MAX_RANKED_CELLS} for a max's gradient"
    );
    tensors(&[(dx, batch, cols), (x, batch, cols), (dy, batch, sweep.output.cols())])?;
    check::apart(dx, [x, dy])?;
    host_only!(dx, layers::pool_grad(dx, x, dy, &sweep, settings.mode))
}
