//! The first maximum of a row, skipping NaN.

use std::mem::MaybeUninit;

use super::fold::{self, reduce_rows};
use super::grid::{Grid, Indices, Row};
use super::real::Real;
use super::scratch;
use super::vector::{Simd, Vector, for_vectors};
use crate::element::{DType, Element};
use crate::error::Result;
use crate::operand::Operand;

/// The search finds the best block first, so that only one block of a long row is read twice.
const BLOCK: usize = 1024;

/// A row this short is searched to its end, because the branch that stops early is mispredicted.
const NARROW: usize = 32;

#[inline(always)]
fn first_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> Option<usize> {
    if x.len() <= NARROW {
        let mut maxima = Vector::splat(simd, T::of(f64::NEG_INFINITY));
        for_vectors!(at: T, simd, 0..x.len() => maxima = maxima.raise_to(at.padded(x.load(at), f64::NAN)));
        let (max, mut found) = (Vector::splat(simd, maxima.max_lane()), 0);
        for_vectors!(at: T, simd, 0..x.len() => found |= at.padded(x.load(at), f64::NAN).eq(max).bits() << at.index);
        return (found != 0).then_some(found.trailing_zeros() as usize);
    }
    let (mut max, mut from) = (T::of(f64::NEG_INFINITY), 0);
    let mut start = 0;
    while start < x.len() {
        let block_max = fold::max(simd, x.slice(start..x.len().min(start + BLOCK)));
        if block_max > max {
            (max, from) = (block_max, start);
        }
        start += BLOCK;
    }
    let max = Vector::splat(simd, max);
    for_vectors!(at: T, simd, from..x.len() => {
        if let Some(lane) = at.padded(x.load(at), f64::NAN).eq(max).first() {
            return Some(at.index + lane);
        }
    });
    None
}

/// Of two columns in order, the one with the first maximum.
#[inline(always)]
fn better<T: Real>(x: Row<T>, earlier: Option<usize>, later: Option<usize>) -> Option<usize> {
    match (earlier, later) {
        (Some(a), Some(b)) if x.get(b) > x.get(a) => later,
        _ => earlier.or(later),
    }
}

/// Copies a block at a time with NaN in the cells that do not count, whatever the mask's width.
#[inline(always)]
fn first_masked_max<T: Real, M: Element, S: Simd>(
    simd: S,
    x: Row<T>,
    mask: Row<M>,
) -> Option<usize> {
    let mut cells = MaybeUninit::<[T; BLOCK]>::uninit();
    let cells = scratch::zeroed_prefix(&mut cells, x.len().min(BLOCK));
    let mut best = None;
    for start in (0..x.len()).step_by(BLOCK) {
        let len = BLOCK.min(x.len() - start);
        let (block, mask) = (x.slice(start..start + len), mask.slice(start..start + len));
        let kept = Row::over(cells).first(len);
        for col in 0..len {
            let value = block.get(col);
            kept.set(col, if mask.get(col) == M::default() { T::of(f64::NAN) } else { value });
        }
        best = better(x, best, first_max(simd, kept).map(|col| start + col));
    }
    best
}

/// A column as the `f64` that `reduce_rows!` carries: `found` counted from `start`, or -1.
#[inline(always)]
fn carried(start: usize, found: Option<usize>) -> f64 {
    found.map_or(-1, |col| (start + col) as i64) as f64
}

fn join<T: Real>(x: Row<T>, earlier: f64, later: f64) -> f64 {
    let [earlier, later] = [earlier, later].map(|col| (col >= 0.0).then_some(col as usize));
    carried(0, better(x, earlier, later))
}

#[inline(always)]
pub fn argmax<T: Real>(index: Indices, x: Grid<T>, mask: Option<Operand>) -> Result<()> {
    match mask.map(|mask| (mask, mask.dtype())) {
        None => unmasked(index, x),
        Some((mask, DType::F32)) => masked(index, x, Grid::<f32>::new(mask)),
        Some((mask, DType::F64)) => masked(index, x, Grid::<f64>::new(mask)),
        Some((mask, DType::I32)) => masked(index, x, Grid::<i32>::new(mask)),
        Some((mask, DType::I64)) => masked(index, x, Grid::<i64>::new(mask)),
    }
    Ok(())
}

fn unmasked<T: Real>(index: Indices, x: Grid<T>) {
    reduce_rows!(x: T, 1, |row|
        piece: |simd, cols| carried(cols.start, first_max(simd, x.row(row).slice(cols))),
        join: |a, b| join(x.row(row), a, b),
        finish: |col| index.set(row, col as i64),
    );
}

fn masked<T: Real, M: Element>(index: Indices, x: Grid<T>, mask: Grid<M>) {
    reduce_rows!(x: T, 4, |row|
        piece: |simd, cols| {
            let (x, mask) = (x.row(row).slice(cols.clone()), mask.row(row).slice(cols.clone()));
            carried(cols.start, first_masked_max(simd, x, mask))
        },
        join: |a, b| join(x.row(row), a, b),
        finish: |col| index.set(row, col as i64),
    );
}

#[cfg(feature = "tnet")]
pub fn argmax_match<T: Real>(matches: Indices, a: Grid<T>, b: Grid<T>) -> Result<()> {
    fold::for_rows!(a: T, 4, |simd, row| {
        let (in_a, in_b) = (first_max(simd, a.row(row)), first_max(simd, b.row(row)));
        matches.set(row, (in_a.is_some() && in_a == in_b).into())
    });
    Ok(())
}
