//! The symbols of `cublas.h`, which keep their status for `cublasGetError`.

use std::cell::Cell;
use std::ffi::{c_char, c_int};

use super::INVALID_VALUE;
use super::products::{gemm, gemv, ger, run};
use crate::error::{Code, Result, SUCCESS, require};
use crate::shared::counted;
use crate::shared::flags::Transpose;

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
macro_rules! products {
    ($(fn $single:ident / $double:ident $parameters:tt $body:block)*) => {$(
        products!(@one f32, $single $parameters $body);
        products!(@one f64, $double $parameters $body);
    )*};
    (@one $type:ty, $name:ident ($($parameter:ident: $kind:ty),* $(,)?) $body:block) => {
        const _: () = {
            type T = $type;

            #[unsafe(no_mangle)]
            pub unsafe extern "C" fn $name($($parameter: $kind),*) {
                // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
                if let Err(error) = counted(stringify!($name), || -> Result { unsafe { $body } }) {
                    LAST.set(error.within(stringify!($name)).code());
                }
            }
        };
    };
}

products! {
    fn cublasSgemm / cublasDgemm(
        transa: c_char, transb: c_char, m: c_int, n: c_int, k: c_int,
        alpha: T, A: *const T, lda: c_int, B: *const T, ldb: c_int, beta: T, C: *mut T, ldc: c_int,
    ) {
        let transposes = [transposes("transa", transa)?, transposes("transb", transb)?];
        run(gemm(transposes, [m, n, k], [alpha, beta], [(A, lda), (B, ldb), (C, ldc)]))
    }

    fn cublasSgemv / cublasDgemv(
        trans: c_char, m: c_int, n: c_int,
        alpha: T, A: *const T, lda: c_int, x: *const T, incx: c_int, beta: T, y: *mut T, incy: c_int,
    ) {
        run(gemv(transposes("trans", trans)?, [m, n], [alpha, beta], [(A, lda), (x, incx), (y, incy)]))
    }

    fn cublasSger / cublasDger(
        m: c_int, n: c_int,
        alpha: T, x: *const T, incx: c_int, y: *const T, incy: c_int, A: *mut T, lda: c_int,
    ) {
        run(ger([m, n], alpha, [(x, incx), (y, incy), (A, lda)]))
    }
}

fn transposes(name: &str, flag: c_char) -> Result<Transpose> {
    let flag = char::from(flag.to_ne_bytes()[0]);
    require!(
        "NnTtCc".contains(flag),
        INVALID_VALUE,
        "{name} is {flag:?}; expected 'N', 'T' or 'C'"
    );
    Ok((!flag.eq_ignore_ascii_case(&'N')).into())
}
