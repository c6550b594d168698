//! Copies between float and double, and counting in integers.

use crate::base::error::Result;
use crate::base::settings::Transpose;
use crate::cpu::grid::{Floats, FloatsMut, GridMut};

pub fn convert(y: FloatsMut, x: Floats, transpose: Transpose) -> Result<()> {
    y.fill(|row, col| x.get_in(transpose, row, col));
    Ok(())
}

pub fn ramp(y: GridMut<i32>, keep: i32, start: i32, step: i32) -> Result<()> {
    for y in (0..y.rows()).map(|row| y.row(row)) {
        for col in 0..y.len() {
            let kept = if keep == 0 { 0 } else { y.get(col).wrapping_mul(keep) };
            y.set(col, kept.wrapping_add(start).wrapping_add(step.wrapping_mul(col as i32)));
        }
    }
    Ok(())
}
