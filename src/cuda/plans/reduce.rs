//! One value for each row: `kernels/reduce.cuh`.

use super::rows::{self, Writes::OneValueForEachRow};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, DeviceMatrix, Indices, Scratch, with_device};

pub fn add_row_sums(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| unsafe {
        rows::launch(device, "row_sum", (x, 1), OneValueForEachRow, (y, x, alpha, beta))
    })
}

pub fn add_row_dots(y: Operand, alpha: f64, a: Operand, b: Operand, beta: f64) -> Result<()> {
    with_device([y, a, b], |device, all| unsafe {
        rows::launch(device, "row_dot", (all[1], 2), OneValueForEachRow, (all, alpha, beta))
    })
}

pub fn row_extremes(y: Operand, x: Operand, sign: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| extremes_of_rows(device, y, x, sign))
}

fn extremes_of_rows(device: &Device, y: DeviceMatrix, x: DeviceMatrix, sign: f64) -> Result<()> {
    unsafe { rows::launch(device, "row_max", (x, 1), OneValueForEachRow, (y, x, sign)) }
}

pub fn extreme(y: Operand, x: Operand, sign: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| {
        if x.rows == 1 {
            return extremes_of_rows(device, y, x, sign);
        }
        let (_scratch, row) = Scratch::matrix(device, 1, x.rows, x.dtype)?;
        if x.rows > 0 {
            extremes_of_rows(
                device,
                DeviceMatrix { rows: x.rows, cols: 1, stride: 1, ..row },
                x,
                sign,
            )?;
        }
        extremes_of_rows(device, y, row, sign)
    })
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
        unsafe { rows::launch(device, "row_close", (a, 2), OneValueForEachRow, arguments) }
    })
}
