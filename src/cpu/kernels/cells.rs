//! Single cells that coordinates name. Without `rows`, the k-th cell is in row k.

use crate::base::error::Result;
use crate::base::settings::Transpose;
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, Indices, IndicesMut};
use crate::cpu::simd::{Compensated, Real};

/// Each coordinate's number, row and column. A negative column names no cell.
#[inline(always)]
fn named(rows: Option<Indices>, cols: Indices) -> impl Iterator<Item = (usize, usize, usize)> {
    (0..cols.len())
        .filter(move |&at| cols.get(at) >= 0)
        .map(move |at| (at, rows.map_or(at, |rows| rows.checked(at)), cols.checked(at)))
}

/// [`named`] as a loop for each width, for work so light that looking at the width would show.
#[inline(always)]
fn for_named(rows: Option<Indices>, cols: Indices, visit: impl Fn(usize, usize, usize)) {
    cols.by_width(
        #[inline(always)]
        |cols| {
            for at in 0..cols.len() {
                if let Ok(col) = usize::try_from(cols.get(at)) {
                    visit(at, rows.map_or(at, |rows| rows.checked(at)), col);
                }
            }
        },
    );
}

pub fn look_up<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    transpose: Transpose,
    rows: Option<Indices>,
    cols: Indices,
) -> Result<()> {
    for_named(rows, cols, move |at, row, col| {
        let (row, col) = transpose.apply(row, col);
        y.set(at, 0, x.get(row, col));
    });
    Ok(())
}

pub fn add<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    values: Grid<T>,
    [rows, cols]: [Indices; 2],
) -> Result<()> {
    let mut memory = ScatterMemory::new();
    let mut sums = memory.for_cells(y, values.rows())?;
    named(Some(rows), cols)
        .for_each(|(at, row, col)| sums.add(row, col, T::of(alpha) * values.get(at, 0)));
    sums.finish();
    Ok(())
}

pub fn add_in_each_row<T: Real>(y: GridMut<T>, value: f64, cols: Indices) -> Result<()> {
    for_named(None, cols, move |_, row, col| y.set(row, col, y.get(row, col) + T::of(value)));
    Ok(())
}

pub fn cross_entropy_step(
    y: FloatsMut,
    log_probs: FloatsMut,
    labels: Indices,
    floor: f64,
) -> Result<()> {
    for (at, row, col) in named(None, labels) {
        let probability = y.get(row, col);
        log_probs.set(at, 0, if probability < floor { floor } else { probability }.ln());
        y.set(row, col, probability - 1.0);
    }
    Ok(())
}

pub fn log_likelihood<T: Real>(
    totals: FloatsMut,
    dx: GridMut<T>,
    x: Floats,
    weights: Floats,
    [rows, cols]: [Indices; 2],
) -> Result<()> {
    let mut memory = ScatterMemory::new();
    let mut sums = memory.for_cells(dx, weights.rows())?;
    let terms = || named(Some(rows), cols).map(|(at, row, col)| (weights.get(at, 0), row, col));
    totals.set(
        0,
        0,
        Compensated::of(terms().map(|(weight, row, col)| weight * x.get(row, col).ln())),
    );
    totals.set(0, 1, Compensated::of(terms().map(|(weight, ..)| weight)));
    terms().for_each(|(weight, row, col)| sums.add(row, col, T::of(weight / x.get(row, col))));
    sums.finish();
    Ok(())
}

/// `index` holds each row's first maximum, or -1.
pub fn keep_maxima_above(
    index: IndicesMut,
    maxima: Option<FloatsMut>,
    x: Floats,
    floor: f64,
) -> Result<()> {
    for row in 0..x.rows() {
        let max = usize::try_from(index.get(row)).map_or(floor, |col| x.get(row, col).max(floor));
        if max == floor {
            index.set(row, -1);
        }
        maxima.inspect(|maxima| maxima.set(row, 0, max));
    }
    Ok(())
}
