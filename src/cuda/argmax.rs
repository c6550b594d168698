//! The first maximum of each row: `kernels/argmax.cuh`.

use super::arguments::Indices;
use super::device::visit;
use super::rows::{self, Output::OneValueForEachRow};
use crate::error::{Result, require};
use crate::operand::Operand;

pub fn argmax(index: Operand, x: Operand, mask: Option<Operand>) -> Result<()> {
    require!(mask.is_none(), Unsupported, "mask is on a CUDA device; expected none there");
    visit([index, x], |device, [index, x]| {
        rows::launch(device, "argmax", (x, 1), OneValueForEachRow, (Indices(index), x))
    })
}

#[cfg(feature = "tnet")]
pub fn argmax_match(matches: Operand, a: Operand, b: Operand) -> Result<()> {
    visit([matches, a, b], |device, [matches, a, b]| {
        rows::launch(device, "argmax_match", (a, 2), OneValueForEachRow, (Indices(matches), a, b))
    })
}
