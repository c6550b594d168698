//! Element-wise operations: `kernels/formulas.cuh`.

use super::arguments::Matrix;
use super::device::visit;
use super::sweep::{self, DEPTH};
use crate::error::Result;
use crate::operand::Operand;

/// The inputs, and the scalars, that `Operands` has room for.
const SLOTS: usize = 3;

/// Runs the kernel of a formula. A build without one reports that.
pub fn map(kernel: &'static str, y: Operand, inputs: &[Operand], scalars: &[f64]) -> Result<()> {
    assert!(inputs.len() <= SLOTS && scalars.len() <= SLOTS);
    let mut operands = [y.without_cells(); 1 + SLOTS];
    operands[0] = y;
    operands[1..][..inputs.len()].copy_from_slice(inputs);
    let scalars: [f64; SLOTS] = std::array::from_fn(|k| scalars.get(k).copied().unwrap_or(0.0));
    visit(operands, |device, mut matrices| {
        let y = matrices[0];
        let is_dense = |x: &Matrix| (x.rows, x.cols, x.stride) == (y.rows, y.cols, y.cols);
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
        sweep::launch(device, kernel, DEPTH, matrices[0], (matrices, scalars))
    })
}

pub fn narrow_mask(y: Operand, x: Operand, mask: Operand) -> Result<()> {
    visit([y, x, mask], |device, all| sweep::launch(device, "narrow_mask", DEPTH, all[0], all))
}
