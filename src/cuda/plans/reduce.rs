//! One value for each row: `kernels/reduce.cuh`.

use super::dots;
use super::rows::{self, Writes::OneValueForEachRow};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Indices, Matrix, Scratch, with_device};

pub fn row_sum(y: Operand, x: Operand) -> Result<()> {
    dots::add_row_sums(y, 1.0, x, 0.0)
}

pub fn row_dot(y: Operand, a: Operand, b: Operand) -> Result<()> {
    dots::add_row_dots(y, 1.0, a, b, 0.0)
}

pub fn row_max(y: Operand, x: Operand) -> Result<()> {
    extremes(y, x, 1.0)
}

pub fn extremes(y: Operand, x: Operand, sign: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| {
        let of_rows =
            |y, x| rows::launch(device, "row_max", (x, 1), OneValueForEachRow, (y, x, sign));
        if y.rows == x.rows {
            return of_rows(y, x);
        }
        let (_scratch, row) = Scratch::matrix(device, 1, x.rows, x.dtype)?;
        if x.rows > 0 {
            of_rows(Matrix { rows: x.rows, cols: 1, stride: 1, ..row }, x)?;
        }
        of_rows(y, row)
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
        rows::launch(device, "row_close", (a, 2), OneValueForEachRow, arguments)
    })
}
