//! The matrix of the native API. rekern's other libraries compile this file too.

use std::ffi::c_void;

/// `dtype`: float.
pub const RK_F32: u32 = 1;
/// `dtype`: double.
pub const RK_F64: u32 = 2;
/// `dtype`: int32_t.
pub const RK_I32: u32 = 3;
/// `dtype`: int64_t.
pub const RK_I64: u32 = 4;

/// `place`: memory that the CPU addresses.
pub const RK_HOST: u32 = 0;
/// `place`: memory that a CUDA device addresses.
pub const RK_CUDA: u32 = 1;

/// A row-major matrix in memory that the caller owns. Nothing outside its `rows` x `cols` cells is
/// read or written. An all-zero `rk_matrix` leaves out an optional operand.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rk_matrix {
    /// Aligned to one element. May be null if there are no cells.
    pub data: *mut c_void,
    pub rows: usize,
    pub cols: usize,
    /// Elements from the start of one row to the start of the next.
    pub stride: usize,
    /// `RK_F32`, `RK_F64`, `RK_I32` or `RK_I64`.
    pub dtype: u32,
    /// `RK_HOST` or `RK_CUDA`.
    pub place: u32,
}
