//! Softmax and log-softmax, a row at a time, so that the later passes find the row in the cache.

use super::fold::{self, for_rows};
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::real::Real;
use super::vector::{At, Simd, Vector, for_vectors, lanes};
use super::{math, pool};
use crate::error::Result;

/// A NaN, +inf or a row of -inf makes some `x - max` NaN, and so the sum.
#[inline(always)]
fn row_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> T {
    let maxima = fold::lanewise(
        simd,
        x,
        f64::NEG_INFINITY,
        #[inline(always)]
        |a, b| a.loose_max(b),
    );
    maxima.max_lane()
}

/// Σ e^(x - max), keeping the terms in `powers` if it is given.
#[inline(always)]
fn sum_of_powers<T: Real, S: Simd>(simd: S, powers: Option<Row<T>>, x: Row<T>, max: T) -> T {
    #[inline(always)]
    fn sum<T: Real, S: Simd>(simd: S, powers: Option<Row<T>>, x: Row<T>, max: T) -> T {
        fold::sum(
            simd,
            x.len(),
            #[inline(always)]
            |at| {
                let power = math::exp_nonpositive(x.load(at) - Vector::splat(simd, max));
                if let Some(powers) = powers {
                    powers.store(at, power);
                }
                power
            },
        )
    }
    let is_long = lanes::<T, _>(simd.interleaved()) > lanes::<T, _>(simd)
        && x.len() >= 16 * lanes::<T, _>(simd);
    if is_long { sum(simd.interleaved(), powers, x, max) } else { sum(simd, powers, x, max) }
}

/// Rows of up to this many cells would spend their time waiting for their own reductions.
const NARROW: usize = 16;

/// So each pass runs over this many of them before the next begins.
const GROUP: usize = 32;

fn narrow_rows<T: Real>(y: Grid<T>, x: Grid<T>, logarithms: bool) {
    #[inline(always)]
    fn group<T: Real, S: Simd>(
        simd: S,
        y: Grid<T>,
        x: Grid<T>,
        scratch: Grid<T>,
        logarithms: bool,
    ) {
        let (len, rows, width) = (y.cols(), y.rows(), lanes::<T, S>(simd));
        let (shifted, powers, sums) = (scratch.row(0), scratch.row(1), scratch.row(2));
        let pitch = len.next_multiple_of(width);
        let place = |row: usize, at: At<T, S>| At::full(simd, row * pitch + at.index);
        for row in 0..rows {
            let x = x.row(row).first(len);
            let mut max = Vector::splat(simd, T::of(f64::NEG_INFINITY));
            for_vectors!(at: T, simd, 0..len => max = max.loose_max(at.padded(x.load(at), f64::NEG_INFINITY)));
            let max = Vector::splat(simd, max.max_lane());
            for_vectors!(at: T, simd, 0..len => shifted.store(place(row, at), at.padded(x.load(at) - max, f64::NEG_INFINITY)));
        }
        for_vectors!(at: T, simd.interleaved(), 0..rows * pitch => powers.store(at, math::exp_nonpositive(shifted.load(at))));
        for row in 0..rows {
            let mut sum = Vector::zero(simd);
            for_vectors!(at: T, simd, 0..len => sum = sum + powers.load(place(row, at)));
            sums.set(row, sum.sum_lanes());
        }
        for_vectors!(at: T, simd, 0..rows => sums.store(at, if logarithms { math::log(sums.load(at)) } else { 1.0 / sums.load(at) }));
        for row in 0..rows {
            let (y, by) = (y.row(row), Vector::splat(simd, sums.get(row)));
            for_vectors!(at: T, simd, 0..len => y.store(at, match logarithms {
                true => shifted.load(place(row, at)) - by,
                false => powers.load(place(row, at)) * by,
            }));
        }
    }

    let (rows, cols) = (y.rows(), 0..y.cols());
    pool::for_ranges(rows.div_ceil(GROUP), 10 * GROUP * NARROW * size_of::<T>(), |groups| {
        let mut cells = [T::ZERO; 3 * GROUP * NARROW];
        let scratch = Grid::over(&mut cells, 3, GROUP * NARROW);
        with_simd!(|simd| for rows in groups.map(|index| pool::piece(index, GROUP, rows)) {
            group(
                simd,
                y.block(rows.clone(), cols.clone()),
                x.block(rows, cols.clone()),
                scratch,
                logarithms,
            );
        });
    });
}

pub fn softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len @ 1.. = y.cols() else { return Ok(()) };
    if len <= NARROW && y.rows() >= GROUP {
        narrow_rows(y, x, false);
        return Ok(());
    }
    for_rows!(y: T, 10, |simd, row| {
        let (y, x) = (y.row(row).first(len), x.row(row).first(len));
        let scale = Vector::splat(simd, T::ONE / sum_of_powers(simd, Some(y), x, row_max(simd, x)));
        for_vectors!(at: T, simd, 0..len => y.store(at, y.load(at) * scale));
    });
    Ok(())
}

pub fn log_softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len @ 1.. = y.cols() else { return Ok(()) };
    if len <= NARROW && y.rows() >= GROUP {
        narrow_rows(y, x, true);
        return Ok(());
    }
    for_rows!(y: T, 10, |simd, row| {
        let (y, x) = (y.row(row).first(len), x.row(row).first(len));
        let max = row_max(simd, x);
        let log_sum = math::log(Vector::splat(simd, sum_of_powers(simd, None, x, max)));
        // Subtracting one at a time keeps the logarithm from vanishing beside a large maximum.
        for_vectors!(at: T, simd, 0..len => y.store(at, (x.load(at) - Vector::splat(simd, max)) - log_sum));
    });
    Ok(())
}

pub fn softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len @ 1.. = dx.cols() else { return Ok(()) };
    for_rows!(dx: T, 4, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let dot = Vector::splat(simd, fold::sum(simd, len, #[inline(always)] |at| y.load(at) * dy.load(at)));
        for_vectors!(at: T, simd, 0..len => dx.store(at, y.load(at) * (dy.load(at) - dot)));
    });
    Ok(())
}

pub fn log_softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len @ 1.. = dx.cols() else { return Ok(()) };
    for_rows!(dx: T, 10, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let minus_sum = -Vector::splat(simd, fold::sum(simd, len, #[inline(always)] |at| dy.load(at)));
        for_vectors!(at: T, simd, 0..len => {
            dx.store(at, math::exp(y.load(at)).mul_add(minus_sum, dy.load(at)))
        });
    });
    Ok(())
}
