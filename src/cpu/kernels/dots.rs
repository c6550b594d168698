//! Sums that are scaled and added to their output: diagonals and traces of products.

use std::ops::Add;

use super::reduce::{Product, blend};
use crate::base::error::Result;
use crate::cpu::engines::fold;
use crate::cpu::engines::rows::Term;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real};

pub fn add_whole_dot<T: Real>(y: GridMut<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    let total = fold::along::<T, _>((a, b), a.rows(), 2 * a.cols(), f64::add, |rows, (a, b)| {
        Compensated::of(
            rows.map(|row| with_simd!(|simd| Product.sum(simd, [a.row(row), b.row(row)]))),
        )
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
