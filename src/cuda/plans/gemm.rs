//! Matrix products, which cuBLAS computes.

use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Transpose;
use crate::cuda::driver::with_device;

pub fn gemm(
    c: Operand,
    alpha: f64,
    a: Operand,
    trans_a: Transpose,
    b: Operand,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    with_device([c, a, b], |device, [c, a, b]| {
        device.gemm(c, alpha, [(a, trans_a), (b, trans_b)], beta)
    })
}
