//! Diagonals and traces of products, from the kernels for rows and for columns.

use super::rows::{self, Writes::OneValueForEachRow};
use super::{columns, transpose};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, Matrix, Scratch, with_device};

pub fn add_row_sums(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| sum_rows(device, y, alpha, x, beta))
}

fn sum_rows(device: &Device, y: Matrix, alpha: f64, x: Matrix, beta: f64) -> Result<()> {
    rows::launch(device, "row_sum", (x, 1), OneValueForEachRow, (y, x, alpha, beta))
}

pub fn add_row_dots(y: Operand, alpha: f64, a: Operand, b: Operand, beta: f64) -> Result<()> {
    with_device([y, a, b], |device, all| {
        rows::launch(device, "row_dot", (all[1], 2), OneValueForEachRow, (all, alpha, beta))
    })
}

pub fn add_whole_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| whole_dot(device, y, a, b, 1.0))
}

fn whole_dot(device: &Device, y: Matrix, a: Matrix, b: Matrix, beta: f64) -> Result<()> {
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
