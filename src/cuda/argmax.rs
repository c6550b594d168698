//! The first maximum of each row: `kernels/argmax.cuh`.

use super::arguments::Indices;
use super::device::visit;
use super::rows::{self, Output::OneValueForEachRow};
use crate::error::Result;
use crate::operand::Operand;

pub fn argmax(index: Operand, x: Operand, mask: Option<Operand>) -> Result<()> {
    let Some(mask) = mask else {
        return visit([index, x], |device, [index, x]| {
            rows::launch(device, "argmax", (x, 1), OneValueForEachRow, (Indices(index), x))
        });
    };
    visit([index, x, mask], |device, [index, x, mask]| {
        let size = mask.dtype.size();
        let value_bits = u64::MAX >> (64 - 8 * size + usize::from(mask.dtype.is_float()));
        let flags = (mask.address, mask.stride, u64::from(size == 8), value_bits);
        let arguments = (Indices(index), x, flags);
        rows::launch(device, "masked_argmax", (x, 1), OneValueForEachRow, arguments)
    })
}

#[cfg(feature = "tnet")]
pub fn argmax_match(matches: Operand, a: Operand, b: Operand) -> Result<()> {
    visit([matches, a, b], |device, [matches, a, b]| {
        rows::launch(device, "argmax_match", (a, 2), OneValueForEachRow, (Indices(matches), a, b))
    })
}
