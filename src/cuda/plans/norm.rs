//! The p-norms of rows: `kernels/reduce.cuh`.

use super::rows::{self, Writes::OneValueForEachRow};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

pub fn row_norm(y: Operand, x: Operand, p: f64) -> Result<()> {
    let is_usual = [1.0, 2.0, f64::INFINITY].contains(&p);
    let (kernel, inputs) = if is_usual { ("row_norm", 2) } else { ("row_any_norm", rows::HELD) };
    with_device([y, x], |device, [y, x]| unsafe {
        rows::launch(device, kernel, (x, inputs), OneValueForEachRow, (y, x, p))
    })
}
