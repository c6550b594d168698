//! Softmax and log-softmax, a row at a time, so that the later passes find the row in the cache.

use super::fold::{self, for_rows};
use super::grid::{Grid, Row};
use super::math;
use super::real::Real;
use super::vector::{Simd, Vector, for_vectors, lanes};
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

pub fn softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len @ 1.. = y.cols() else { return Ok(()) };
    for_rows!(y: T, 10, |simd, row| {
        let (y, x) = (y.row(row).first(len), x.row(row).first(len));
        let scale = Vector::splat(simd, T::ONE / sum_of_powers(simd, Some(y), x, row_max(simd, x)));
        for_vectors!(at: T, simd, 0..len => y.store(at, y.load(at) * scale));
    });
    Ok(())
}

pub fn log_softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len @ 1.. = y.cols() else { return Ok(()) };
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
