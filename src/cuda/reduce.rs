//! One value for each row: `kernels/reduce.cuh`.

use super::arguments::Indices;
use super::device::visit;
use super::rows::{self, Output::OneValueForEachRow};
use crate::error::Result;
use crate::operand::Operand;

fn reduce<const N: usize>(kernel: &'static str, operands: [Operand; N]) -> Result<()> {
    visit(operands, |device, all| {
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

pub fn row_norm(y: Operand, x: Operand, p: f64) -> Result<()> {
    let is_usual = [1.0, 2.0, f64::INFINITY].contains(&p);
    let (kernel, inputs) = if is_usual { ("row_norm", 2) } else { ("row_any_norm", rows::HELD) };
    visit([y, x], |device, [y, x]| {
        rows::launch(device, kernel, (x, inputs), OneValueForEachRow, (y, x, p))
    })
}

pub fn row_close(
    close: Operand,
    a: Operand,
    b: Operand,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    visit([close, a, b], |device, [close, a, b]| {
        let arguments = (Indices(close), a, b, absolute, relative);
        rows::launch(device, "row_close", (a, 2), OneValueForEachRow, arguments)
    })
}
