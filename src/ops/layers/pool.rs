//! Max and average pooling.

use super::tensors;
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};
use crate::base::settings::pool::{Pool, PoolMode};
use crate::cpu::kernels::layers::MAX_RANKED_CELLS;
use crate::ops::{check, on_host};

pub fn pool(y: Output, x: Operand, settings: Pool) -> Result<()> {
    let (sweep, batch) = (settings.sweep()?, x.rows());
    tensors(&[(*y, batch, sweep.output.cols()), (x, batch, sweep.input.cols())])?;
    check::apart(*y, [x])?;
    check::on_host(y)?;
    on_host!(y, layers::pool(y, x, &sweep, settings))
}

pub fn pool_grad(dx: Output, x: Operand, dy: Operand, settings: Pool) -> Result<()> {
    let (sweep, batch) = (settings.sweep()?, x.rows());
    let (cols, plane) = (sweep.input.cols(), sweep.input.plane());
    require!(
        settings.mode != PoolMode::Max || plane <= MAX_RANKED_CELLS,
        Unsupported,
        "one channel has {plane} cells; expected at most {MAX_RANKED_CELLS} for a max's gradient"
    );
    tensors(&[(*dx, batch, cols), (x, batch, cols), (dy, batch, sweep.output.cols())])?;
    check::apart(*dx, [x, dy])?;
    check::on_host(dx)?;
    on_host!(dx, layers::pool_grad(dx, x, dy, &sweep, settings))
}
