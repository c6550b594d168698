//! One value for each row: `kernels/reduce.cuh`.

use super::rows::{self, Writes::OneValueForEachRow};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Indices, with_device};

fn reduce<const N: usize>(kernel: &'static str, operands: [Operand; N]) -> Result<()> {
    with_device(operands, |device, all| {
        rows::launch(device, kernel, (all[1], N - 1), OneValueForEachRow, all)
    })
}

pub fn row_sum(y: Operand, x: Operand) -> Result<()> {
    reduce("row_sum", [y, x])
}

pub fn row_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    reduce("row_dot", [y, a, b])
}

pub fn row_max(y: Operand, x: Operand) -> Result<()> {
    reduce("row_max", [y, x])
}

pub fn row_close(
    close: Operand,
    a: Operand,
    b: Operand,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    with_device([close, a, b], |device, [close, a, b]| {
        let arguments = (Indices(close), a, b, absolute, relative);
        rows::launch(device, "row_close", (a, 2), OneValueForEachRow, arguments)
    })
}
