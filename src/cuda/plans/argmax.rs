//! The first maximum of each row: `kernels/argmax.cuh`.

use super::rows::{self, Writes::OneValueForEachRow};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Indices, with_device};

pub fn argmax(index: Operand, x: Operand, mask: Option<Operand>) -> Result<()> {
    let Some(mask) = mask else {
        return with_device([index, x], |device, [index, x]| unsafe {
            rows::launch(device, "argmax", (x, 1), OneValueForEachRow, (Indices(index), x))
        });
    };
    with_device([index, x, mask], |device, [index, x, mask]| {
        let size = mask.dtype.size();
        let value_bits = u64::MAX >> (64 - 8 * size + usize::from(mask.dtype.is_float()));
        let flags = (mask.address, mask.stride, u64::from(size == 8), value_bits);
        let arguments = (Indices(index), x, flags);
        unsafe { rows::launch(device, "masked_argmax", (x, 1), OneValueForEachRow, arguments) }
    })
}

pub fn argmax_match(matches: Operand, a: Operand, b: Operand) -> Result<()> {
    with_device([matches, a, b], |device, [matches, a, b]| unsafe {
        rows::launch(device, "argmax_match", (a, 2), OneValueForEachRow, (Indices(matches), a, b))
    })
}
