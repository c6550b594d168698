//! The symbols of `cublas.h`. Each product is one `rk_gemm`: a column-major matrix is its own
//! transpose in row-major order, and a vector is a column whose stride is the increment.

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use crate::error::{self, Code, Result, SUCCESS, require};
use crate::rekern::{self, Element, Matrix, Status, rk_gemm};

const ALLOC_FAILED: Code = 3;
const INVALID_VALUE: Code = 7;
const EXECUTION_FAILED: Code = 13;

thread_local! {
    static LAST: Cell<Code> = const { Cell::new(SUCCESS) };
}

#[unsafe(no_mangle)]
pub extern "C" fn cublasInit() -> Code {
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cublasShutdown() -> Code {
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cublasGetError() -> Code {
    LAST.replace(SUCCESS)
}

/// Exports each product for float and for double. In its body, `T` is that type.
macro_rules! export {
    ($(fn $single:ident / $double:ident $parameters:tt $body:block)*) => {$(
        export!(@one f32, $single $parameters $body);
        export!(@one f64, $double $parameters $body);
    )*};
    (@one $type:ty, $name:ident ($($parameter:ident: $kind:ty),* $(,)?) $body:block) => {
        const _: () = {
            type T = $type;

            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($parameter: $kind),*) {
                // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
                let run = || -> Result { unsafe { $body } };
                if let Err(error) = run() {
                    LAST.set(error.within(stringify!($name)).code());
                }
            }
        };
    };
}

export! {
    fn cublasSgemm / cublasDgemm(
        transa: c_char, transb: c_char, m: c_int, n: c_int, k: c_int,
        alpha: T, A: *const T, lda: c_int, B: *const T, ldb: c_int, beta: T, C: *mut T, ldc: c_int,
    ) {
        let (transa, transb) = (transposes("transa", transa)?, transposes("transb", transb)?);
        let (m, n, k) = (size("m", m)?, size("n", n)?, size("k", k)?);
        let a = column_major(A, if transa { [k, m] } else { [m, k] }, "lda", lda)?;
        let b = column_major(B, if transb { [n, k] } else { [k, n] }, "ldb", ldb)?;
        let c = column_major(C, [m, n], "ldc", ldc)?;
        multiply(c, alpha, (b, transb), (a, transa), beta)
    }

    fn cublasSgemv / cublasDgemv(
        trans: c_char, m: c_int, n: c_int,
        alpha: T, A: *const T, lda: c_int, x: *const T, incx: c_int, beta: T, y: *mut T, incy: c_int,
    ) {
        let (trans, m, n) = (transposes("trans", trans)?, size("m", m)?, size("n", n)?);
        let a = column_major(A, [m, n], "lda", lda)?;
        let (x_len, y_len) = if trans { (m, n) } else { (n, m) };
        let (mut x, mut y) = (Vector::new("x", x, x_len, incx)?, Vector::new("y", y, y_len, incy)?);
        if m > 0 && n > 0 {
            multiply(y.output(beta != 0.0)?, alpha, (a, !trans), (x.column()?, false), beta)?;
            y.write_back();
        }
        Ok(())
    }

    fn cublasSger / cublasDger(
        m: c_int, n: c_int,
        alpha: T, x: *const T, incx: c_int, y: *const T, incy: c_int, A: *mut T, lda: c_int,
    ) {
        let (m, n) = (size("m", m)?, size("n", n)?);
        let (mut x, mut y) = (Vector::new("x", x, m, incx)?, Vector::new("y", y, n, incy)?);
        let a = column_major(A, [m, n], "lda", lda)?;
        if m > 0 && n > 0 {
            multiply(a, alpha, (y.column()?, false), (x.column()?, true), 1.0)?;
        }
        Ok(())
    }
}

fn transposes(name: &str, flag: c_char) -> Result<bool> {
    let flag = char::from(flag.to_ne_bytes()[0]);
    require!(
        "NnTtCc".contains(flag),
        INVALID_VALUE,
        "{name} is {flag:?}; expected 'N', 'T' or 'C'"
    );
    Ok(!flag.eq_ignore_ascii_case(&'N'))
}

fn size(name: &str, size: c_int) -> Result<usize> {
    require!(size >= 0, INVALID_VALUE, "{name} is {size}; expected at least 0");
    Ok(size as usize)
}

fn column_major<T: Element>(
    data: *const T,
    [rows, cols]: [usize; 2],
    name: &str,
    leading: c_int,
) -> Result<Matrix> {
    let least = rows.max(1) as c_int;
    require!(leading >= least, INVALID_VALUE, "{name} is {leading}; expected at least {least}");
    Ok(Matrix::on_host(data, cols, rows, leading as usize))
}

/// # Safety
/// The matrices must be valid.
unsafe fn multiply<T: Into<f64>>(
    c: Matrix,
    alpha: T,
    (a, trans_a): (Matrix, bool),
    (b, trans_b): (Matrix, bool),
    beta: T,
) -> Result {
    // SAFETY: the caller's promise.
    let status =
        unsafe { rk_gemm(c, alpha.into(), a, trans_a.into(), b, trans_b.into(), beta.into()) };
    error::check(status, |status: Status| match status {
        rekern::ERROR_MEMORY => ALLOC_FAILED,
        rekern::ERROR_INTERNAL => EXECUTION_FAILED,
        _ => INVALID_VALUE,
    })
}

/// A BLAS vector. A negative increment runs from the last cell to the first, which a stride cannot
/// express, so such a vector is worked on in a copy.
struct Vector<T> {
    data: *mut T,
    len: usize,
    increment: c_int,
    reversed: Vec<T>,
}

impl<T: Element + Default> Vector<T> {
    fn new(name: &str, data: *const T, len: usize, increment: c_int) -> Result<Self> {
        require!(increment != 0, INVALID_VALUE, "inc{name} is 0; expected any other increment");
        Ok(Self { data: data.cast_mut(), len, increment, reversed: Vec::new() })
    }

    fn stride(&self) -> usize {
        self.increment.unsigned_abs() as usize
    }

    /// # Safety
    /// The vector must be readable, unless its pointer is one that rekern refuses.
    unsafe fn column(&mut self) -> Result<Matrix> {
        // SAFETY: the caller's promise.
        unsafe { self.output(true) }
    }

    /// # Safety
    /// As for `column`, if it `is_read`.
    unsafe fn output(&mut self, is_read: bool) -> Result<Matrix> {
        let (data, len, stride) = (self.data, self.len, self.stride());
        if self.increment > 0 || data.is_null() || !data.is_aligned() {
            return Ok(Matrix::on_host(data, len, 1, stride));
        }
        let reserved = self.reversed.try_reserve_exact(len).is_ok();
        require!(reserved, ALLOC_FAILED, "cannot allocate a copy of {len} values");
        self.reversed.extend((0..len).rev().map(|cell| match is_read {
            // SAFETY: the caller's promise.
            true => unsafe { data.add(cell * stride).read() },
            false => T::default(),
        }));
        Ok(Matrix::on_host(self.reversed.as_mut_ptr(), len, 1, 1))
    }

    /// # Safety
    /// The vector must be writable.
    unsafe fn write_back(&self) {
        for (cell, &value) in self.reversed.iter().rev().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { self.data.add(cell * self.stride()).write(value) };
        }
    }
}
