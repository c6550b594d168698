//! The products that both interfaces have. Each is one `rk_gemm`, and is unsafe as in any BLAS.

use std::ffi::c_int;

use super::vector::Vector;
use super::{Array, check, column_major, size};
use crate::error::Result;
use crate::rekern::{Element, Matrix, rk_gemm};

/// The matrices `a`, `b` and `c` of a product.
pub fn operands<T: Element>(
    [transa, transb]: [bool; 2],
    [m, n, k]: [c_int; 3],
    [a, b, c]: [Array<T>; 3],
) -> Result<[Matrix; 3]> {
    let (m, n, k) = (size("m", m)?, size("n", n)?, size("k", k)?);
    Ok([
        column_major(a, if transa { [k, m] } else { [m, k] }, "lda")?,
        column_major(b, if transb { [n, k] } else { [k, n] }, "ldb")?,
        column_major(c, [m, n], "ldc")?,
    ])
}

pub unsafe fn gemm<T: Element + Into<f64>>(
    transposes: [bool; 2],
    shape: [c_int; 3],
    [alpha, beta]: [T; 2],
    arrays: [Array<T>; 3],
) -> Result {
    let [a, b, c] = operands(transposes, shape, arrays)?;
    // SAFETY: the caller's promise.
    unsafe { multiply(c, alpha.into(), (b, transposes[1]), (a, transposes[0]), beta.into()) }
}

pub unsafe fn gemv<T: Element + Into<f64>>(
    trans: bool,
    [m, n]: [c_int; 2],
    scalars: [T; 2],
    [a, x, y]: [Array<T>; 3],
) -> Result {
    let (m, n, [alpha, beta]) = (size("m", m)?, size("n", n)?, scalars.map(Into::into));
    let a = column_major(a, [m, n], "lda")?;
    let (x_len, y_len) = if trans { (m, n) } else { (n, m) };
    let (mut x, mut y) = (Vector::new("x", x, x_len)?, Vector::new("y", y, y_len)?);
    if m > 0 && n > 0 {
        // SAFETY: the caller's promise.
        unsafe {
            multiply(y.output(beta != 0.0)?, alpha, (a, !trans), (x.column()?, false), beta)?;
            y.write_back();
        }
    }
    Ok(())
}

pub unsafe fn ger<T: Element + Into<f64>>(
    [m, n]: [c_int; 2],
    alpha: T,
    [x, y, a]: [Array<T>; 3],
) -> Result {
    let (m, n) = (size("m", m)?, size("n", n)?);
    let (mut x, mut y) = (Vector::new("x", x, m)?, Vector::new("y", y, n)?);
    let a = column_major(a, [m, n], "lda")?;
    if m > 0 && n > 0 {
        // SAFETY: the caller's promise.
        unsafe { multiply(a, alpha.into(), (y.column()?, false), (x.column()?, true), 1.0) }?;
    }
    Ok(())
}

unsafe fn multiply(
    c: Matrix,
    alpha: f64,
    (a, trans_a): (Matrix, bool),
    (b, trans_b): (Matrix, bool),
    beta: f64,
) -> Result {
    // SAFETY: the caller's promise.
    check(unsafe { rk_gemm(c, alpha, a, trans_a.into(), b, trans_b.into(), beta) })
}
