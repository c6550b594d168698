//! Copies from one element type to another, and counting in integers.

use crate::base::element::{DType, Element};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, IndicesMut};
use crate::cpu::platform::isa::with_simd;

pub fn cast(y: Output, x: Operand) -> Result<()> {
    use DType::*;
    match (y.dtype(), x.dtype()) {
        (F32, F64) => each_cell(y, x, |x: f64| x as f32),
        (F32, I32) => each_cell(y, x, |x: i32| x as f32),
        (F32, I64) => each_cell(y, x, |x: i64| x as f32),
        (F64, F32) => each_cell(y, x, |x: f32| x as f64),
        (F64, I32) => each_cell(y, x, |x: i32| x as f64),
        (F64, I64) => each_cell(y, x, |x: i64| x as f64),
        (I32, F32) => each_cell(y, x, saturated),
        (I32, F64) => each_cell(y, x, |x: f64| x as i32),
        (I32, I64) => each_cell(y, x, |x: i64| x.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
        (I64, F32) => each_cell(y, x, |x: f32| x as i64),
        (I64, F64) => each_cell(y, x, |x: f64| x as i64),
        (I64, I32) => each_cell(y, x, |x: i32| x as i64),
        _ => unreachable!("`ops` copies within one type"),
    }
    Ok(())
}

/// `x as i32`, in a form that the compiler vectorises.
#[inline(always)]
pub fn saturated(x: f32) -> i32 {
    const END: f32 = -(i32::MIN as f32);
    let within = if x.abs() < END { x } else { 0.0 };
    // SAFETY: it is finite, and fits.
    let whole: i32 = unsafe { within.to_int_unchecked() };
    if x >= END {
        i32::MAX
    } else if x <= -END {
        i32::MIN
    } else {
        whole
    }
}

/// `x` broadcasts.
fn each_cell<Y: Element, X: Element>(y: Output, x: Operand, cast: impl Fn(X) -> Y + Copy + Sync) {
    let (mut y, mut x) = (GridMut::<Y>::from(y), Grid::<X>::from(x));
    if y.is_packed() && x.is_packed() && (x.rows(), x.cols()) == (y.rows(), y.cols()) {
        (y, x) = (y.flattened(), x.flattened());
    }
    parallel::for_tiles((y, x), [y.rows(), y.cols()], 3 * size_of::<Y>(), |_, _, (y, x)| {
        let x = x.repeated(y.rows());
        if x.cols() != y.cols() {
            return (0..y.rows()).for_each(|row| {
                (0..y.cols()).for_each(|col| y.set(row, col, cast(x.get(row, 0))))
            });
        }
        with_simd!(row_bytes: y.row_bytes(), move |_simd| for row in 0..y.rows() {
            let (y, x) = (y.row(row), x.row(row).first(y.cols()));
            for col in 0..y.len() {
                y.set(col, cast(x.get(col)));
            }
        });
    });
}

pub fn cast_transposed(y: FloatsMut, x: Floats) -> Result<()> {
    y.fill(|row, col| x.get(col, row));
    Ok(())
}

pub fn ramp(y: IndicesMut, keep: i64, start: i64, step: i64) -> Result<()> {
    for row in 0..y.len() {
        for col in 0..y.cols() {
            let kept = if keep == 0 { 0 } else { y.cell(row, col).wrapping_mul(keep) };
            y.set_cell(row, col, kept.wrapping_add(start).wrapping_add(step * col as i64));
        }
    }
    Ok(())
}
