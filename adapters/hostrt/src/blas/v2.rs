//! The handles of `cublas_v2.h`, and its routines for one type.

use std::ffi::{c_int, c_uint};

use super::products::{gemm, gemv, ger, run};
use super::vector::Vector;
use super::{Array, INVALID_VALUE, NOT_INITIALIZED, check, column_major, size};
use crate::error::{Result, error, require};
use crate::export::{Out, export, required};
use crate::handle::Handle;
use crate::rekern::*;
use crate::shared::flags::{Transpose, Triangle, Triangular};
use crate::shared::private::{
    rekern_private_spmv, rekern_private_spr, rekern_private_syrk, rekern_private_tpmv,
    rekern_private_trsm,
};

export! {
    library_call;

    fn cublasCreate_v2(handle: Out<Handle>) {
        required("handle", handle, NOT_INITIALIZED).map(|set| set(Handle::new()))
    }

    fn cublasDestroy_v2(handle: Handle) {
        handle.check(NOT_INITIALIZED)
    }

    fn cublasSetStream_v2(handle: Handle, _stream: Handle) {
        handle.check(NOT_INITIALIZED)
    }

    fn cublasGetMathMode(handle: Handle, mode: Out<c_uint>) {
        handle.check(NOT_INITIALIZED)?;
        required("mode", mode, INVALID_VALUE).map(|set| set(0))
    }
}

/// Exports each routine for float and for double, with a handle first. In its body, `T` is that type.
macro_rules! routines {
    ($(fn $single:ident / $double:ident $parameters:tt $body:block)*) => {$(
        $crate::blas::v2::routines!(@one f32, $single $parameters $body);
        $crate::blas::v2::routines!(@one f64, $double $parameters $body);
    )*};
    (@one $type:ty, $name:ident($($parameters:tt)*) $body:block) => {
        #[allow(clippy::useless_conversion, reason = "the body is for floats too")]
        const _: () = {
            type T = $type;

            export! {
                library_call;

                fn $name(handle: Handle, $($parameters)*) {
                    handle.check(NOT_INITIALIZED)?;
                    // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
                    unsafe { $body }
                }
            }
        };
    };
}

pub(super) use routines;

routines! {
    fn cublasSasum_v2 / cublasDasum_v2(n: c_int, x: *const T, incx: c_int, result: *mut T) {
        norm(result, n, (x, incx), 1.0)
    }

    fn cublasSnrm2_v2 / cublasDnrm2_v2(n: c_int, x: *const T, incx: c_int, result: *mut T) {
        norm(result, n, (x, incx), 2.0)
    }

    fn cublasSdot_v2 / cublasDdot_v2(n: c_int, x: *const T, incx: c_int, y: *const T, incy: c_int, result: *mut T) {
        let [mut x, mut y] = [(x, incx), (y, incy)].map(|array| Vector::repeatable(array, len(n)));
        check(rk_row_dot(Matrix::row(result, 1), x.row()?, y.row()?))
    }

    fn cublasSscal_v2 / cublasDscal_v2(n: c_int, alpha: Option<&T>, x: *mut T, incx: c_int) {
        let alpha = scalar("alpha", alpha)?.into();
        if incx <= 0 { Ok(()) } else { pairwise(n, (x, incx), (x, incx), |y, x| rk_affine(y, x, alpha, 0.0)) }
    }

    fn cublasScopy_v2 / cublasDcopy_v2(n: c_int, x: *const T, incx: c_int, y: *mut T, incy: c_int) {
        pairwise(n, (y, incy), (x, incx), |y, x| rk_copy(y, x))
    }

    fn cublasSaxpy_v2 / cublasDaxpy_v2(n: c_int, alpha: Option<&T>, x: *const T, incx: c_int, y: *mut T, incy: c_int) {
        let alpha = scalar("alpha", alpha)?;
        pairwise(if alpha == 0.0 { 0 } else { n }, (y, incy), (x, incx), |y, x| rk_add(y, alpha.into(), x, 1.0, y))
    }

    fn cublasSgemv_v2 / cublasDgemv_v2(
        trans: c_uint, m: c_int, n: c_int, alpha: Option<&T>, A: *const T, lda: c_int,
        x: *const T, incx: c_int, beta: Option<&T>, y: *mut T, incy: c_int
    ) {
        run(gemv(transposes("trans", trans)?, [m, n], scalars(alpha, beta)?, [(A, lda), (x, incx), (y, incy)]))
    }

    fn cublasSger_v2 / cublasDger_v2(
        m: c_int, n: c_int, alpha: Option<&T>, x: *const T, incx: c_int, y: *const T, incy: c_int, A: *mut T, lda: c_int
    ) {
        run(ger([m, n], scalar("alpha", alpha)?, [(x, incx), (y, incy), (A, lda)]))
    }

    fn cublasSspmv_v2 / cublasDspmv_v2(
        uplo: c_uint, n: c_int, alpha: Option<&T>, AP: *const T,
        x: *const T, incx: c_int, beta: Option<&T>, y: *mut T, incy: c_int
    ) {
        let (stored, n, [alpha, beta]) = (triangle(uplo)?, size("n", n)?, scalars(alpha, beta)?);
        let (mut x, mut y) = (Vector::new("x", (x, incx), n)?, Vector::new("y", (y, incy), n)?);
        check(rekern_private_spmv(y.column()?, alpha.into(), packed(AP, n), stored, x.column()?, beta.into()))
            .map(|()| y.write_back())
    }

    fn cublasSspr_v2 / cublasDspr_v2(uplo: c_uint, n: c_int, alpha: Option<&T>, x: *const T, incx: c_int, AP: *mut T) {
        let (stored, n, alpha) = (triangle(uplo)?, size("n", n)?, scalar("alpha", alpha)?);
        let n = if alpha == 0.0 { 0 } else { n };
        let mut x = Vector::new("x", (x, incx), n)?;
        check(rekern_private_spr(packed(AP, n), stored, alpha.into(), x.column()?))
    }

    fn cublasStpmv_v2 / cublasDtpmv_v2(
        uplo: c_uint, trans: c_uint, diag: c_uint, n: c_int, AP: *const T, x: *mut T, incx: c_int
    ) {
        let (factor, n) = (factor(uplo, trans, diag, true)?, size("n", n)?);
        let mut x = Vector::new("x", (x, incx), n)?;
        check(rekern_private_tpmv(x.column()?, packed(AP, n), factor)).map(|()| x.write_back())
    }

    fn cublasSgemm_v2 / cublasDgemm_v2(
        transa: c_uint, transb: c_uint, m: c_int, n: c_int, k: c_int, alpha: Option<&T>,
        A: *const T, lda: c_int, B: *const T, ldb: c_int, beta: Option<&T>, C: *mut T, ldc: c_int
    ) {
        run(gemm(operations(transa, transb)?, [m, n, k], scalars(alpha, beta)?, [(A, lda), (B, ldb), (C, ldc)]))
    }

    fn cublasSsyrk_v2 / cublasDsyrk_v2(
        uplo: c_uint, trans: c_uint, n: c_int, k: c_int,
        alpha: Option<&T>, A: *const T, lda: c_int, beta: Option<&T>, C: *mut T, ldc: c_int
    ) {
        let (stored, trans) = (triangle(uplo)?, transposes("trans", trans)? == Transpose::Yes);
        let (n, k, [alpha, beta]) = (size("n", n)?, size("k", k)?, scalars(alpha, beta)?);
        let a = column_major((A, lda), if trans { [k, n] } else { [n, k] }, "lda")?;
        let c = column_major((C, ldc), [n, n], "ldc")?;
        check(rekern_private_syrk(c, stored, alpha.into(), a, (!trans).into(), beta.into()))
    }

    fn cublasStrsm_v2 / cublasDtrsm_v2(
        side: c_uint, uplo: c_uint, trans: c_uint, diag: c_uint, m: c_int, n: c_int,
        alpha: Option<&T>, A: *const T, lda: c_int, B: *mut T, ldb: c_int
    ) {
        let (is_right, m, n) = (flag("side", side)?, size("m", m)?, size("n", n)?);
        // From the right, it is the transposed system that is solved.
        let factor = factor(uplo, trans, diag, !is_right)?;
        let a = column_major((A, lda), [if is_right { n } else { m }; 2], "lda")?;
        let (b, alpha) = (column_major((B, ldb), [m, n], "ldb")?, scalar("alpha", alpha)?);
        if m * n == 0 { Ok(()) } else { check(rekern_private_trsm(b, (!is_right).into(), alpha.into(), a, factor)) }
    }
}

/// An upper half of columns is a lower half of rows.
fn triangle(uplo: c_uint) -> Result<Triangle> {
    Ok(if flag("uplo", uplo)? { Triangle::Lower } else { Triangle::Upper })
}

fn factor(uplo: c_uint, trans: c_uint, diag: c_uint, is_flipped: bool) -> Result<Triangular> {
    let (stored, is_transposed) = (triangle(uplo)?, transposes("trans", trans)? == Transpose::Yes);
    Ok(Triangular {
        stored,
        transpose: (is_transposed != is_flipped).into(),
        is_unit: flag("diag", diag)?,
    })
}

/// An enum of two values.
fn flag(name: &str, value: c_uint) -> Result<bool> {
    require!(value <= 1, INVALID_VALUE, "{name} is {value}; expected 0 or 1");
    Ok(value == 1)
}

fn transposes(name: &str, operation: c_uint) -> Result<Transpose> {
    require!(
        operation <= 2,
        INVALID_VALUE,
        "{name} is {operation}; expected CUBLAS_OP_N, _T or _C"
    );
    Ok((operation != 0).into())
}

pub fn operations(transa: c_uint, transb: c_uint) -> Result<[Transpose; 2]> {
    Ok([transposes("transa", transa)?, transposes("transb", transb)?])
}

fn scalar<T: Copy>(name: &str, value: Option<&T>) -> Result<T> {
    value.copied().ok_or_else(|| error!(INVALID_VALUE, "{name} is null"))
}

pub fn scalars<T: Copy>(alpha: Option<&T>, beta: Option<&T>) -> Result<[T; 2]> {
    Ok([scalar("alpha", alpha)?, scalar("beta", beta)?])
}

/// For a routine on vectors, a negative length is an empty one.
fn len(n: c_int) -> usize {
    n.max(0) as usize
}

fn packed<T: Element>(data: *const T, size: usize) -> Matrix {
    Matrix::row(data, size * (size + 1) / 2)
}

unsafe fn norm<T: Element>(result: *mut T, n: c_int, x: Array<T>, p: f64) -> Result {
    let mut x = Vector::repeatable(x, if x.1 > 0 { len(n) } else { 0 });
    // SAFETY: the caller's promise.
    check(unsafe { rk_row_norm(Matrix::row(result, 1), x.row()?, p) })
}

/// An element-wise operation into `y`. Consecutive cells go as rows, which is faster.
unsafe fn pairwise<T: Element>(
    n: c_int,
    y: Array<T>,
    x: Array<T>,
    operation: impl Fn(Matrix, Matrix) -> Status,
) -> Result {
    if n <= 0 || (y.1, x.1) == (1, 1) {
        return check(operation(Matrix::row(y.0, len(n)), Matrix::row(x.0, len(n))));
    }
    let (mut y, mut x) = (Vector::new("y", y, len(n))?, Vector::repeatable(x, len(n)));
    // SAFETY: the caller's promise.
    unsafe { check(operation(y.column()?, x.column()?)).map(|()| y.write_back()) }
}
