//! The C types of Kaldi's parameters, beside `dim3` and `MatrixDim`.

#![allow(dead_code, reason = "their fields are read as columns of a matrix")]

pub use std::ffi::{c_int, c_void};

/// An `int` that may be negative. A plain one is a size.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Signed(pub c_int);

/// An `int` that is true unless it is 0.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Flag(pub c_int);

#[repr(C)]
pub struct Int32Pair(c_int, c_int);

/// A row, a column and a weight.
#[repr(C)]
pub struct MatrixElement<T>(c_int, c_int, pub T);

/// One block of a block-diagonal matrix: its first row and column, its `MatrixDim` and its cells.
#[repr(C)]
pub struct CuBlockMatrixData([c_int; 5], pub *mut c_void);

/// An arc's probability, its label and the state at its other end.
#[repr(C)]
pub struct DenominatorGraphTransition(f32, c_int, c_int);
