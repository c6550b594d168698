//! Matrix products, from the `gemm` crate or from the system's CBLAS.

mod embedded;
#[cfg(feature = "system-blas")]
mod system;
mod thin;

use super::grid::{Grid, GridMut};
use super::simd::Real;
use crate::base::error::Result;
use crate::base::settings::Transpose;

/// A factor of a product, as it is stored and as it is meant.
#[derive(Clone, Copy)]
struct Factor<'a, T> {
    stored: Grid<'a, T>,
    transpose: Transpose,
}

impl<'a, T: Real> Factor<'a, T> {
    fn shape(self) -> (usize, usize) {
        self.transpose.apply(self.stored.rows(), self.stored.cols())
    }

    #[inline(always)]
    fn get(self, row: usize, col: usize) -> T {
        let (row, col) = self.transpose.apply(row, col);
        self.stored.get(row, col)
    }

    fn transposed(self) -> Self {
        let (transpose, _) = self.transpose.apply(Transpose::Yes, Transpose::No);
        Self { transpose, ..self }
    }

    /// The factor as it is meant, if the cells of each of its rows are consecutive.
    fn as_rows(self) -> Option<Grid<'a, T>> {
        let Self { stored, transpose } = self;
        match transpose {
            Transpose::No => Some(stored),
            Transpose::Yes => {
                (stored.cols() == 1 && stored.is_packed()).then(|| stored.flattened())
            }
        }
    }
}

/// `c = alpha · op(a) · op(b) + beta · c`, where no extent is 0. With `beta == 0`, `c` is not read.
pub fn gemm<T: Real>(
    c: GridMut<T>,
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
    let (alpha, beta) = (T::of(alpha), T::of(beta));
    thin::gemm(c, alpha, a, b, beta).map_or_else(|| embedded::gemm(c, alpha, a, b, beta), Ok)
}
