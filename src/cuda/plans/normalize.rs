//! Scaling rows to a root mean square: `kernels/normalize.cuh`.

use super::rows::{self, Writes};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::with_device;

pub fn normalize(y: Operand, log_rms: Option<Operand>, x: Operand, target: f64) -> Result<()> {
    with_device([y, log_rms.unwrap_or(y.without_cells()), x], |device, all| unsafe {
        rows::launch(device, "normalize", (all[2], 2), Writes::Rows, (all, target))
    })
}

pub fn normalize_grad(
    dx: Operand,
    [x, dy]: [Operand; 2],
    d_log_rms: Option<Operand>,
    target: f64,
) -> Result<()> {
    with_device([dx, x, dy, d_log_rms.unwrap_or(x.without_cells())], |device, all| unsafe {
        rows::launch(device, "normalize_grad", (all[1], 4), Writes::Rows, (all, target))
    })
}
