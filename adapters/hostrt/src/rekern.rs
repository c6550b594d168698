//! The part of `<rekern/rekern.h>` that this library calls.

use std::ffi::{c_char, c_uint, c_void};

pub use crate::shared::matrix::rk_matrix as Matrix;
use crate::shared::matrix::{RK_F32, RK_F64, RK_HOST, RK_I32, RK_I64};

pub type Status = i32;

pub const OK: Status = 0;
pub const ERROR_UNSUPPORTED: Status = 7;
pub const ERROR_MEMORY: Status = 8;
pub const ERROR_DEVICE: Status = 9;
pub const ERROR_INTERNAL: Status = 10;

/// NVIDIA's `cudaDataType` for float and for double.
pub const R_32F: c_uint = 0;
pub const R_64F: c_uint = 1;

pub trait Element: Copy + Default {
    const DTYPE: u32;
}

impl Element for f32 {
    const DTYPE: u32 = RK_F32;
}

impl Element for f64 {
    const DTYPE: u32 = RK_F64;
}

impl Element for i32 {
    const DTYPE: u32 = RK_I32;
}

impl Element for i64 {
    const DTYPE: u32 = RK_I64;
}

impl Matrix {
    pub fn on_host<T: Element>(data: *const T, rows: usize, cols: usize, stride: usize) -> Self {
        Self::untyped(data.cast(), rows, cols, stride, T::DTYPE)
    }

    pub fn untyped(
        data: *const c_void,
        rows: usize,
        cols: usize,
        stride: usize,
        dtype: u32,
    ) -> Self {
        Self { data: data.cast_mut(), rows, cols, stride, dtype, place: RK_HOST }
    }

    pub fn row<T: Element>(data: *const T, len: usize) -> Self {
        Self::on_host(data, 1, len, len)
    }

    pub fn column(data: *const c_void, len: usize, dtype: u32) -> Self {
        Self::untyped(data, len, 1, 1, dtype)
    }
}

unsafe extern "C" {
    pub fn rk_copy(y: Matrix, x: Matrix) -> Status;
    pub fn rk_affine(y: Matrix, x: Matrix, scale: f64, shift: f64) -> Status;
    pub fn rk_add(y: Matrix, alpha: f64, a: Matrix, beta: f64, b: Matrix) -> Status;
    pub fn rk_row_dot(y: Matrix, a: Matrix, b: Matrix) -> Status;
    pub fn rk_row_norm(y: Matrix, x: Matrix, p: f64) -> Status;
    pub safe fn rk_instruction_set() -> *const c_char;
    pub safe fn rk_last_error() -> *const c_char;
    pub safe fn rk_num_threads() -> usize;
    pub safe fn rk_take_error() -> Status;
}
