//! Plans for `kernels/engines/sweep.cuh`, which works on each pack of an output.

use super::{BLOCK, FULL_CHIP, WARP};
use crate::base::error::Result;
use crate::cuda::driver::{Argument, Device, DeviceMatrix};

/// The packs of a thread in most kernels, `kDepth`.
pub const DEPTH: usize = 4;

/// Launches a kernel that takes the packs in a row of `y` and then `arguments`.
pub unsafe fn launch(
    device: &Device,
    kernel: &'static str,
    depth: usize,
    y: DeviceMatrix,
    arguments: impl Argument,
) -> Result<()> {
    let threads = (y.rows * y.packs()).div_ceil(depth);
    // Small blocks spread a small matrix over more of the chip.
    let block = threads.div_ceil(FULL_CHIP / BLOCK).next_power_of_two().clamp(2 * WARP, BLOCK);
    let grid = [threads.div_ceil(block), 1];
    unsafe { device.launch((kernel, y.dtype), grid, [block, 1], (y.packs(), arguments)) }
}
