//! The checks of the reference BLAS, in its order, and each routine as a product.

use super::product::{Product, Strided};
use crate::base::settings::Transpose;
use crate::capi::boundary::private::{Array, Expected, Gemm, Gemv, Ger, Illegal, Order};
use crate::cpu::simd::Real;

type Result<T> = std::result::Result<T, Illegal>;

/// An argument's position and name.
type Place = (i32, &'static str);

pub trait Arguments<T> {
    const NAME: &'static str;

    fn product(&self) -> Result<Product<T>>;
}

impl<T: Real> Arguments<T> for Gemm<T> {
    const NAME: &'static str = "gemm";

    #[inline(always)]
    fn product(&self) -> Result<Product<T>> {
        let Self { order, transposes: [trans_a, trans_b], shape: [m, n, k], alpha, beta, .. } =
            *self;
        let (m, n, k) = (size((3, "m"), m)?, size((4, "n"), n)?, size((5, "k"), k)?);
        // OpenBLAS lets an empty matrix have a leading dimension of 0, and programs rely on it.
        let a = matrix((8, "lda"), self.a, (order, trans_a), [m, k], 0)?;
        let b = matrix((10, "ldb"), self.b, (order, trans_b), [k, n], 0)?;
        let c = matrix((13, "ldc"), self.c, (order, Transpose::No), [m, n], 0)?;
        Ok(Product { shape: [m, n, k], alpha, a, b, beta, c })
    }
}

impl<T: Real> Arguments<T> for Gemv<T> {
    const NAME: &'static str = "gemv";

    #[inline(always)]
    fn product(&self) -> Result<Product<T>> {
        let Self { order, transpose, shape: [m, n], alpha, beta, .. } = *self;
        let (rows, cols) = transpose.apply(size((2, "m"), m)?, size((3, "n"), n)?);
        let a = matrix((6, "lda"), self.a, (order, transpose), [rows, cols], 1)?;
        let (x, y) = (row((8, "incx"), self.x, "x", cols)?, row((11, "incy"), self.y, "y", rows)?);
        // Unlike gemm, it leaves y alone when there are no terms.
        let shape = [1, if cols == 0 { 0 } else { rows }, cols];
        Ok(Product { shape, alpha, a: x, b: a.transposed(), beta, c: y })
    }
}

impl<T: Real> Arguments<T> for Ger<T> {
    const NAME: &'static str = "ger";

    #[inline(always)]
    fn product(&self) -> Result<Product<T>> {
        let Self { order, shape: [m, n], alpha, .. } = *self;
        let (m, n) = (size((1, "m"), m)?, size((2, "n"), n)?);
        let (x, y) = (row((5, "incx"), self.x, "x", m)?, row((7, "incy"), self.y, "y", n)?);
        let a = matrix((9, "lda"), self.a, (order, Transpose::No), [m, n], 1)?;
        Ok(Product { shape: [m, n, 1], alpha, a: x.transposed(), b: y, beta: T::ONE, c: a })
    }
}

#[inline(always)]
fn at_least((position, name): Place, value: i64, least: usize) -> Result<usize> {
    let expected = Expected::AtLeast(least as i64);
    if value < least as i64 {
        Err(Illegal { position, name, value, expected })
    } else {
        Ok(value as usize)
    }
}

#[inline(always)]
fn size(place: Place, size: i64) -> Result<usize> {
    at_least(place, size, 0)
}

/// A matrix that is `rows × cols` once it has been transposed, if it is to be.
#[inline(always)]
fn matrix<T>(
    place: Place,
    Array { data, step }: Array<T>,
    (order, transpose): (Order, Transpose),
    [rows, cols]: [usize; 2],
    least_step: usize,
) -> Result<Strided<T>> {
    let transpose = Transpose::from((transpose == Transpose::Yes) != (order == Order::Columns));
    let step = at_least(place, step, transpose.apply(rows, cols).1.max(least_step))? as isize;
    let name = match place.1 {
        "lda" => "A",
        "ldb" => "B",
        _ => "C",
    };
    Ok(Strided { name, first: data, step, transpose, gap: 1 })
}

/// With a negative increment, the pointer is to the last cell.
#[inline(always)]
fn row<T>(
    (position, step_name): Place,
    Array { data, step }: Array<T>,
    name: &'static str,
    len: usize,
) -> Result<Strided<T>> {
    if step == 0 {
        let expected = Expected::Other("any other increment");
        return Err(Illegal { position, name: step_name, value: 0, expected });
    }
    let behind = if step < 0 && !data.is_null() { len.saturating_sub(1) } else { 0 };
    let first = data.wrapping_add(behind.wrapping_mul(step.unsigned_abs() as usize));
    Ok(Strided { name, first, step: len as isize, transpose: Transpose::No, gap: step as isize })
}
