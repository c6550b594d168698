//! cuBLAS. A column-major matrix is its own transpose in row-major order, and a vector is a column
//! whose stride is the increment. As in any BLAS, each pointer must be valid for the sizes given with it.

mod batched;
mod legacy;
mod products;
mod v2;
mod vector;

use std::ffi::c_int;

use crate::error::{self, Code, Result, require};
use crate::rekern::{self, Element, Matrix, Status};

const NOT_INITIALIZED: Code = 1;
const ALLOC_FAILED: Code = 3;
const INVALID_VALUE: Code = 7;
const EXECUTION_FAILED: Code = 13;
const NOT_SUPPORTED: Code = 15;

/// A pointer with its leading dimension or its increment.
type Array<T> = (*const T, c_int);

fn size(name: &str, size: c_int) -> Result<usize> {
    require!(size >= 0, INVALID_VALUE, "{name} is {size}; expected at least 0");
    Ok(size as usize)
}

fn column_major<T: Element>(
    (data, leading): Array<T>,
    [rows, cols]: [usize; 2],
    name: &str,
) -> Result<Matrix> {
    let least = rows.max(1) as c_int;
    require!(leading >= least, INVALID_VALUE, "{name} is {leading}; expected at least {least}");
    Ok(Matrix::on_host(data, cols, rows, leading as usize))
}

fn check(status: Status) -> Result {
    error::check(status, |status| match status {
        rekern::ERROR_MEMORY => ALLOC_FAILED,
        rekern::ERROR_INTERNAL => EXECUTION_FAILED,
        _ => INVALID_VALUE,
    })
}
