//! The transposed copy: `kernels/transpose.cuh`.

use super::device::visit;
use super::{BLOCK, WARP};
use crate::error::Result;
use crate::operand::Operand;

pub fn transpose(y: Operand, x: Operand) -> Result<()> {
    visit([y, x], |device, [y, x]| {
        let (down, across) = (x.rows.div_ceil(WARP), x.cols.div_ceil(WARP));
        let block = [WARP, BLOCK / WARP];
        device.launch(("transpose", x.dtype), [down * across, 1], block, (across, y, x))
    })
}
