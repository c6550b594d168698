//! The call from `librekern_blas` to `librekern`. Both compile this file.

/// `c = alpha · a · b + beta · c`, on row-major host memory.
#[repr(C)]
pub struct Product<T> {
    /// The name that errors are reported under.
    pub routine: &'static &'static str,
    /// m, n and k.
    pub shape: [usize; 3],
    pub alpha: T,
    pub beta: T,
    pub c: Matrix<T>,
    pub a: Matrix<T>,
    pub b: Matrix<T>,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Matrix<T> {
    pub data: *mut T,
    pub stride: usize,
    pub is_transposed: bool,
}
