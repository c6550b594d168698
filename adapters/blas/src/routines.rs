//! The three routines, each as products. Every pointer must be valid for the sizes given with it.

use std::ffi::c_int;

use crate::arguments::{self, Call, Flag, Order, Result, increment, matrix, size, transposes};
use crate::product::{Matrix, Product};
use crate::vector::Vector;

pub trait Real: Copy + PartialEq + From<f32> {
    const MULTIPLY: unsafe extern "C-unwind" fn(&Product<Self>) -> bool;
}

impl Real for f32 {
    const MULTIPLY: unsafe extern "C-unwind" fn(&Product<Self>) -> bool = rekern_private_sgemm;
}

impl Real for f64 {
    const MULTIPLY: unsafe extern "C-unwind" fn(&Product<Self>) -> bool = rekern_private_dgemm;
}

#[expect(improper_ctypes, reason = "one compiler builds both libraries")]
unsafe extern "C-unwind" {
    fn rekern_private_sgemm(product: &Product<f32>) -> bool;
    fn rekern_private_dgemm(product: &Product<f64>) -> bool;
}

impl<T> Matrix<T> {
    fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// The block that starts at a cell.
    fn from(self, row: usize, col: usize) -> Self {
        let (row, col) = if self.is_transposed { (col, row) } else { (row, col) };
        Self { data: self.data.wrapping_add(row * self.stride + col), ..self }
    }
}

/// `c = alpha · a · b + beta · c`. With nothing to add, the factors may be null. False if
/// rekern refuses it.
unsafe fn multiply<T: Real>(
    call: Call,
    [m, n, k]: [usize; 3],
    alpha: T,
    [a, b]: [Matrix<T>; 2],
    beta: T,
    c: Matrix<T>,
) -> bool {
    let k = if alpha == 0.0.into() { 0 } else { k };
    if m == 0 || n == 0 || k == 0 && beta == 1.0.into() {
        return true;
    }
    let (shape, a, b, c) = match c.is_transposed {
        false => ([m, n, k], a, b, c),
        true => ([n, m, k], b.transposed(), a.transposed(), c.transposed()),
    };
    // SAFETY: the caller's promise.
    unsafe { T::MULTIPLY(&Product { routine: call.routine, shape, alpha, beta, c, a, b }) }
}

pub unsafe fn gemm<T: Real>(
    call: Call,
    order: Flag<Order>,
    trans_a: Flag<bool>,
    trans_b: Flag<bool>,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    beta: T,
    c: *mut T,
    ldc: c_int,
) -> Result {
    let order = arguments::order(order)?;
    let (a, b) =
        ((a, transposes((1, "transa"), trans_a)?), (b, transposes((2, "transb"), trans_b)?));
    let (m, n, k) = (size((3, "m"), m)?, size((4, "n"), n)?, size((5, "k"), k)?);
    let a = matrix(order, a, [m, k], (8, "lda"), lda)?;
    let b = matrix(order, b, [k, n], (10, "ldb"), ldb)?;
    let c = matrix(order, (c, false), [m, n], (13, "ldc"), ldc)?;
    // SAFETY: the caller's promise.
    unsafe { multiply(call, [m, n, k], alpha, [a, b], beta, c) };
    Ok(())
}

pub unsafe fn gemv<T: Real>(
    call: Call,
    order: Flag<Order>,
    trans: Flag<bool>,
    m: c_int,
    n: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) -> Result {
    let (order, trans) = (arguments::order(order)?, transposes((1, "trans"), trans)?);
    let (m, n) = (size((2, "m"), m)?, size((3, "n"), n)?);
    let [rows, cols] = if trans { [n, m] } else { [m, n] };
    let a = matrix(order, (a, trans), [rows, cols], (6, "lda"), lda)?;
    let x = Vector::new(x, cols, increment((8, "incx"), incx)?);
    let y = Vector::new(y, rows, increment((11, "incy"), incy)?);
    if m == 0 || n == 0 || alpha == 0.0.into() && beta == 1.0.into() {
        return Ok(());
    }
    // SAFETY: the caller's promise, and each piece lies within its vector.
    unsafe {
        y.for_pieces([beta != 0.0.into(), true], |rows, y| {
            x.for_pieces([alpha != 0.0.into(), false], |cols, x| {
                let beta = if cols.start == 0 { beta } else { 1.0.into() };
                let factors = [x, a.from(rows.start, cols.start).transposed()];
                multiply(call, [1, rows.len(), cols.len()], alpha, factors, beta, y)
            })
        });
    }
    Ok(())
}

pub unsafe fn ger<T: Real>(
    call: Call,
    order: Flag<Order>,
    m: c_int,
    n: c_int,
    alpha: T,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    a: *mut T,
    lda: c_int,
) -> Result {
    let (order, m, n) = (arguments::order(order)?, size((1, "m"), m)?, size((2, "n"), n)?);
    let x = Vector::new(x, m, increment((5, "incx"), incx)?);
    let y = Vector::new(y, n, increment((7, "incy"), incy)?);
    let a = matrix(order, (a, false), [m, n], (9, "lda"), lda)?;
    if m == 0 || n == 0 || alpha == 0.0.into() {
        return Ok(());
    }
    // SAFETY: the caller's promise, and each piece lies within its vector.
    unsafe {
        x.for_pieces([true, false], |rows, x| {
            y.for_pieces([true, false], |cols, y| {
                let (shape, a) = ([rows.len(), cols.len(), 1], a.from(rows.start, cols.start));
                multiply(call, shape, alpha, [x.transposed(), y], 1.0.into(), a)
            })
        });
    }
    Ok(())
}
