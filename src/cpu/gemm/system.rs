//! The CBLAS that the program links. It runs on its own threads.

use std::ffi::c_int;

use cblas_sys::{CBLAS_TRANSPOSE, CblasNoTrans, CblasRowMajor, CblasTrans};

use super::Factor;
use crate::base::settings::Transpose;
use crate::cpu::grid::GridMut;
use crate::cpu::simd::Real;

/// Returns `None`, with nothing written, if a size does not fit CBLAS's `int`.
pub fn gemm<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    a: Factor<T>,
    b: Factor<T>,
    beta: f64,
) -> Option<()> {
    let int = |size: usize| c_int::try_from(size).ok();
    let (m, n, k) = (int(c.rows())?, int(c.cols())?, int(a.shape().1)?);
    let (lda, ldb, ldc) = (int(a.stored.stride())?, int(b.stored.stride())?, int(c.stride())?);
    let (trans_a, trans_b) = (flag(a.transpose), flag(b.transpose));
    let (a, b, c) = (a.stored.as_ptr(), b.stored.as_ptr(), c.as_mut_ptr());
    macro_rules! call {
        ($gemm:ident) => {
            cblas_sys::$gemm(
                CblasRowMajor,
                trans_a,
                trans_b,
                m,
                n,
                k,
                alpha as _,
                a.cast(),
                lda,
                b.cast(),
                ldb,
                beta as _,
                c.cast(),
                ldc,
            )
        };
    }
    // SAFETY: the shapes agree, the function matches `T`, and `c` overlaps neither factor.
    unsafe { if T::SINGLE { call!(cblas_sgemm) } else { call!(cblas_dgemm) } }
    Some(())
}

fn flag(transpose: Transpose) -> CBLAS_TRANSPOSE {
    match transpose {
        Transpose::No => CblasNoTrans,
        Transpose::Yes => CblasTrans,
    }
}
