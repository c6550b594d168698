//! coaster-blas. As on its native back end, `axpy`, `dot` and `swap` stop at the end of the shorter
//! vector, and `copy` at the end of its target. Juice relies on both.

use coaster::SharedTensor;
use coaster_blas::plugin::{self, Asum, Axpy, Dot, Gbmv, Gemm, IBlas, Nrm2, Scal, Swap};
use coaster_blas::transpose::Transpose;
use rekern::Transpose::{No, Yes};
use rekern::{Float, View, ViewMut};

use crate::tensors::{flat, samples};
use crate::{Rekern, Result, refused};

impl Rekern {
    fn norm<T: Float>(&self, x: &SharedTensor<T>, p: f64, result: &mut SharedTensor<T>) -> Result {
        let x = self.input(x, flat)?;
        rekern::row_norm(self.first_cell(result)?, x, p).map_err(refused)
    }

    fn first_cell<'a, T: Float>(&self, result: &'a mut SharedTensor<T>) -> Result<ViewMut<'a, T>> {
        ViewMut::row(self.room(result)?).block(0..1, 0..1).map_err(refused)
    }
}

fn transpose(transpose: Transpose) -> rekern::Transpose {
    if matches!(transpose, Transpose::NoTrans) { No } else { Yes }
}

impl<T: Float> IBlas<T> for Rekern {}

impl<T: Float> Asum<T> for Rekern {
    fn asum(&self, x: &SharedTensor<T>, result: &mut SharedTensor<T>) -> Result {
        self.norm(x, 1.0, result)
    }
}

impl<T: Float> Nrm2<T> for Rekern {
    fn nrm2(&self, x: &SharedTensor<T>, result: &mut SharedTensor<T>) -> Result {
        self.norm(x, 2.0, result)
    }
}

impl<T: Float> Axpy<T> for Rekern {
    fn axpy(&self, a: &SharedTensor<T>, x: &SharedTensor<T>, y: &mut SharedTensor<T>) -> Result {
        let (a, x, y) = (self.scalar(a)?.into(), self.values(x)?, self.values_mut(y)?);
        let len = x.len().min(y.len());
        let y = ViewMut::row(&mut y[..len]);
        rekern::add(y, 1.0, y.as_view(), a, View::row(&x[..len])).map_err(refused)
    }
}

impl<T: Float> plugin::Copy<T> for Rekern {
    fn copy(&self, x: &SharedTensor<T>, y: &mut SharedTensor<T>) -> Result {
        let x = self.input(x, flat)?.block(0..1, 0..y.capacity()).map_err(refused)?;
        rekern::copy(self.output(y, flat)?, x).map_err(refused)
    }
}

impl<T: Float> Dot<T> for Rekern {
    fn dot(
        &self,
        x: &SharedTensor<T>,
        y: &SharedTensor<T>,
        result: &mut SharedTensor<T>,
    ) -> Result {
        let (x, y) = (self.values(x)?, self.values(y)?);
        let len = x.len().min(y.len());
        rekern::row_dot(self.first_cell(result)?, View::row(&x[..len]), View::row(&y[..len]))
            .map_err(refused)
    }
}

impl<T: Float> Scal<T> for Rekern {
    fn scal(&self, a: &SharedTensor<T>, x: &mut SharedTensor<T>) -> Result {
        let (a, x) = (self.scalar(a)?.into(), ViewMut::row(self.values_mut(x)?));
        rekern::affine(x, x.as_view(), a, 0.0).map_err(refused)
    }
}

impl<T: Float> Swap<T> for Rekern {
    fn swap(&self, x: &mut SharedTensor<T>, y: &mut SharedTensor<T>) -> Result {
        let (x, y) = (self.values_mut(x)?, self.values_mut(y)?);
        let len = x.len().min(y.len());
        x[..len].swap_with_slice(&mut y[..len]);
        Ok(())
    }
}

impl<T: Float> Gemm<T> for Rekern {
    fn gemm(
        &self,
        alpha: &SharedTensor<T>,
        at: Transpose,
        a: &SharedTensor<T>,
        bt: Transpose,
        b: &SharedTensor<T>,
        beta: &SharedTensor<T>,
        c: &mut SharedTensor<T>,
    ) -> Result {
        let (alpha, beta) = (self.scalar(alpha)?.into(), self.scalar(beta)?.into());
        let (a, b) = (self.input(a, samples)?, self.input(b, samples)?);
        rekern::gemm(self.output(c, samples)?, alpha, a, transpose(at), b, transpose(bt), beta)
            .map_err(refused)
    }
}

impl<T: Float> Gbmv<T> for Rekern {
    /// `a` is stored whole, and what lies outside its band is not read.
    fn gbmv(
        &self,
        alpha: &SharedTensor<T>,
        at: Transpose,
        a: &SharedTensor<T>,
        kl: &SharedTensor<u32>,
        ku: &SharedTensor<u32>,
        x: &SharedTensor<T>,
        beta: &SharedTensor<T>,
        c: &mut SharedTensor<T>,
    ) -> Result {
        let (alpha, beta) = (self.scalar(alpha)?.into(), self.scalar(beta)?.into());
        let (below, above) = (self.scalar(kl)? as usize, self.scalar(ku)? as usize);
        let (a, x) = (self.input(a, samples)?, self.input(x, flat)?);
        let (at, c) = (transpose(at), ViewMut::row(self.values_mut(c)?));
        let expected = if at == No { [a.cols(), a.rows()] } else { [a.rows(), a.cols()] };
        let found = [x.cols(), c.cols()];
        if found != expected {
            return Err(refused(format!(
                "gbmv: x and c have {found:?} values; expected {expected:?}"
            )));
        }
        let scaled = if beta == 0.0 {
            rekern::fill(c, 0.0)
        } else {
            rekern::affine(c, c.as_view(), beta, 0.0)
        };
        let add_row = |row: usize| {
            let own = row..row + 1;
            let band = row.saturating_sub(below).min(a.cols())..(row + above + 1).min(a.cols());
            let a = a.block(own.clone(), band.clone())?;
            let (from, to, at) = if at == No { (band, own, Yes) } else { (own, band, No) };
            rekern::gemm(c.block(0..1, to)?, alpha, x.block(0..1, from)?, No, a, at, 1.0)
        };
        scaled.and_then(|()| (0..a.rows()).try_for_each(add_row)).map_err(refused)
    }
}
