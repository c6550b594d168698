//! gemm, gemv and ger under their CBLAS and Fortran names, to stand ahead of a program's own BLAS.
//!
//! The arithmetic is `librekern.so`'s, so a process has one core and one thread pool.

#![allow(
    missing_docs,
    clippy::missing_safety_doc,
    clippy::too_many_arguments,
    reason = "BLAS defines these"
)]

mod arguments;
#[path = "../../../src/capi/blas/product.rs"]
mod product;
mod routines;
#[path = "../../../src/base/text.rs"]
mod text;
mod vector;
mod xerbla;

use std::ffi::{c_char, c_int};

use arguments::{Call, Interface, Order};

/// Exports each routine for one type. The Fortran form takes pointers, letters and column-major order.
macro_rules! export {
    ($type:ty: $(
        $cblas:ident, $fortran:ident, $name:literal =
            $routine:ident([$($trans:ident),*] $($parameter:ident: $kind:ident),*);
    )*) => {$(
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $cblas(
            order: c_int, $($trans: c_int,)* $($parameter: export!(@c $kind $type)),*
        ) {
            let (routine, order) = (&stringify!($cblas), Order::of_flag(order));
            let call = Call { routine, interface: Interface::Cblas };
            $(let $trans = arguments::transposes_by_flag($trans);)*
            // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
            unsafe { routines::$routine(call, order, $($trans,)* $($parameter),*) }
                .unwrap_or_else(|refusal| xerbla::report(call, refusal));
        }

        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $fortran(
            $($trans: &c_char,)* $($parameter: export!(@fortran $kind $type)),*
        ) {
            let call = Call { routine: &$name, interface: Interface::Fortran };
            $(let $trans = arguments::transposes_by_letter(*$trans);)*
            // SAFETY: as above.
            unsafe {
                routines::$routine(call, Ok(Order::Columns), $($trans,)* $(export!(@value $kind $parameter)),*)
            }
            .unwrap_or_else(|refusal| xerbla::report(call, refusal));
        }
    )*};
    (@c int $type:ty) => { c_int };
    (@c scalar $type:ty) => { $type };
    (@c array $type:ty) => { *mut $type };
    (@fortran array $type:ty) => { *mut $type };
    (@fortran $kind:ident $type:ty) => { *const export!(@c $kind $type) };
    (@value array $parameter:ident) => { $parameter };
    (@value $kind:ident $parameter:ident) => { *$parameter };
}

macro_rules! export_all {
    ($type:ty: [$($gemm:tt)*] [$($gemv:tt)*] [$($ger:tt)*]) => {
        export! {
            $type:
            $($gemm)* = gemm([trans_a, trans_b] m: int, n: int, k: int, alpha: scalar,
                a: array, lda: int, b: array, ldb: int, beta: scalar, c: array, ldc: int);
            $($gemv)* = gemv([trans] m: int, n: int, alpha: scalar,
                a: array, lda: int, x: array, incx: int, beta: scalar, y: array, incy: int);
            $($ger)* = ger([] m: int, n: int, alpha: scalar,
                x: array, incx: int, y: array, incy: int, a: array, lda: int);
        }
    };
}

export_all!(f32: [cblas_sgemm, sgemm_, "SGEMM"] [cblas_sgemv, sgemv_, "SGEMV"] [cblas_sger, sger_, "SGER"]);
export_all!(f64: [cblas_dgemm, dgemm_, "DGEMM"] [cblas_dgemv, dgemv_, "DGEMV"] [cblas_dger, dger_, "DGER"]);
