//! BLAS's trsm and syrk, in blocks on the matrix product.

use std::ops::Range;

use super::transpose::transpose_block;
use super::triangle::cells;
use crate::base::error::Result;
use crate::base::settings::Transpose;
use crate::base::settings::triangle::Triangle::{self, Lower};
use crate::base::settings::triangle::Triangular;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::gemm;
use crate::cpu::grid::{Access, Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::{Scratch, Stack};
use crate::cpu::simd::{Real, Vector, for_blocks};

/// The unknowns that substitution finds at a time. Products with so few rows stay in full precision.
const BAND: usize = 16;

/// Some rows and columns of a matrix or of its transpose, as they are stored.
fn block_in<T: Real, A: Access>(
    x: Grid<'_, T, A>,
    transpose: Transpose,
    rows: Range<usize>,
    cols: Range<usize>,
) -> Grid<'_, T, A> {
    if transpose == Transpose::No { x.block(rows, cols) } else { x.block(cols, rows) }
}

pub fn solve<T: Real>(
    x: GridMut<T>,
    trans_x: Transpose,
    alpha: f64,
    a: Grid<T>,
    factor: Triangular,
) -> Result<()> {
    let ((size, width), transpose) = (trans_x.apply(x.rows(), x.cols()), factor.transpose);
    if alpha == 0.0 {
        (0..x.rows()).for_each(|row| x.row(row).clear());
        return Ok(());
    }
    let is_lower = factor.stored.under(transpose) == Lower;
    for step in pieces(size, BAND) {
        let (band, known) = match is_lower {
            true => (step.clone(), 0..step.start),
            false => (size - step.end..size - step.start, size - step.start..size),
        };
        let unknown = block_in(x, trans_x, band.clone(), 0..width);
        if alpha != 1.0 {
            (0..unknown.rows()).for_each(|row| {
                (0..unknown.cols())
                    .for_each(|col| unknown.set(row, col, T::of(alpha) * unknown.get(row, col)))
            });
        }
        if !known.is_empty() {
            let found = block_in(x, trans_x, known.clone(), 0..width).read_only();
            let beside = block_in(a, transpose, band.clone(), known);
            match trans_x {
                Transpose::No => {
                    gemm::embedded(unknown, -1.0, beside, transpose, found, trans_x, 1.0)
                }
                Transpose::Yes => gemm::embedded(
                    unknown,
                    -1.0,
                    found,
                    Transpose::No,
                    beside,
                    transpose.flipped(),
                    1.0,
                ),
            }?;
        }
        substitute_in(unknown, trans_x, a.block(band.clone(), band), factor);
    }
    Ok(())
}

/// Solves for a band, whose unknowns go through the stack if they are its columns.
#[inline(never)]
fn substitute_in<T: Real>(x: GridMut<T>, trans_x: Transpose, a: Grid<T>, factor: Triangular) {
    const BYTES: usize = 4096;
    if trans_x == Transpose::No {
        return substitute(x, a, factor);
    }
    let mut stack = Stack::<BYTES>::new();
    let cells = stack.zeroed(BYTES / size_of::<T>());
    for rows in pieces(x.rows(), cells.len() / BAND) {
        let (turned, x) = (GridMut::over(cells, x.cols(), rows.len()), x.row_range(rows));
        transpose_block(turned, x.read_only());
        substitute(turned, a, factor);
        transpose_block(x, turned.read_only());
    }
}

fn substitute<T: Real>(x: GridMut<T>, a: Grid<T>, factor: Triangular) {
    let (size, is_lower) = (a.rows(), factor.stored.under(factor.transpose) == Lower);
    with_simd!(move |simd| for_blocks!(first: [T; N: while 4], simd, x.cols() => {
        let (x, at) = (x.col_range(first.index..first.index + N * first.count), |k| first.moved_to(k * first.count));
        for step in 0..size {
            let (row, known) = if is_lower { (step, 0..step) } else { (size - 1 - step, size - step..size) };
            let mut rest = [Vector::zero(simd); N];
            (0..N).for_each(#[inline(always)] |k| rest[k] = x.row(row).load(at(k)));
            for other in known {
                let (down, across) = factor.transpose.apply(row, other);
                let cell = Vector::splat(simd, -a.get(down, across));
                for (k, rest) in rest.iter_mut().enumerate() {
                    *rest = x.row(other).load(at(k)).mul_add(cell, *rest);
                }
            }
            let diagonal = Vector::splat(simd, if factor.is_unit { T::ONE } else { a.get(row, row) });
            for (k, rest) in rest.into_iter().enumerate() {
                x.row(row).store(at(k), rest / diagonal);
            }
        }
    }));
}

/// Halves the square until it is small. One on the diagonal then goes through scratch memory, as its other
/// half must stay as it is.
pub fn add_square<T: Real>(
    c: GridMut<T>,
    half: Triangle,
    alpha: f64,
    a: Grid<T>,
    transpose: Transpose,
    beta: f64,
) -> Result<()> {
    const SMALL: usize = 48;
    let (size, depth) = transpose.apply(a.rows(), a.cols());
    let mut scratch = Scratch::<T, 2048>::new();
    let spare = scratch.zeroed(size.min(SMALL).pow(2))?;
    let product = |c: GridMut<T>, rows: Range<usize>, cols: Range<usize>, beta| {
        let [left, right] = [rows, cols].map(|lines| block_in(a, transpose, lines, 0..depth));
        gemm::embedded(c, alpha, left, transpose, right, transpose.flipped(), beta)
    };
    let blend = |row, col, value: T| {
        c.set(row, col, if beta == 0.0 { value } else { value + T::of(beta) * c.get(row, col) })
    };
    if alpha == 0.0 || depth == 0 {
        cells(half, size).for_each(|(row, col)| blend(row, col, T::ZERO));
        return Ok(());
    }
    let step = if size <= 2 * SMALL { SMALL / 3 * 2 } else { SMALL };
    for (number, band) in pieces(size, step).enumerate() {
        let square = GridMut::over(spare, band.len(), band.len());
        product(square, band.clone(), band.clone(), 0.0)?;
        for row in 0..band.len() {
            half.columns(row, band.len())
                .for_each(|col| blend(band.start + row, band.start + col, square.get(row, col)));
        }
        if number > 0 {
            // The halves that meet here have as many bands as the greatest power of two in this one's number.
            let reach = step << number.trailing_zeros();
            let (before, after) =
                (band.start - reach..band.start, band.start..size.min(band.start + reach));
            let (rows, cols) = if half == Lower { (after, before) } else { (before, after) };
            product(c.block(rows.clone(), cols.clone()), rows, cols, beta)?;
        }
    }
    Ok(())
}
