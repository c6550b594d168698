//! The part of `<rekern/rekern.h>` that this library calls, and the private symbols of
//! `src/capi/native/hostrt.rs`.

use std::ffi::{c_char, c_uint, c_void};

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
    const DTYPE: u32 = 1;
}

impl Element for f64 {
    const DTYPE: u32 = 2;
}

impl Element for i32 {
    const DTYPE: u32 = 3;
}

impl Element for i64 {
    const DTYPE: u32 = 4;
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
        Self::untyped(data.cast(), rows, cols, stride, T::DTYPE)
    }

    pub fn untyped(
        data: *const c_void,
        rows: usize,
        cols: usize,
        stride: usize,
        dtype: u32,
    ) -> Self {
        Self { data: data.cast_mut(), rows, cols, stride, dtype, place: 0 }
    }

    pub fn row<T: Element>(data: *const T, len: usize) -> Self {
        Self::on_host(data, 1, len, len)
    }

    pub fn column(data: *const c_void, len: usize, dtype: u32) -> Self {
        Self::untyped(data, len, 1, 1, dtype)
    }

    pub fn dtype(self) -> u32 {
        self.dtype
    }

    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }
}

/// Three flags as the private symbols take them.
pub fn bits([first, second, third]: [bool; 3]) -> u32 {
    u32::from(first) | u32::from(second) << 1 | u32::from(third) << 2
}

unsafe extern "C" {
    pub fn rk_copy(y: Matrix, x: Matrix) -> Status;
    pub fn rk_affine(y: Matrix, x: Matrix, scale: f64, shift: f64) -> Status;
    pub fn rk_add(y: Matrix, alpha: f64, a: Matrix, beta: f64, b: Matrix) -> Status;
    pub fn rk_row_dot(y: Matrix, a: Matrix, b: Matrix) -> Status;
    pub fn rk_row_norm(y: Matrix, x: Matrix, p: f64) -> Status;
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
    pub safe fn rk_num_threads() -> usize;
    pub safe fn rk_take_error() -> Status;

    pub fn rekern_private_spmv(
        y: Matrix,
        alpha: f64,
        a: Matrix,
        is_lower: bool,
        x: Matrix,
        beta: f64,
    ) -> Status;
    pub fn rekern_private_spr(a: Matrix, is_lower: bool, alpha: f64, x: Matrix) -> Status;
    pub fn rekern_private_tpmv(x: Matrix, a: Matrix, factor: u32) -> Status;
    pub fn rekern_private_trsm(b: Matrix, trans: u32, alpha: f64, a: Matrix, factor: u32)
    -> Status;
    pub fn rekern_private_syrk(
        c: Matrix,
        is_lower: bool,
        alpha: f64,
        a: Matrix,
        trans: u32,
        beta: f64,
    ) -> Status;
    pub fn rekern_private_csr2csc(
        to_starts: Matrix,
        to_rows: Matrix,
        to_values: Matrix,
        starts: Matrix,
        columns: Matrix,
        values: Matrix,
        base: i64,
    ) -> Status;
    pub fn rekern_private_spmm(
        c: Matrix,
        alpha: f64,
        starts: Matrix,
        columns: Matrix,
        values: Matrix,
        base: i64,
        b: Matrix,
        beta: f64,
        transposes: u32,
    ) -> Status;
    pub fn rekern_private_random(
        y: Matrix,
        is_normal: bool,
        seed: u64,
        position: u64,
        scale: f64,
        shift: f64,
    ) -> Status;
}
