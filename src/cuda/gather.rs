//! Copies of the rows or columns that indices name: `kernels/gather.cuh`.

use super::arguments::Indices;
use super::device::visit;
use super::sweep::{self, DEPTH};
use crate::error::Result;
use crate::operand::Operand;

pub fn gather_rows(y: Operand, x: Operand, indices: Operand) -> Result<()> {
    visit([y, x, indices], |device, [y, x, indices]| {
        sweep::launch(device, "gather_rows", DEPTH, y, (y, x, Indices(indices)))
    })
}

pub fn gather_cols(y: Operand, x: Operand, indices: Operand, missing: f64) -> Result<()> {
    visit([y, x, indices], |device, [y, x, indices]| {
        sweep::launch(device, "gather_cols", DEPTH, y, (y, x, Indices(indices), missing))
    })
}

pub fn splice(y: Operand, x: Operand, offsets: Operand) -> Result<()> {
    visit([y, x, offsets], |device, [y, x, offsets]| {
        sweep::launch(device, "splice", DEPTH, y, (y, x, Indices(offsets)))
    })
}
