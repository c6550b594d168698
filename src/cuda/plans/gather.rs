//! Copies of the rows or columns that indices name: `kernels/gather.cuh`.

use super::sweep::{self, DEPTH};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Indices, with_device};

pub fn gather_rows(y: Operand, x: Operand, indices: Operand) -> Result<()> {
    with_device([y, x, indices], |device, [y, x, indices]| unsafe {
        sweep::launch(device, "gather_rows", DEPTH, y, (y, x, Indices(indices)))
    })
}

pub fn gather_cols(y: Operand, x: Operand, indices: Operand, missing: f64) -> Result<()> {
    with_device([y, x, indices], |device, [y, x, indices]| unsafe {
        sweep::launch(device, "gather_cols", DEPTH, y, (y, x, Indices(indices), missing))
    })
}

pub fn splice(y: Operand, x: Operand, offsets: Operand) -> Result<()> {
    with_device([y, x, offsets], |device, [y, x, offsets]| unsafe {
        sweep::launch(device, "splice", DEPTH, y, (y, x, Indices(offsets)))
    })
}
