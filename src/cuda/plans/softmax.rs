//! Softmax and log-softmax, with their gradients: `kernels/softmax.cuh`.

use super::rows::{self, Writes};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::cuda::driver::{Indices, with_device};

fn transform<const N: usize>(kernel: &'static str, operands: [Operand; N]) -> Result<()> {
    with_device(operands, |device, all| unsafe {
        rows::launch(device, kernel, (all[1], N - 1), Writes::Rows, all)
    })
}

pub fn softmax(y: Operand, x: Operand) -> Result<()> {
    transform("softmax", [y, x])
}

pub fn log_softmax(y: Operand, x: Operand) -> Result<()> {
    transform("log_softmax", [y, x])
}

pub fn softmax_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    transform("softmax_grad", [dx, y, dy])
}

pub fn log_softmax_grad(dx: Operand, y: Operand, dy: Operand) -> Result<()> {
    transform("log_softmax_grad", [dx, y, dy])
}

pub fn cross_entropy(loss: Operand, dx: Option<Output>, x: Operand, labels: Operand) -> Result<()> {
    let dx = dx.map_or(x.without_cells(), Into::into);
    with_device([loss, dx, x, labels], |device, [loss, dx, x, labels]| unsafe {
        rows::launch(device, "cross_entropy", (x, 1), Writes::Rows, (loss, dx, x, Indices(labels)))
    })
}
