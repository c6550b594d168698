//! TNet's generator: `kernels/random.cuh`.

use super::device::visit;
use super::sweep;
use crate::error::Result;
use crate::operand::Operand;
use crate::ops::random::Distribution;

pub fn draw(y: Operand, [z1, z2, z3, z4]: [Operand; 4], distribution: Distribution) -> Result<()> {
    let kernel = match distribution {
        Distribution::Uniform => "uniform",
        Distribution::Normal => "normal",
    };
    visit([y, z1, z2, z3, z4], |device, all| sweep::launch(device, kernel, 1, all[0], all))
}
