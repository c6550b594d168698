//! What `librekern_blas` calls. No header declares it, and it may change with any release.

mod product;

use product::{Matrix, Product};

use super::boundary::legacy::{Call, Pointers};
use crate::base::element::Float;
use crate::base::operand::Layout;
use crate::base::settings::Transpose;
use crate::ops::gemm;

impl<T> Matrix<T> {
    fn stored(&self, rows: usize, cols: usize) -> (Layout, Transpose) {
        let transpose = Transpose::from(self.is_transposed);
        let (rows, cols) = transpose.apply(rows, cols);
        (Layout { rows, cols, stride: self.stride }, transpose)
    }
}

/// Returns whether it was made. If not, the handler has heard why.
///
/// # Safety
/// Each matrix must be valid for its shape.
#[inline(always)]
unsafe fn multiply<T: Float>(product: &Product<T>) -> bool {
    let Product { routine, shape: [m, n, k], alpha, beta, ref c, ref a, ref b } = *product;
    let mut is_made = false;
    let body = |call: &Call| {
        let ((a_layout, trans_a), (b_layout, trans_b)) = (a.stored(m, k), b.stored(k, n));
        let a = call.input("a factor", a.data, a_layout)?;
        let b = call.input("a factor", b.data, b_layout)?;
        let c = call.output("the result", c.data, c.stored(m, n).0)?;
        gemm::embedded(c, alpha.into(), a, trans_a, b, trans_b, beta.into())
            .map(|()| is_made = true)
    };
    // SAFETY: the caller's promise.
    unsafe { Call::run(routine, Pointers::OnHost, || false, body) };
    is_made
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rekern_private_sgemm(product: &Product<f32>) -> bool {
    // SAFETY: the BLAS caller's promise.
    unsafe { multiply(product) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C-unwind" fn rekern_private_dgemm(product: &Product<f64>) -> bool {
    // SAFETY: the BLAS caller's promise.
    unsafe { multiply(product) }
}
