//! Sums that are scaled and added to their output: diagonals and traces of products.

use std::ops::Add;

use super::reduce::{row_sums, sum};
use crate::base::error::Result;
use crate::cpu::engines::across_rows::{self, for_groups};
use crate::cpu::engines::fold::{self, reduce_rows};
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real, each};

#[inline(always)]
fn blend<T: Real>(y: GridMut<T>, row: usize, value: f64, beta: f64) {
    y.set(row, 0, T::of(if beta == 0.0 { value } else { value + beta * y.get(row, 0).to_f64() }));
}

pub fn add_row_sums<T: Real>(y: GridMut<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    row_sums!(sum, 1, y, [x] => x, |row, sum| blend(y, row, alpha * sum, beta));
    Ok(())
}

pub fn add_row_dots<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    b: Grid<T>,
    beta: f64,
) -> Result<()> {
    row_sums!(sum, 2, y, [a, b] => a * b, |row, dot| blend(y, row, alpha * dot, beta));
    Ok(())
}

pub fn add_whole_dot<T: Real>(y: GridMut<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    let total = fold::along::<T, _>((a, b), a.rows(), 2 * a.cols(), f64::add, |rows, (a, b)| {
        let cols = 0..a.cols();
        Compensated::of(rows.map(|row| {
            with_simd!(|simd| sum!(sum, simd, cols, a = a.row(row), b = b.row(row) => a * b))
        }))
    });
    blend(y, 0, total, 1.0);
    Ok(())
}

fn diagonal_cell(a: Floats, b: Floats, at: usize) -> f64 {
    Compensated::of((0..a.cols()).map(|k| a.get(at, k) * b.get(k, at)))
}

pub fn add_product_diagonal(
    y: FloatsMut,
    alpha: f64,
    a: Floats,
    b: Floats,
    beta: f64,
) -> Result<()> {
    (0..y.rows()).for_each(|at| y.blend(at, 0, alpha * diagonal_cell(a, b, at), beta));
    Ok(())
}

pub fn product_trace(y: FloatsMut, a: Floats, b: Floats) -> Result<()> {
    y.set(0, 0, Compensated::of((0..a.rows()).map(|at| diagonal_cell(a, b, at))));
    Ok(())
}
