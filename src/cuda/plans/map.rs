//! Element-wise operations: `kernels/formulas.cuh`.

use super::sweep::{self, DEPTH};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, DeviceMatrix, with_device};

/// The inputs, and the scalars, that `Operands` has room for.
const SLOTS: usize = 3;

/// Runs the kernel of a formula. A build without one reports that.
pub unsafe fn map(
    kernel: &'static str,
    y: Operand,
    inputs: &[Operand],
    scalars: &[f64],
) -> Result<()> {
    assert!(inputs.len() <= SLOTS && scalars.len() <= SLOTS);
    let mut operands = [y.without_cells(); 1 + SLOTS];
    operands[0] = y;
    operands[1..][..inputs.len()].copy_from_slice(inputs);
    let scalars: [f64; SLOTS] = std::array::from_fn(|k| scalars.get(k).copied().unwrap_or(0.0));
    with_device(operands, |device, matrices| unsafe { launch(device, kernel, matrices, scalars) })
}

/// The output comes first.
pub unsafe fn launch(
    device: &Device,
    kernel: &'static str,
    mut matrices: [DeviceMatrix; 1 + SLOTS],
    scalars: [f64; SLOTS],
) -> Result<()> {
    let y = matrices[0];
    let is_dense = |x: &DeviceMatrix| (x.rows, x.cols, x.stride) == (y.rows, y.cols, y.cols);
    // As one long row, a matrix has two edges in all and not two in each row.
    let is_flat = matrices.iter().all(|x| is_dense(x) || x.rows * x.cols <= 1);
    for x in &mut matrices {
        if is_flat {
            (x.rows, x.cols) = (1, x.rows * x.cols);
        }
        if x.rows == 1 {
            x.stride = 0;
        }
    }
    unsafe { sweep::launch(device, kernel, DEPTH, matrices[0], (matrices, scalars)) }
}
