//! The products that both interfaces have. Each is unsafe as in any BLAS.

use std::ffi::c_int;

use super::{Array, INVALID_VALUE, check};
use crate::error::{Result, error};
use crate::shared::flags::Transpose;
use crate::shared::private::{self, Client, Gemm, Gemv, Ger, Order, Outcome, Routine};

pub fn gemm<T>(
    transposes: [Transpose; 2],
    shape: [c_int; 3],
    [alpha, beta]: [T; 2],
    arrays: [Array<T>; 3],
) -> Gemm<T> {
    let ([a, b, c], shape) = (arrays.map(widened), shape.map(i64::from));
    Gemm { order: Order::Columns, transposes, shape, alpha, a, b, beta, c }
}

pub fn gemv<T>(
    transpose: Transpose,
    shape: [c_int; 2],
    [alpha, beta]: [T; 2],
    arrays: [Array<T>; 3],
) -> Gemv<T> {
    let ([a, x, y], shape) = (arrays.map(widened), shape.map(i64::from));
    Gemv { order: Order::Columns, transpose, shape, alpha, a, x, beta, y }
}

pub fn ger<T>(shape: [c_int; 2], alpha: T, arrays: [Array<T>; 3]) -> Ger<T> {
    let ([x, y, a], shape) = (arrays.map(widened), shape.map(i64::from));
    Ger { order: Order::Columns, shape, alpha, x, y, a }
}

fn widened<T>((data, step): Array<T>) -> private::Array<T> {
    private::Array::new(data, step)
}

pub unsafe fn run(routine: impl Routine) -> Result {
    // SAFETY: the caller's promise.
    match unsafe { routine.run(&Client::Cublas) } {
        Outcome::Done => Ok(()),
        Outcome::Illegal(illegal) => Err(error!(INVALID_VALUE, "{illegal}")),
        Outcome::Failed(status) => check(status),
        Outcome::Declined => unreachable!("only a BLAS can pass a call on"),
    }
}
