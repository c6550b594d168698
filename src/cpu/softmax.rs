//! Softmax and log-softmax, a few rows at a time, so that the later passes find them in the cache.

use super::far::LEAD_BYTES;
use super::fold::{self, for_rows};
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::narrow::{self, for_groups};
use super::real::Real;
use super::vector::{Simd, Vector};
use super::{math, pool};
use crate::error::Result;

/// The work of one cell, in operands streamed.
const WORK: usize = 10;

/// Each pass ends in a reduction that the next must wait for, so it goes over several rows first:
/// at most this power of two,
const GROUP_ROWS: usize = 8;

/// with about this much input.
const GROUP_BYTES: usize = 4096;

/// The next group is fetched meanwhile, unless it would push this one out of the L2 cache.
const FETCHED_BYTES: usize = 64 << 10;

pub fn softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    forward::<T, false>(y, x);
    Ok(())
}

pub fn log_softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    forward::<T, true>(y, x);
    Ok(())
}

/// A NaN, +inf or a row of -inf makes some `x - max` NaN, and so the sum.
fn forward<T: Real, const LOG: bool>(y: Grid<T>, x: Grid<T>) {
    if narrow::suits(x) {
        return for_groups!(x: T, WORK, |rows, columns| {
            in_lanes::<T, _, LOG>(columns.read(x.row_range(rows.clone())));
            columns.write(y.row_range(rows))
        });
    }
    if x.bytes() == 0 {
        return;
    }
    let row_bytes = x.cols() * size_of::<T>();
    let height = (GROUP_BYTES >> row_bytes.ilog2()).clamp(1, GROUP_ROWS);
    pool::for_ranges(
        (x.rows() + height - 1) >> height.ilog2(),
        height * (row_bytes + 64) * WORK,
        |groups| {
            with_simd!(
                |simd| for rows in groups.map(|group| pool::piece(group, height, x.rows())) {
                    in_passes::<T, _, LOG>(simd, y.row_range(rows.clone()), x.row_range(rows));
                }
            );
        },
    );
}

#[inline(always)]
fn in_lanes<T: Real, S: Simd, const LOG: bool>(columns: &mut [Vector<T, S>]) {
    let (mut max, mut sum) = (columns[0], columns[0].constant(0.0));
    for &x in &*columns {
        max = max.loose_max(x);
    }
    for x in &mut *columns {
        let power = math::exp_nonpositive(*x - max);
        (*x, sum) = (if LOG { *x - max } else { power }, sum + power);
    }
    let by = if LOG { math::log(sum) } else { 1.0 / sum };
    for x in columns {
        *x = if LOG { *x - by } else { *x * by };
    }
}

#[inline(always)]
fn in_passes<T: Real, S: Simd, const LOG: bool>(simd: S, y: Grid<T>, x: Grid<T>) {
    let (len, [mut maxima, mut sums]) = (x.cols(), [[T::ZERO; GROUP_ROWS]; 2]);
    let (y, rows) = (y.block(0..x.rows(), 0..len), 0..x.rows().min(GROUP_ROWS));
    let lead = |grid: Grid<T>| match grid.bytes() {
        ..=FETCHED_BYTES => grid.rows().wrapping_mul(grid.stride()).wrapping_mul(size_of::<T>()),
        _ => LEAD_BYTES,
    };
    let leads = [lead(y), lead(x)];
    for row in rows.clone() {
        maxima[row] = fold::lanewise(
            simd,
            x.row(row),
            f64::NEG_INFINITY,
            #[inline(always)]
            |a, b| a.loose_max(b),
        )
        .max_lane();
    }
    for row in rows.clone() {
        sums[row] = sum_of_powers::<T, S, LOG>(
            y.row(row),
            x.row(row),
            Vector::splat(simd, maxima[row]),
            leads,
        );
    }
    for row in rows {
        let (y, x) = (y.row(row), x.row(row));
        let (max, sum) = (Vector::splat(simd, maxima[row]), Vector::splat(simd, sums[row]));
        let by = if LOG { math::log(sum) } else { 1.0 / sum };
        // Subtracting one at a time keeps the logarithm from vanishing beside a large maximum.
        y.write_with(
            simd,
            #[inline(always)]
            |at| if LOG { (x.load(at) - max) - by } else { y.load(at) * by },
        );
    }
}

/// Σ e^(x - max). Softmax keeps the terms in `y`.
#[inline(always)]
fn sum_of_powers<T: Real, S: Simd, const LOG: bool>(
    y: Row<T>,
    x: Row<T>,
    max: Vector<T, S>,
    leads: [usize; 2],
) -> T {
    fold::sum_in::<2, _, _, _>(
        max.simd(),
        [y, x],
        #[inline(always)]
        |[y, x], at| {
            y.prefetch_at(at.index, leads[0]);
            x.prefetch_at(at.index, leads[1]);
            let power = math::exp_nonpositive(x.load(at) - max);
            if !LOG {
                y.store(at, power);
            }
            power
        },
    )
}

pub fn softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len @ 1.. = dx.cols() else { return Ok(()) };
    if narrow::suits(dx) {
        for_groups!(dx: T, 4, |rows, of_y, of_dy| {
            let (y, dy) = (of_y.read(y.row_range(rows.clone())), of_dy.read(dy.row_range(rows.clone())));
            let mut dot = y[0].constant(0.0);
            for col in 0..len {
                dot = y[col].mul_add(dy[col], dot);
            }
            for col in 0..len {
                dy[col] = y[col] * (dy[col] - dot);
            }
            of_dy.write(dx.row_range(rows))
        });
        return Ok(());
    }
    for_rows!(dx: T, 4, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let dot = Vector::splat(simd, fold::sum(simd, [y, dy], #[inline(always)] |[y, dy], at| y.load(at) * dy.load(at)));
        dx.write_with(simd, #[inline(always)] |at| y.load(at) * (dy.load(at) - dot))
    });
    Ok(())
}

pub fn log_softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    let len @ 1.. = dx.cols() else { return Ok(()) };
    for_rows!(dx: T, WORK, |simd, row| {
        let (dx, y, dy) = (dx.row(row).first(len), y.row(row).first(len), dy.row(row).first(len));
        let minus_sum = -Vector::splat(simd, fold::sum(simd, [dy], #[inline(always)] |[dy], at| dy.load(at)));
        dx.write_with(simd, #[inline(always)] |at| math::exp(y.load(at)).mul_add(minus_sum, dy.load(at)))
    });
    Ok(())
}
