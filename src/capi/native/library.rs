//! Queries and settings of the library as a whole.

use std::ffi::c_char;

use crate::base::error::require;
use crate::base::settings::precision::{Precision, set_precision};
use crate::capi::boundary::report::guard;
use crate::capi::boundary::status::rk_status;
use crate::cpu::platform::{isa, pool};

/// Float products are computed in float.
pub const RK_PRECISION_FULL: u32 = 0;
/// Large float products round their factors to 16-bit integers, on processors where that is faster. A
/// cell's error is then at most 5e-4 times the Euclidean norms of its row of a and its column of b.
pub const RK_PRECISION_FAST: u32 = 1;

/// The loaded library's version, such as "1.0.0".
#[unsafe(no_mangle)]
pub extern "C" fn rk_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// How the library was built, as space-separated `key=value` pairs: `blas` is `embedded` or
/// `system`, and `cuda` is `none` or the GPU architectures. Later releases may add keys.
#[unsafe(no_mangle)]
pub extern "C" fn rk_build_info() -> *const c_char {
    if cfg!(feature = "system-blas") {
        concat!("blas=system cuda=", env!("REKERN_BUILT_ARCHITECTURES"), "\0")
    } else {
        concat!("blas=embedded cuda=", env!("REKERN_BUILT_ARCHITECTURES"), "\0")
    }
    .as_ptr()
    .cast()
}

/// The instruction set that CPU kernels run on: "sse2", "avx2", "avx512" or "neon". It is the best
/// that the CPU has, unless REKERN_CPU names a weaker one.
#[unsafe(no_mangle)]
pub extern "C" fn rk_instruction_set() -> *const c_char {
    isa::name().as_ptr()
}

/// Sets how many threads a large call may use, the caller included. 0 restores the default:
/// REKERN_NUM_THREADS, else OMP_NUM_THREADS, else the CPUs that the process was started with.
#[unsafe(no_mangle)]
pub extern "C" fn rk_set_num_threads(count: usize) -> rk_status {
    guard("rk_set_num_threads", || pool::set_num_threads(count))
}

/// Sets how exactly the CPU computes float matrix products, for the whole process: `RK_PRECISION_FULL`
/// or `RK_PRECISION_FAST`. Until then it is full, unless REKERN_PRECISION is "fast".
#[unsafe(no_mangle)]
pub extern "C" fn rk_set_precision(precision: u32) -> rk_status {
    guard("rk_set_precision", || {
        require!(
            [RK_PRECISION_FULL, RK_PRECISION_FAST].contains(&precision),
            Argument,
            "precision is {precision}; expected RK_PRECISION_FULL or RK_PRECISION_FAST"
        );
        set_precision(if precision == RK_PRECISION_FAST {
            Precision::Fast
        } else {
            Precision::Full
        });
        Ok(())
    })
}

/// How many threads a large call may use, the caller included.
#[unsafe(no_mangle)]
pub extern "C" fn rk_num_threads() -> usize {
    pool::num_threads()
}
