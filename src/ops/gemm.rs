//! The matrix product. Matrix-vector and outer products are the cases with an extent of 1.

use super::{check, dispatch, elementwise, on_host};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::Transpose;
use crate::cpu::platform::float_mode::Rounding;

pub fn gemm(
    c: Output,
    alpha: f64,
    a: Operand,
    trans_a: Transpose,
    b: Operand,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    if !has_terms(c, alpha, a, trans_a, b, trans_b)? {
        return scale(c, beta);
    }
    dispatch!(c, gemm::gemm(c, alpha, a, trans_a, b, trans_b, beta), Rounding::Callers)
}

/// Whether a product of this shape, as m, n and k, may be large enough for more than one thread.
#[inline(always)]
pub fn may_use_threads(shape: [usize; 3]) -> bool {
    crate::cpu::gemm::worth::<f64>(shape) > 1
}

/// [`gemm`] that never calls the system's BLAS, and so may stand in for it.
#[inline(always)]
pub fn embedded(
    c: Output,
    alpha: f64,
    a: Operand,
    trans_a: Transpose,
    b: Operand,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    if !has_terms(c, alpha, a, trans_a, b, trans_b)? {
        return scale(c, beta);
    }
    check::on_host(c)?;
    on_host!(c, gemm::embedded(c, alpha, a, trans_a, b, trans_b, beta), Rounding::Callers)
}

/// Checks the operands. Without terms the factors are not read, as in BLAS.
#[inline(always)]
fn has_terms(
    c: Output,
    alpha: f64,
    a: Operand,
    trans_a: Transpose,
    b: Operand,
    trans_b: Transpose,
) -> Result<bool> {
    Ok(check_factors(*c, a, trans_a, b, trans_b)? > 0 && !c.is_empty() && alpha != 0.0)
}

/// With `beta` 0, `c` is not read.
pub fn scale(c: Output, beta: f64) -> Result<()> {
    if beta == 0.0 { elementwise::fill(c, 0.0) } else { elementwise::affine(c, *c, beta, 0.0) }
}

/// `c = a · b` for packed host matrices, by way of a GPU if that is worth the copies.
pub fn fastest_product(c: Output, a: Operand, b: Operand) -> Result<()> {
    use Transpose::No;
    #[cfg(feature = "cuda")]
    if check_factors(*c, a, No, b, No).is_ok()
        && crate::cuda::plans::offload::product(c, a, b, crate::cpu::platform::pool::num_threads())
    {
        return Ok(());
    }
    gemm(c, 1.0, a, No, b, No, 0.0)
}

/// Returns the extent that the factors share.
#[inline(always)]
fn check_factors(
    c: Operand,
    a: Operand,
    trans_a: Transpose,
    b: Operand,
    trans_b: Transpose,
) -> Result<usize> {
    check::floats([c, a, b])?;
    let (_, depth) = trans_a.apply(a.rows(), a.cols());
    let (a_rows, a_cols) = trans_a.apply(c.rows(), depth);
    let (b_rows, b_cols) = trans_b.apply(depth, c.cols());
    check::shape(a, a_rows, a_cols)?;
    check::shape(b, b_rows, b_cols)?;
    check::apart(c, [a, b])?;
    Ok(depth)
}
