//! Triangular and symmetric matrices, whole or packed. A packed one is a row, and a vector a column.

use std::ops::Range;

use super::gemm;
use crate::base::error::Result;
use crate::base::settings::triangle::Triangle::{self, Lower, Upper};
use crate::base::settings::triangle::Triangular;
use crate::base::settings::{Transpose, Update};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut};
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::{Compensated, Real};

pub fn unpack(y: FloatsMut, packed: Floats, half: Option<Triangle>) -> Result<()> {
    let size = y.rows();
    y.fill(|row, col| match half.is_none_or(|half| half.columns(row, size).contains(&col)) {
        true => packed.get(0, Lower.packed_index(row, col, size)),
        false => 0.0,
    });
    Ok(())
}

pub fn pack(packed: FloatsMut, x: Floats, half: Option<Triangle>) -> Result<()> {
    for (at, (row, col)) in cells(Lower, x.rows()).enumerate() {
        let value = match half {
            Some(Lower) => x.get(row, col),
            Some(Upper) => x.get(col, row),
            None => 0.5 * x.get(row, col) + 0.5 * x.get(col, row),
        };
        packed.set(0, at, value);
    }
    Ok(())
}

/// In the order in which they are packed.
fn cells(half: Triangle, size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(move |row| half.columns(row, size).map(move |col| (row, col)))
}

pub fn mirror(y: FloatsMut, from: Triangle) -> Result<()> {
    cells(from, y.rows()).for_each(|(row, col)| y.set(col, row, y.get(row, col)));
    Ok(())
}

pub fn clear_above_diagonal(y: FloatsMut) -> Result<()> {
    (0..y.rows()).for_each(|row| (row + 1..y.cols()).for_each(|col| y.set(row, col, 0.0)));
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

pub fn add_packed_product(
    y: FloatsMut,
    alpha: f64,
    packed: Floats,
    half: Triangle,
    x: Floats,
    beta: f64,
) -> Result<()> {
    let size = y.rows();
    for row in 0..size {
        let terms = (0..size).map(|k| packed.get(0, half.packed_index(row, k, size)) * x.get(k, 0));
        y.blend(row, 0, if alpha == 0.0 { 0.0 } else { alpha * Compensated::of(terms) }, beta);
    }
    Ok(())
}

pub fn add_packed_outer(packed: FloatsMut, half: Triangle, alpha: f64, x: Floats) -> Result<()> {
    for (at, (row, col)) in cells(half, x.rows()).enumerate() {
        packed.blend(0, at, alpha * x.get(row, 0) * x.get(col, 0), 1.0);
    }
    Ok(())
}

/// Each row of a factor with its columns off the diagonal, from the shortest row to the longest.
fn rows_outwards(
    factor: Triangular,
    size: usize,
) -> impl DoubleEndedIterator<Item = (usize, Range<usize>)> {
    (0..size).map(move |step| match factor.stored.under(factor.transpose) {
        Lower => (step, 0..step),
        Upper => (size - 1 - step, size - step..size),
    })
}

pub fn multiply_by_packed(x: FloatsMut, packed: Floats, factor: Triangular) -> Result<()> {
    let cell = |row, col| packed.get(0, factor.stored.packed_index(row, col, x.rows()));
    for (row, others) in rows_outwards(factor, x.rows()).rev() {
        let own = if factor.is_unit { 1.0 } else { cell(row, row) } * x.get(row, 0);
        x.set(row, 0, Compensated::of(others.map(|k| cell(row, k) * x.get(k, 0)).chain([own])));
    }
    Ok(())
}

pub fn solve(
    x: FloatsMut,
    trans_x: Transpose,
    alpha: f64,
    a: Floats,
    factor: Triangular,
) -> Result<()> {
    if alpha == 0.0 {
        x.fill(|_, _| 0.0);
        return Ok(());
    }
    for col in 0..trans_x.apply(x.rows(), x.cols()).1 {
        for (row, others) in rows_outwards(factor, a.rows()) {
            let known =
                others.map(|k| -a.get_in(factor.transpose, row, k) * x.get_in(trans_x, k, col));
            let rest = Compensated::of(known.chain([alpha * x.get_in(trans_x, row, col)]));
            x.set_in(trans_x, row, col, if factor.is_unit { rest } else { rest / a.get(row, row) });
        }
    }
    Ok(())
}

/// A square on the diagonal goes through scratch memory, as its other half must stay as it is.
pub fn add_square<T: Real>(
    c: GridMut<T>,
    half: Triangle,
    alpha: f64,
    a: Grid<T>,
    transpose: Transpose,
    beta: f64,
) -> Result<()> {
    const BAND: usize = 96;
    let (size, mut scratch) = (c.rows(), Scratch::<T, 2048>::new());
    let spare = scratch.zeroed(size.min(BAND).pow(2))?;
    let has_terms = alpha != 0.0 && a.bytes() > 0;
    let product = |c: GridMut<T>, rows: Range<usize>, cols: Range<usize>, beta| match transpose {
        Transpose::No => gemm::embedded(
            c,
            alpha,
            a.row_range(rows),
            transpose,
            a.row_range(cols),
            Transpose::Yes,
            beta,
        ),
        Transpose::Yes => gemm::embedded(
            c,
            alpha,
            a.col_range(rows),
            transpose,
            a.col_range(cols),
            Transpose::No,
            beta,
        ),
    };
    let blend = |row, col, value: T| {
        c.set(row, col, if beta == 0.0 { value } else { value + T::of(beta) * c.get(row, col) })
    };
    if !has_terms {
        cells(half, size).for_each(|(row, col)| blend(row, col, T::ZERO));
        return Ok(());
    }
    for band in pieces(size, BAND) {
        let beside = if half == Lower { 0..band.start } else { band.end..size };
        if !beside.is_empty() {
            product(c.block(band.clone(), beside.clone()), band.clone(), beside, beta)?;
        }
        let square = GridMut::over(spare, band.len(), band.len());
        product(square, band.clone(), band.clone(), 0.0)?;
        for (row, col) in cells(half, band.len()) {
            blend(band.start + row, band.start + col, square.get(row, col));
        }
    }
    Ok(())
}
