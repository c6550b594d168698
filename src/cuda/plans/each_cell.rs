//! Plans for `kernels/engines/cells.cuh`, which has a thread for each cell.

use super::BLOCK;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::cuda::driver::{Argument, Device};

pub unsafe fn launch(
    device: &Device,
    kernel: (&'static str, DType),
    cells: usize,
    arguments: impl Argument,
) -> Result<()> {
    if cells == 0 {
        return Ok(());
    }
    unsafe { device.launch(kernel, [cells.div_ceil(BLOCK), 1], [BLOCK, 1], arguments) }
}

/// Launches an `RK_UNTYPED` kernel with a thread for each of `$cells`, or else for each cell of the first
/// operand. From there on, each operand's name stands for its `DeviceMatrix`.
macro_rules! untyped {
    ($kernel:literal [$first:ident $(, $operand:ident)*] $arguments:tt) => {
        untyped!($kernel [$first $(, $operand)*] $arguments for $first.cells())
    };
    ($kernel:literal [$($operand:ident),*] ($($argument:expr),*) for $cells:expr) => {
        $crate::cuda::driver::with_device([$($operand),*], |device, [$($operand),*]| {
            let kernel = ($kernel, $crate::base::element::DType::F64);
            unsafe { super::each_cell::launch(device, kernel, $cells, ($($argument,)*)) }
        })
    };
}

pub(super) use untyped;
