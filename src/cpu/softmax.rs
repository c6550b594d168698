//! Softmax and log-softmax, a row at a time, so that the later passes find the row in the cache.

use super::fold::{self, for_rows};
use super::grid::{Grid, Row};
use super::math;
use super::real::Real;
use super::vector::{Simd, Vector, for_vectors};
use crate::error::Result;

/// The maximum in every lane. A NaN, +inf or a row of -inf makes some `x - max` NaN, and so the sum.
#[inline(always)]
fn row_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> Vector<T, S> {
    let maxima = fold::lanewise(
        simd,
        x,
        f64::NEG_INFINITY,
        #[inline(always)]
        |a, b| a.loose_max(b),
    );
    Vector::splat(simd, maxima.max_lane())
}

pub fn softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len = y.cols();
    for_rows!(y: T, 10, |simd, row| {
        let (y, x) = (y.row(row).first(len), x.row(row).first(len));
        let max = row_max(simd, x);
        let sum = fold::sum(simd, len, #[inline(always)] |at| {
            let power = math::exp_nonpositive(x.load(at) - max);
            y.store(at, power);
            power
        });
        let scale = Vector::splat(simd, T::ONE / sum);
        for_vectors!(at: T, simd, 0..len => y.store(at, y.load(at) * scale));
    });
    Ok(())
}

pub fn log_softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let len = y.cols();
    for_rows!(y: T, 10, |simd, row| {
        let (y, x) = (y.row(row).first(len), x.row(row).first(len));
        let max = row_max(simd, x);
        let sum = fold::sum(simd, len, #[inline(always)] |at| math::exp_nonpositive(x.load(at) - max));
        let log_sum = math::log(Vector::splat(simd, sum));
        // Subtracting one at a time keeps the logarithm from vanishing beside a large maximum.
        for_vectors!(at: T, simd, 0..len => y.store(at, (x.load(at) - max) - log_sum));
    });
    Ok(())
}

pub fn softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len = dx.cols();
    for_rows!(dx: T, 4, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let dot = Vector::splat(simd, fold::sum(simd, len, #[inline(always)] |at| y.load(at) * dy.load(at)));
        for_vectors!(at: T, simd, 0..len => dx.store(at, y.load(at) * (dy.load(at) - dot)));
    });
    Ok(())
}

pub fn log_softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len = dx.cols();
    for_rows!(dx: T, 10, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let minus_sum = -Vector::splat(simd, fold::sum(simd, len, #[inline(always)] |at| dy.load(at)));
        for_vectors!(at: T, simd, 0..len => {
            dx.store(at, math::exp(y.load(at)).mul_add(minus_sum, dy.load(at)))
        });
    });
    Ok(())
}
