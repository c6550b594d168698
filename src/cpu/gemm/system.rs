//! The CBLAS that the program links. It runs on its own threads.

use std::ffi::c_int;

use cblas_sys::{
    CBLAS_TRANSPOSE, CblasNoTrans, CblasRowMajor, CblasTrans, cblas_dgemm, cblas_sgemm,
};

use crate::base::settings::Transpose;
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::simd::Real;

/// Returns `None`, with nothing written, if a size does not fit CBLAS's `int`.
pub fn gemm<T: Real>(
    c: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    trans_a: Transpose,
    b: Grid<T>,
    trans_b: Transpose,
    beta: f64,
) -> Option<()> {
    let int = |size: usize| c_int::try_from(size).ok();
    let (m, n, k) = (int(c.rows())?, int(c.cols())?, int(trans_a.apply(a.rows(), a.cols()).1)?);
    let (lda, ldb, ldc) = (int(a.stride())?, int(b.stride())?, int(c.stride())?);
    let (trans_a, trans_b) = (flag(trans_a), flag(trans_b));
    let (a, b, c) = (a.as_ptr(), b.as_ptr(), c.as_mut_ptr());
    // SAFETY: the shapes agree, the function matches `T`, and `c` overlaps neither factor.
    unsafe {
        if T::SINGLE {
            let (alpha, beta, a, b, c) = (alpha as f32, beta as f32, a.cast(), b.cast(), c.cast());
            cblas_sgemm(
                CblasRowMajor,
                trans_a,
                trans_b,
                m,
                n,
                k,
                alpha,
                a,
                lda,
                b,
                ldb,
                beta,
                c,
                ldc,
            );
        } else {
            let (a, b, c) = (a.cast(), b.cast(), c.cast());
            cblas_dgemm(
                CblasRowMajor,
                trans_a,
                trans_b,
                m,
                n,
                k,
                alpha,
                a,
                lda,
                b,
                ldb,
                beta,
                c,
                ldc,
            );
        }
    }
    Some(())
}

fn flag(transpose: Transpose) -> CBLAS_TRANSPOSE {
    match transpose {
        Transpose::No => CblasNoTrans,
        Transpose::Yes => CblasTrans,
    }
}
