//! A float mask over doubles: `kernels/formulas.cuh`.

use super::sweep::{self, DEPTH};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

pub fn float_mask(y: Operand, x: Operand, mask: Operand) -> Result<()> {
    with_device([y, x, mask], |device, all| unsafe {
        sweep::launch(device, "float_mask", DEPTH, all[0], all)
    })
}
