//! gemm, gemv and ger under their CBLAS and Fortran names, to stand ahead of a program's own BLAS.
//!
//! The checks and the arithmetic are `librekern.so`'s, so a process has one core and one thread pool.
//! A call that it declines goes on, unchanged, to the BLAS that the caller would have had.

#![allow(clippy::too_many_arguments, reason = "BLAS defines these")]

mod behind;
mod binding;
mod decode;
mod loader;
#[path = "../../shared.rs"]
mod shared;
mod threads;
mod xerbla;

use std::ffi::{c_char, c_int};
use std::mem::{MaybeUninit, transmute};

use binding::Bindings;
use shared::private::{Array, Gemm, Gemv, Ger, Order};

/// Exports one symbol. `$arguments` decodes its parameters, with `$ints` to read the integers.
macro_rules! symbols {
    ($($name:ident($($parameter:ident: $type:ty),*) |$ints:ident| $arguments:block)*) => {$(const _: () = {
        static BINDINGS: Bindings = Bindings::new(concat!(stringify!($name), "\0"));

        unsafe extern "C-unwind" fn serve(caller: f64, $($parameter: $type),*) {
            // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
            unsafe {
                if !BINDINGS.serve_at_once(caller.to_bits() as usize, |$ints| $arguments) {
                    serve_any(caller, $($parameter),*);
                }
            }
        }

        #[inline(never)]
        unsafe extern "C-unwind" fn serve_any(caller: f64, $($parameter: $type),*) {
            let room = &mut MaybeUninit::uninit();
            let binding = BINDINGS.of(caller.to_bits() as usize, room);
            let $ints = binding.integers();
            // SAFETY: the caller's promise. The other BLAS has this signature, and one in Fortran wants
            // the length of each letter after it.
            unsafe {
                binding.serve(|| $arguments, |behind| {
                    transmute::<behind::Symbol, unsafe extern "C-unwind" fn($($type,)* usize, usize)>(behind)(
                        $($parameter,)* 1, 1
                    )
                });
            }
        }

        /// Only assembly can see who calls. The address goes before the float arguments, of which
        /// there are at most two, so that no other argument moves.
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        #[unsafe(naked)]
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($(_: $type),*) {
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!("movaps xmm2, xmm1", "movaps xmm1, xmm0", "movq xmm0, [rsp]", "jmp {}", sym serve);
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!("fmov d2, d1", "fmov d1, d0", "fmov d0, x30", "b {}", sym serve);
        }

        #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
        #[unsafe(no_mangle)]
        unsafe extern "C-unwind" fn $name($($parameter: $type),*) {
            // SAFETY: the caller's promise.
            unsafe { serve(0.0, $($parameter),*) }
        }
    };)*};
}

/// An integer as it fills a register. Its upper half counts only for a BLAS with 64-bit integers.
type Int = i64;

macro_rules! routines {
    ($T:ty: $cblas_gemm:ident $cblas_gemv:ident $cblas_ger:ident $gemm:ident $gemv:ident $ger:ident) => { symbols! {
        $cblas_gemm(
            order: c_int, transa: c_int, transb: c_int, m: Int, n: Int, k: Int,
            alpha: $T, a: *mut $T, lda: Int, b: *mut $T, ldb: Int, beta: $T, c: *mut $T, ldc: Int
        ) |ints| {
            let order = decode::order(order)?;
            let transposes = [decode::flag((1, "transa"), transa)?, decode::flag((2, "transb"), transb)?];
            let [a, b, c] = [(a, lda), (b, ldb), (c, ldc)].map(|(data, step)| Array::new(data, ints.of(step)));
            Ok(Gemm { order, transposes, shape: [m, n, k].map(|size| ints.of(size)), alpha, a, b, beta, c })
        }

        $cblas_gemv(
            order: c_int, trans: c_int, m: Int, n: Int,
            alpha: $T, a: *mut $T, lda: Int, x: *mut $T, incx: Int, beta: $T, y: *mut $T, incy: Int
        ) |ints| {
            let (order, transpose) = (decode::order(order)?, decode::flag((1, "trans"), trans)?);
            let [a, x, y] = [(a, lda), (x, incx), (y, incy)].map(|(data, step)| Array::new(data, ints.of(step)));
            Ok(Gemv { order, transpose, shape: [ints.of(m), ints.of(n)], alpha, a, x, beta, y })
        }

        $cblas_ger(
            order: c_int, m: Int, n: Int,
            alpha: $T, x: *mut $T, incx: Int, y: *mut $T, incy: Int, a: *mut $T, lda: Int
        ) |ints| {
            let [x, y, a] = [(x, incx), (y, incy), (a, lda)].map(|(data, step)| Array::new(data, ints.of(step)));
            Ok(Ger { order: decode::order(order)?, shape: [ints.of(m), ints.of(n)], alpha, x, y, a })
        }

        $gemm(
            transa: &c_char, transb: &c_char, m: *const Int, n: *const Int, k: *const Int,
            alpha: *const $T, a: *mut $T, lda: *const Int, b: *mut $T, ldb: *const Int,
            beta: *const $T, c: *mut $T, ldc: *const Int
        ) |ints| {
            let transposes = [decode::letter((1, "transa"), *transa)?, decode::letter((2, "transb"), *transb)?];
            let [a, b, c] = [(a, lda), (b, ldb), (c, ldc)].map(|(data, step)| Array::new(data, ints.at(step)));
            let (alpha, beta) = (alpha.read_unaligned(), beta.read_unaligned());
            let shape = [m, n, k].map(|size| ints.at(size));
            Ok(Gemm { order: Order::Columns, transposes, shape, alpha, a, b, beta, c })
        }

        $gemv(
            trans: &c_char, m: *const Int, n: *const Int, alpha: *const $T, a: *mut $T, lda: *const Int,
            x: *mut $T, incx: *const Int, beta: *const $T, y: *mut $T, incy: *const Int
        ) |ints| {
            let transpose = decode::letter((1, "trans"), *trans)?;
            let [a, x, y] = [(a, lda), (x, incx), (y, incy)].map(|(data, step)| Array::new(data, ints.at(step)));
            let (alpha, beta) = (alpha.read_unaligned(), beta.read_unaligned());
            Ok(Gemv { order: Order::Columns, transpose, shape: [ints.at(m), ints.at(n)], alpha, a, x, beta, y })
        }

        $ger(
            m: *const Int, n: *const Int, alpha: *const $T,
            x: *mut $T, incx: *const Int, y: *mut $T, incy: *const Int, a: *mut $T, lda: *const Int
        ) |ints| {
            let [x, y, a] = [(x, incx), (y, incy), (a, lda)].map(|(data, step)| Array::new(data, ints.at(step)));
            Ok(Ger { order: Order::Columns, shape: [ints.at(m), ints.at(n)], alpha: alpha.read_unaligned(), x, y, a })
        }
    }};
}

routines!(f32: cblas_sgemm cblas_sgemv cblas_sger sgemm_ sgemv_ sger_);
routines!(f64: cblas_dgemm cblas_dgemv cblas_dger dgemm_ dgemv_ dger_);
