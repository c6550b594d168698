//! Copies from one element type to another, and counting in integers.

use crate::base::element::{DType, Element};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, IndicesMut, Whole};

pub fn cast(y: Output, x: Operand) -> Result<()> {
    use DType::*;
    match (y.dtype(), x.dtype()) {
        (F32, F64) => each_cell(y, x, |x: f64| x as f32),
        (F32, I32) => each_cell(y, x, |x: i32| x as f32),
        (F32, I64) => each_cell(y, x, |x: i64| x as f32),
        (F64, F32) => each_cell(y, x, |x: f32| x as f64),
        (F64, I32) => each_cell(y, x, |x: i32| x as f64),
        (F64, I64) => each_cell(y, x, |x: i64| x as f64),
        (I32, F32) => each_cell(y, x, |x: f32| x as i32),
        (I32, F64) => each_cell(y, x, |x: f64| x as i32),
        (I32, I64) => each_cell(y, x, |x: i64| x.clamp(i32::MIN.into(), i32::MAX.into()) as i32),
        (I64, F32) => each_cell(y, x, |x: f32| x as i64),
        (I64, F64) => each_cell(y, x, |x: f64| x as i64),
        (I64, I32) => each_cell(y, x, |x: i32| x as i64),
        _ => unreachable!("`ops` copies within one type"),
    }
    Ok(())
}

/// `x` broadcasts.
fn each_cell<Y: Element, X: Element>(y: Output, x: Operand, cast: impl Fn(X) -> Y + Sync) {
    let (y, x) = (GridMut::<Y>::from(y), Grid::<X>::from(x).repeated(y.rows()));
    parallel::for_rows((y, Whole(x)), y.rows(), 3 * y.row_bytes(), |rows, (y, Whole(x))| {
        for (own, row) in rows.enumerate() {
            let (y, x) = (y.row(own), x.row(row));
            if x.len() == y.len() {
                (0..y.len()).for_each(|col| y.set(col, cast(x.get(col))));
            } else {
                (0..y.len()).for_each(|col| y.set(col, cast(x.get(0))));
            }
        }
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
