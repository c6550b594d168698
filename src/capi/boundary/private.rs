//! What rekern's other libraries call in `librekern`, beside the public API. No header declares it,
//! and it may change with any release. Each library compiles this file, and the core checks its
//! definitions against it.

#![allow(improper_ctypes, reason = "one compiler builds all the libraries")]

use super::flags::{Distribution, Transpose, Triangle, Triangular};
use super::lent::Allowance;
use super::matrix::rk_matrix;

/// A pointer with its leading dimension, or with its increment.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Array<T> {
    pub data: *mut T,
    pub step: i64,
}

impl<T> Array<T> {
    #[inline(always)]
    pub fn new(data: *const T, step: impl Into<i64>) -> Self {
        Self { data: data.cast_mut(), step: step.into() }
    }
}

/// Whose cells follow each other in memory.
#[repr(u8)]
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Rows,
    Columns,
}

/// The arguments of BLAS's gemm, which nothing has checked yet.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Gemm<T> {
    pub order: Order,
    pub transposes: [Transpose; 2],
    /// m, n and k.
    pub shape: [i64; 3],
    pub alpha: T,
    pub a: Array<T>,
    pub b: Array<T>,
    pub beta: T,
    pub c: Array<T>,
}

#[repr(C)]
pub struct Gemv<T> {
    pub order: Order,
    pub transpose: Transpose,
    pub shape: [i64; 2],
    pub alpha: T,
    pub a: Array<T>,
    pub x: Array<T>,
    pub beta: T,
    pub y: Array<T>,
}

#[repr(C)]
pub struct Ger<T> {
    pub order: Order,
    pub shape: [i64; 2],
    pub alpha: T,
    pub x: Array<T>,
    pub y: Array<T>,
    pub a: Array<T>,
}

/// The library that asks for a product. They differ on operands that are unaligned or overlap.
#[repr(C)]
pub enum Client<'a> {
    /// It wants only a brief product with plain operands, and asks again if that is declined.
    InAHurry,
    /// Such operands are an error, which it can report.
    Cublas,
    Blas {
        /// With no other BLAS to pass such a call on to, it is computed from copies.
        is_alone: bool,
        /// What the program allows a product of m, n and k now, if it has a limit.
        threads: &'a dyn Fn([usize; 3]) -> Option<Allowance>,
    },
}

/// What became of a product. Unless it is done, nothing has been written.
#[repr(C)]
#[must_use]
pub enum Outcome {
    Done,
    Illegal(Illegal),
    /// It is for the program's own BLAS.
    Declined,
    /// The `rk_status` of a failure, which `rk_last_error` explains.
    Failed(i32),
}

/// An argument that BLAS does not allow.
#[repr(C)]
pub struct Illegal {
    /// Its place in the Fortran routine's list, from 1. CBLAS's order comes before that, at 0.
    pub position: i32,
    pub name: &'static str,
    pub value: i64,
    pub expected: Expected,
}

#[repr(C)]
pub enum Expected {
    AtLeast(i64),
    Other(&'static str),
}

impl std::fmt::Display for Illegal {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is {}; expected ", self.name, self.value)?;
        match self.expected {
            Expected::AtLeast(least) => write!(f, "at least {least}"),
            Expected::Other(other) => f.write_str(other),
        }
    }
}

/// The arguments of one of the products.
pub trait Routine {
    /// # Safety
    /// As in any BLAS, each pointer must be valid for the sizes given with it.
    unsafe fn run(&self, client: &Client) -> Outcome;
}

macro_rules! routines {
    ($($symbol:ident: $arguments:ty;)*) => {$(
        unsafe extern "C" {
            pub fn $symbol(arguments: &$arguments, client: &Client) -> Outcome;
        }

        impl Routine for $arguments {
            #[inline(always)]
            unsafe fn run(&self, client: &Client) -> Outcome {
                // SAFETY: the caller's promise.
                unsafe { $symbol(self, client) }
            }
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

/// A matrix in compressed rows.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Csr {
    pub starts: rk_matrix,
    pub columns: rk_matrix,
    pub values: rk_matrix,
    /// The number of the first entry and of the first column.
    pub base: i64,
}

// Matrices are row-major here, and each function returns an `rk_status`.
unsafe extern "C" {
    pub fn rekern_private_spmv(
        y: rk_matrix,
        alpha: f64,
        a: rk_matrix,
        stored: Triangle,
        x: rk_matrix,
        beta: f64,
    ) -> i32;
    pub fn rekern_private_spr(a: rk_matrix, stored: Triangle, alpha: f64, x: rk_matrix) -> i32;
    pub fn rekern_private_tpmv(x: rk_matrix, a: rk_matrix, factor: Triangular) -> i32;
    pub fn rekern_private_trsm(
        b: rk_matrix,
        transpose: Transpose,
        alpha: f64,
        a: rk_matrix,
        factor: Triangular,
    ) -> i32;
    pub fn rekern_private_syrk(
        c: rk_matrix,
        stored: Triangle,
        alpha: f64,
        a: rk_matrix,
        transpose: Transpose,
        beta: f64,
    ) -> i32;
    pub fn rekern_private_csr2csc(to: Csr, from: Csr) -> i32;
    /// The transposes are those of c, a and b.
    pub fn rekern_private_spmm(
        c: rk_matrix,
        alpha: f64,
        a: Csr,
        b: rk_matrix,
        beta: f64,
        transposes: &[Transpose; 3],
    ) -> i32;
    pub fn rekern_private_random(
        y: rk_matrix,
        distribution: Distribution,
        seed: u64,
        position: u64,
        scale: f64,
        shift: f64,
    ) -> i32;

    /// Says that failures on host memory can be left for `cudaGetLastError`.
    pub safe fn rekern_private_attach_runtime();
    /// The time in nanoseconds if `rekern-run --report` is counting calls, and else 0.
    pub safe fn rekern_private_start_call() -> u64;
    pub safe fn rekern_private_count_call(name: &&str, start: u64, is_passed_on: bool);
}
