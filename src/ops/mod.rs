//! One function per operation: it checks the operands against each other, then picks the back end.

pub mod bias;
pub mod bitcode;
pub mod cells;
pub mod check;
pub mod convert;
mod dispatch;
pub mod dots;
pub mod elementwise;
pub mod gather;
pub mod gemm;
pub mod groups;
pub mod hmm;
pub mod hsigmoid;
pub mod layers;
pub mod lstm_cell;
pub mod normalize;
pub mod random;
pub mod reduce;
pub mod settings;
pub mod softmax;
pub mod sparse;
pub mod transpose;
pub mod tree;
pub mod triangle;
pub mod updates;

use dispatch::{dispatch, on_host};

/// Waits for the work that is queued where `x` lies.
#[cfg(any(feature = "cuda", feature = "capi"))]
pub fn synchronize(x: crate::base::operand::Operand) -> crate::base::error::Result<()> {
    match x.place() {
        crate::base::operand::Place::Host => Ok(()),
        crate::base::operand::Place::Cuda => crate::cuda::driver::synchronize(x),
    }
}

/// Makes the work on each blocking stream of this thread's device wait for that on the others.
pub fn order_streams() -> crate::base::error::Result<()> {
    #[cfg(feature = "cuda")]
    crate::cuda::plans::updates::barrier()?;
    Ok(())
}
