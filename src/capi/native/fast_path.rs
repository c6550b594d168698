//! The tests that admit an argument to a function's fast path for short rows of `dtype`.
//!
//! What passes comes back with constants in its fields, so that the compiler drops most later checks.
//! What fails takes the general path, which also words any error.

use std::any::Any;

use super::types::{RK_F32, RK_HOST, RK_I32, RK_I64, rk_matrix};
use crate::cpu::engines::map::SHORT_ROW;

/// One short row, or anything that is no matrix.
#[inline(always)]
pub fn short_row<A: Any>(mut argument: A, dtype: u32) -> Option<A> {
    if let Some(matrix) = <dyn Any>::downcast_mut::<rk_matrix>(&mut argument) {
        let row = few_cols(*matrix, dtype).filter(|row| row.rows == 1)?;
        *matrix = rk_matrix { rows: 1, stride: row.cols, ..row };
    }
    Some(argument)
}

/// Too few and too close together for any size to overflow.
#[inline(always)]
pub fn short_rows(matrix: rk_matrix, dtype: u32) -> Option<rk_matrix> {
    let small = 1..1 << 28;
    few_cols(matrix, dtype)
        .filter(|x| small.contains(&x.rows) && (x.cols..small.end).contains(&x.stride))
}

#[inline(always)]
fn few_cols(matrix: rk_matrix, dtype: u32) -> Option<rk_matrix> {
    let fits = matrix.dtype == dtype && (1..=SHORT_ROW).contains(&matrix.cols);
    (fits && is_plain(matrix, if dtype == RK_F32 { 4 } else { 8 })).then_some(rk_matrix {
        dtype,
        place: RK_HOST,
        ..matrix
    })
}

#[inline(always)]
pub fn one_integer(matrix: rk_matrix, _: u32) -> Option<rk_matrix> {
    let (dtype, size) = if matrix.dtype == RK_I32 { (RK_I32, 4) } else { (RK_I64, 8) };
    ((matrix.dtype, matrix.rows, matrix.cols) == (dtype, 1, 1) && is_plain(matrix, size)).then_some(
        rk_matrix { data: matrix.data, rows: 1, cols: 1, stride: 1, dtype, place: RK_HOST },
    )
}

#[inline(always)]
pub fn absent(matrix: rk_matrix, _: u32) -> Option<rk_matrix> {
    let data = std::ptr::null_mut();
    matrix.is_absent().then_some(rk_matrix {
        data,
        rows: 0,
        cols: 0,
        stride: 0,
        dtype: 0,
        place: 0,
    })
}

/// On the host, not null, aligned to `size`, and too low for a short row to wrap round.
#[inline(always)]
fn is_plain(matrix: rk_matrix, size: usize) -> bool {
    let address = matrix.data.addr();
    matrix.place == RK_HOST && address.cast_signed() > 0 && address & (size - 1) == 0
}

/// Runs some tests, each of which can end the others with `?`.
#[inline(always)]
pub fn all_pass<A>(tests: impl FnOnce() -> Option<A>) -> Option<A> {
    tests()
}
