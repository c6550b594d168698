//! gemm, gemv and ger as BLAS defines them, for `librekern_blas` and `librekern_hostrt`.
//!
//! Each library decodes its own flags. The other arguments are checked here, once, and become one
//! [`product::Product`]. The library then turns the [`Outcome`] into what its callers expect.

mod arguments;
mod product;
mod staging;

use arguments::Arguments;

use super::boundary::private::{self, Client, Gemm, Gemv, Ger, Outcome};
use super::boundary::report;
use super::boundary::status::RK_OK;
use crate::base::error::ErrorKind;
use crate::cpu::simd::Real;

macro_rules! routines {
    ($($symbol:ident: $arguments:ty;)*) => {$(
        #[unsafe(no_mangle)]
        #[expect(improper_ctypes_definitions, reason = "one compiler builds all the libraries")]
        unsafe extern "C" fn $symbol(arguments: &$arguments, client: &Client) -> Outcome {
            // An array has one type, so the definition must agree with its declaration.
            let _ = [$symbol, private::$symbol];
            // SAFETY: as in any BLAS, each pointer must be valid for the sizes given with it.
            unsafe { run(arguments, client) }
        }
    )*};
}

routines! {
    rekern_private_sgemm: Gemm<f32>;
    rekern_private_dgemm: Gemm<f64>;
    rekern_private_sgemv: Gemv<f32>;
    rekern_private_dgemv: Gemv<f64>;
    rekern_private_sger: Ger<f32>;
    rekern_private_dger: Ger<f64>;
}

/// # Safety
/// Each pointer must be valid for the sizes given with it.
#[inline(always)]
unsafe fn run<T: Real, A: Arguments<T>>(arguments: &A, client: &Client) -> Outcome {
    // SAFETY: the caller's promise.
    unsafe {
        match arguments.product().ok().and_then(|product| product.by_rows().if_brief()) {
            Some(small) => {
                small.multiply();
                Outcome::Done
            }
            None => run_checked(arguments, client),
        }
    }
}

#[inline(never)]
unsafe fn run_checked<T: Real, A: Arguments<T>>(arguments: &A, client: &Client) -> Outcome {
    if matches!(client, Client::InAHurry) {
        return Outcome::Declined;
    }
    let product = match arguments.product() {
        Ok(product) if product.changes_nothing() => return Outcome::Done,
        Ok(product) => product.for_the_core(),
        Err(illegal) => return Outcome::Illegal(illegal),
    };
    let mut outcome = Outcome::Done;
    let status = report::guard(
        A::NAME,
        #[inline(always)]
        // SAFETY: the caller's promise.
        || match (unsafe { product.compute(client) }, client) {
            // Another BLAS takes operands that are unaligned or overlap, so these are no errors.
            (Err(error), Client::Blas { is_alone, .. }) if error.kind() != ErrorKind::Internal => {
                if *is_alone {
                    // SAFETY: as above.
                    return unsafe { staging::from_copies(&product, client) };
                }
                outcome = Outcome::Declined;
                Ok(())
            }
            (result, _) => result,
        },
    );
    if status == RK_OK { outcome } else { Outcome::Failed(status) }
}
