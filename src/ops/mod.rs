//! One function per operation: it checks the operands against each other, then picks the back end.

pub mod bitcode;
pub mod check;
mod dispatch;
pub mod elementwise;
pub mod gather;
pub mod gemm;
pub mod hsigmoid;
pub mod layers;
pub mod random;
pub mod reduce;
pub mod softmax;
pub mod transpose;
pub mod tree;

use dispatch::{dispatch, host_only, on_host};

/// Waits for the work that is queued where `x` lies.
#[cfg(any(feature = "cuda", feature = "capi"))]
pub fn synchronize(x: crate::base::operand::Operand) -> crate::base::error::Result<()> {
    match x.place() {
        crate::base::operand::Place::Host => Ok(()),
        crate::base::operand::Place::Cuda => crate::cuda::driver::synchronize(x),
    }
}
