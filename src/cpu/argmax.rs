//! The first maximum of a row, skipping NaN.

use super::fold::{self, for_rows};
use super::grid::{Grid, Indices, Row};
use super::real::Real;
use super::vector::{Simd, Vector, for_vectors};
use crate::error::Result;

/// The search finds the best block first, so that only one block of a long row is read twice.
const BLOCK: usize = 1024;

#[inline(always)]
fn first_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> Option<usize> {
    let (mut max, mut from) = (T::of(f64::NEG_INFINITY), 0);
    let mut start = 0;
    while start < x.len() {
        let block = x.slice(start..x.len().min(start + BLOCK));
        let maxima = fold::lanewise(
            simd,
            block,
            f64::NEG_INFINITY,
            #[inline(always)]
            |a, b| a.raise_to(b),
        );
        let block_max = maxima.max_lane();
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

pub fn argmax<T: Real>(index: Indices, x: Grid<T>) -> Result<()> {
    for_rows!(x: T, 2, |simd, row| {
        index.set(row, first_max(simd, x.row(row)).map_or(-1, |col| col as i64))
    });
    Ok(())
}

#[cfg(feature = "tnet")]
pub fn argmax_match<T: Real>(matches: Indices, a: Grid<T>, b: Grid<T>) -> Result<()> {
    for_rows!(a: T, 4, |simd, row| {
        let (in_a, in_b) = (first_max(simd, a.row(row)), first_max(simd, b.row(row)));
        matches.set(row, (in_a.is_some() && in_a == in_b).into())
    });
    Ok(())
}
