//! Triangular and symmetric matrices, whole or packed. A packed one is a row, and a vector a column.

use std::ops::Range;

use super::reduce::{Product, blend};
use super::transpose::transpose_block;
use crate::base::error::Result;
use crate::base::settings::triangle::Triangle::{self, Lower, Upper};
use crate::base::settings::triangle::Triangular;
use crate::base::settings::{Transpose, Update};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::engines::rows::Term;
use crate::cpu::grid::{Access, Floats, FloatsMut, Grid, GridMut, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::{Compensated, MAX_LANES, Real, Simd, Vector, for_vectors};

/// Each row of a packed half, with its number and its columns.
fn packed_rows<T: Real, A: Access>(
    packed: Grid<'_, T, A>,
    half: Triangle,
    size: usize,
) -> impl Iterator<Item = (usize, Range<usize>, Row<'_, T, A>)> {
    (0..size).scan(0, move |start, row| {
        let cols = half.columns(row, size);
        let cells = packed.row(0).slice(*start..*start + cols.len());
        *start += cols.len();
        Some((row, cols, cells))
    })
}

pub fn unpack<T: Real>(y: GridMut<T>, packed: Floats, half: Option<Triangle>) -> Result<()> {
    fn lower<T: Real, X: Real>(y: GridMut<T>, packed: Grid<X>) {
        for (row, cols, cells) in packed_rows(packed, Lower, y.rows()) {
            let y = y.row(row).slice(cols);
            (0..y.len()).for_each(|col| y.set(col, T::of(cells.get(col).to_f64())));
        }
    }
    match packed {
        Floats::F32(packed) => lower(y, packed),
        Floats::F64(packed) => lower(y, packed),
    }
    if half == Some(Lower) {
        return clear_above_diagonal(y);
    }
    mirror(y, Lower)?;
    if half == Some(Upper) {
        (0..y.rows()).for_each(|row| y.row(row).first(row).clear());
    }
    Ok(())
}

pub fn pack<T: Real>(packed: GridMut<T>, x: Grid<T>, half: Option<Triangle>) -> Result<()> {
    let mean = |a: T, b: T| T::of(0.5) * a + T::of(0.5) * b;
    for (row, cols, cells) in packed_rows(packed, Lower, x.rows()) {
        let (across, down) = (x.row(row).slice(cols.clone()), x.block(cols.clone(), row..row + 1));
        match half {
            Some(Lower) => cells.copy_from(across),
            Some(Upper) => cols.for_each(|col| cells.set(col, down.get(col, 0))),
            None => cols.for_each(|col| cells.set(col, mean(across.get(col), down.get(col, 0)))),
        }
    }
    Ok(())
}

/// In the order in which they are packed.
pub fn cells(half: Triangle, size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |row| half.columns(row, size).map(move |col| (row, col)))
}

pub fn mirror<T: Real>(y: GridMut<T>, from: Triangle) -> Result<()> {
    for band in pieces(y.rows(), MAX_LANES) {
        let (left, above) =
            (y.block(band.clone(), 0..band.start), y.block(0..band.start, band.clone()));
        let (target, source) = if from == Lower { (above, left) } else { (left, above) };
        transpose_block(target, source.read_only());
        let square = y.block(band.clone(), band.clone());
        for row in 0..band.len() {
            from.columns(row, band.len())
                .for_each(|col| square.set(col, row, square.get(row, col)));
        }
    }
    Ok(())
}

pub fn clear_above_diagonal<T: Real>(y: GridMut<T>) -> Result<()> {
    (0..y.rows().min(y.cols())).for_each(|row| y.row(row).slice(row + 1..y.cols()).clear());
    Ok(())
}

pub fn update_packed_diagonal(
    packed: FloatsMut,
    size: usize,
    update: Update,
    value: f64,
) -> Result<()> {
    for at in (0..size).map(|row| Lower.packed_index(row, row, size)) {
        packed.set(0, at, update.apply(packed.get(0, at), value));
    }
    Ok(())
}

pub fn packed_diagonal(y: FloatsMut, packed: Floats) -> Result<()> {
    y.fill(|row, _| packed.get(0, Lower.packed_index(row, row, y.rows())));
    Ok(())
}

pub fn add_triangular_square(y: FloatsMut, alpha: f64, x: Floats, beta: f64) -> Result<()> {
    for (row, col) in cells(Lower, y.rows()) {
        let sum = alpha * Compensated::of((row..y.rows()).map(|k| x.get(k, row) * x.get(k, col)));
        y.blend(row, col, sum, beta);
        if col != row {
            y.blend(col, row, sum, beta);
        }
    }
    Ok(())
}

/// `y += factor · x`
#[inline(always)]
pub fn add_multiple<T: Real, S: Simd>(simd: S, y: RowMut<T>, factor: T, x: Row<T>) {
    let (factor, x) = (Vector::splat(simd, factor), x.first(y.len()));
    for_vectors!(at: T, simd, 0..y.len() => y.store(at, x.load(at).mul_add(factor, y.load(at))));
}

/// Two rows: a copy of the column `x`, and zeros.
fn beside_zeros<'a, T: Real>(
    scratch: &'a mut Scratch<T, 4096>,
    x: Grid<T>,
) -> Result<(Row<'a, T>, RowMut<'a, T>)> {
    let rows = GridMut::over(scratch.zeroed(2 * x.rows())?, 2, x.rows());
    (0..x.rows()).for_each(|at| rows.set(0, at, x.get(at, 0)));
    Ok((rows.row(0).read_only(), rows.row(1)))
}

/// Adds to `y` the product with `x` of a packed half as it is `stored`, and of its `mirrored` image. The
/// diagonal counts once.
fn add_halves<T: Real>(
    y: RowMut<T>,
    packed: Grid<T>,
    half: Triangle,
    x: Row<T>,
    [stored, mirrored, is_unit]: [bool; 3],
) {
    with_simd!(move |simd| for (row, cols, cells) in packed_rows(packed, half, y.len()) {
        let others = if half == Lower { 0..row } else { row + 1..y.len() };
        let diagonal = if is_unit { T::ONE } else { cells.get(row - cols.start) };
        let cells = cells.slice(others.start - cols.start..others.end - cols.start);
        let dot = if stored {
            T::of(Product.sum(simd, [cells, x.slice(others.clone())]))
        } else {
            T::ZERO
        };
        if mirrored {
            add_multiple(simd, y.slice(others), x.get(row), cells);
        }
        y.set(row, y.get(row) + dot + diagonal * x.get(row));
    });
}

pub fn add_packed_product<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    packed: Grid<T>,
    half: Triangle,
    x: Grid<T>,
    beta: f64,
) -> Result<()> {
    let mut scratch = Scratch::new();
    let (x, sums) = beside_zeros(&mut scratch, x)?;
    if alpha != 0.0 {
        add_halves(sums, packed, half, x, [true, true, false]);
    }
    (0..y.rows()).for_each(|row| blend(y, row, alpha * sums.get(row).to_f64(), beta));
    Ok(())
}

pub fn multiply_by_packed<T: Real>(
    x: GridMut<T>,
    packed: Grid<T>,
    factor: Triangular,
) -> Result<()> {
    let (mut scratch, is_stored) = (Scratch::new(), factor.transpose == Transpose::No);
    let (before, sums) = beside_zeros(&mut scratch, x.read_only())?;
    add_halves(sums, packed, factor.stored, before, [is_stored, !is_stored, factor.is_unit]);
    (0..x.rows()).for_each(|row| x.set(row, 0, sums.get(row)));
    Ok(())
}

pub fn add_packed_outer<T: Real>(
    packed: GridMut<T>,
    half: Triangle,
    alpha: f64,
    x: Grid<T>,
) -> Result<()> {
    let mut scratch = Scratch::new();
    let (x, _) = beside_zeros(&mut scratch, x)?;
    with_simd!(move |simd| for (row, cols, cells) in packed_rows(packed, half, x.len()) {
        add_multiple(simd, cells, T::of(alpha) * x.get(row), x.slice(cols));
    });
    Ok(())
}
