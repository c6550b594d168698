//! The transposed copy: `kernels/transpose.cuh`.

use super::{BLOCK, WARP};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

pub fn transpose(y: Operand, x: Operand) -> Result<()> {
    with_device([y, x], |device, [y, x]| {
        let (down, across) = (x.rows.div_ceil(WARP), x.cols.div_ceil(WARP));
        let block = [WARP, BLOCK / WARP];
        device.launch(("transpose", x.dtype), [down * across, 1], block, (across, y, x))
    })
}
