//! Local response normalisation across channels.

use super::tensors;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::lrn::Lrn;
use crate::ops::{check, on_host};

pub fn lrn(y: Output, x: Operand, settings: Lrn) -> Result<()> {
    settings.check(x.dtype())?;
    let cols = settings.input.cols();
    tensors(&[*y, x].map(|tensor| (tensor, x.rows(), cols)))?;
    check::apart_or_same(*y, [x])?;
    check::on_host(y)?;
    on_host!(y, layers::lrn(y, x, settings))
}

pub fn lrn_grad(dx: Output, x: Operand, dy: Operand, settings: Lrn) -> Result<()> {
    settings.check(x.dtype())?;
    let cols = settings.input.cols();
    tensors(&[*dx, x, dy].map(|tensor| (tensor, x.rows(), cols)))?;
    check::apart_or_same(*dx, [x, dy])?;
    check::on_host(dx)?;
    on_host!(dx, layers::lrn_grad(dx, x, dy, settings))
}
