//! Matrix products, from the `gemm` crate or from the system's CBLAS.

mod embedded;
#[cfg(feature = "system-blas")]
mod system;

use super::grid::Grid;
use super::real::Real;
use crate::error::Result;
use crate::ops::gemm::Transpose;

/// A factor of a product, as it is stored and as it is meant.
#[derive(Clone, Copy)]
struct Factor<T> {
    stored: Grid<T>,
    transpose: Transpose,
}

impl<T: Real> Factor<T> {
    fn shape(self) -> (usize, usize) {
        self.transpose.apply(self.stored.rows(), self.stored.cols())
    }
}

/// `c = alpha · op(a) · op(b) + beta · c`, where no extent is 0. With `beta == 0`, `c` is not read.
pub fn gemm<T: Real>(
    c: Grid<T>,
    alpha: f64,
    a: Grid<T>,
    trans_a: Transpose,
    b: Grid<T>,
    trans_b: Transpose,
    beta: f64,
) -> Result<()> {
    let (a, b) =
        (Factor { stored: a, transpose: trans_a }, Factor { stored: b, transpose: trans_b });
    assert!(a.shape().0 == c.rows() && b.shape() == (a.shape().1, c.cols()));
    #[cfg(feature = "system-blas")]
    if system::gemm(c, alpha, a, b, beta).is_some() {
        return Ok(());
    }
    embedded::gemm(c, T::of(alpha), a, b, T::of(beta))
}
