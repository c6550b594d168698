//! TNet's generator: `kernels/random.cuh`.

use super::sweep;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Distribution;
use crate::cuda::driver::with_device;

pub fn draw(y: Operand, [z1, z2, z3, z4]: [Operand; 4], distribution: Distribution) -> Result<()> {
    let kernel = match distribution {
        Distribution::Uniform => "uniform",
        Distribution::Normal => "normal",
    };
    with_device([y, z1, z2, z3, z4], |device, all| unsafe {
        sweep::launch(device, kernel, 1, all[0], all)
    })
}
