//! Diagonals and traces of products, from the kernels for columns.

use super::{columns, transpose};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

pub fn add_whole_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| columns::whole_dot(device, y, [a, b], 1.0))
}

pub fn add_product_diagonal(
    y: Operand,
    alpha: f64,
    a: Operand,
    b: Operand,
    beta: f64,
) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| {
        let (_scratch, turned) = transpose::to_scratch(device, a)?;
        columns::sum(device, y.as_row(), alpha, turned, Some(b), beta)
    })
}

pub fn product_trace(y: Operand, a: Operand, b: Operand) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| {
        let (_scratch, turned) = transpose::to_scratch(device, a)?;
        columns::whole_dot(device, y, [turned, b], 0.0)
    })
}
