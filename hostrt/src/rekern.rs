//! The part of `<rekern/rekern.h>` that this library calls.

use std::ffi::{c_char, c_void};

pub type Status = i32;

pub const OK: Status = 0;
pub const ERROR_UNSUPPORTED: Status = 7;
pub const ERROR_MEMORY: Status = 8;
pub const ERROR_DEVICE: Status = 9;
pub const ERROR_INTERNAL: Status = 10;

pub trait Element: Copy {
    const DTYPE: u32;
}

impl Element for f32 {
    const DTYPE: u32 = 1;
}

impl Element for f64 {
    const DTYPE: u32 = 2;
}

impl Element for i32 {
    const DTYPE: u32 = 3;
}

/// `rk_matrix`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Matrix {
    data: *mut c_void,
    rows: usize,
    cols: usize,
    stride: usize,
    dtype: u32,
    place: u32,
}

impl Matrix {
    pub fn on_host<T: Element>(data: *const T, rows: usize, cols: usize, stride: usize) -> Self {
        Self { data: data.cast_mut().cast(), rows, cols, stride, dtype: T::DTYPE, place: 0 }
    }
}

unsafe extern "C" {
    pub fn rk_copy(y: Matrix, x: Matrix) -> Status;
    pub fn rk_gemm(
        c: Matrix,
        alpha: f64,
        a: Matrix,
        trans_a: u32,
        b: Matrix,
        trans_b: u32,
        beta: f64,
    ) -> Status;
    pub safe fn rk_instruction_set() -> *const c_char;
    pub safe fn rk_last_error() -> *const c_char;
    pub safe fn rk_take_error() -> Status;
}
