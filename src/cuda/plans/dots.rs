//! Diagonals and traces of products, from the kernels for rows and for columns.

use super::reduce::sum_rows;
use super::{columns, transpose};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, DeviceMatrix, Scratch, with_device};

pub fn add_whole_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| whole_dot(device, y, a, b, 1.0))
}

fn whole_dot(
    device: &Device,
    y: DeviceMatrix,
    a: DeviceMatrix,
    b: DeviceMatrix,
    beta: f64,
) -> Result<()> {
    let (_scratch, of_columns) = Scratch::matrix(device, 1, a.cols, a.dtype)?;
    columns::sum(device, of_columns, 1.0, a, Some(b), 0.0)?;
    sum_rows(device, y, 1.0, of_columns, beta)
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
        whole_dot(device, y, turned, b, 0.0)
    })
}
