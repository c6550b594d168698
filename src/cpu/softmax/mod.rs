//! Softmax and log-softmax, a few rows at a time, so that the later passes find them in the cache.

mod gradient;
mod long;
mod streamed;

pub use gradient::{log_softmax_grad, softmax_grad};

use super::far::LEAD_BYTES;
use super::fold;
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::map::SHORT;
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

#[inline(always)]
pub fn softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    forward::<T, false>(y, x);
    Ok(())
}

#[inline(always)]
pub fn log_softmax<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    forward::<T, true>(y, x);
    Ok(())
}

/// A NaN, +inf or a row of -inf makes some `x - max` NaN, and so the sum.
#[inline(always)]
fn forward<T: Real, const LOG: bool>(y: Grid<T>, x: Grid<T>) {
    if x.rows() != 1 || x.cols() > SHORT {
        return planned::<T, LOG>(y, x);
    }
    let (y, x) = (y.row(0), x.row(0));
    with_simd!(move |simd| {
        let (y, max) = (y.first(x.len()), loose_max(simd, x));
        let sum = sum_of_powers::<T, _, LOG>(y, x, Vector::splat(simd, max), None);
        normalise::<T, _, LOG>(simd, y, x, max, sum);
    });
}

fn planned<T: Real, const LOG: bool>(y: Grid<T>, x: Grid<T>) {
    if narrow::suits(x) {
        return for_groups!(x: T, WORK, |simd, rows, columns| {
            in_lanes::<T, _, LOG>(columns.read(x.row_range(rows.clone())));
            columns.write(y.row_range(rows))
        });
    }
    if x.bytes() == 0 {
        return;
    }
    let row_bytes = x.cols() * size_of::<T>();
    if row_bytes >= long::ROW_BYTES {
        return fold::for_long_rows(x.rows(), |row| {
            long::forward::<T, LOG>(y.row(row), x.row(row))
        });
    }
    if streamed::suits::<T, LOG>(y, x) {
        return streamed::forward::<T, LOG>(y, x);
    }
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
    let leads = Some([lead(y), lead(x)]);
    for row in rows.clone() {
        maxima[row] = loose_max(simd, x.row(row));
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
        normalise::<T, S, LOG>(simd, y.row(row), x.row(row), maxima[row], sums[row]);
    }
}

/// The last pass, after [`sum_of_powers`].
#[inline(always)]
fn normalise<T: Real, S: Simd, const LOG: bool>(simd: S, y: Row<T>, x: Row<T>, max: T, sum: T) {
    let (max, sum) = (Vector::splat(simd, max), Vector::splat(simd, sum));
    let by = if LOG { math::log(sum) } else { 1.0 / sum };
    // Subtracting one at a time keeps the logarithm from vanishing beside a large maximum.
    y.write_with(
        simd,
        #[inline(always)]
        |at| if LOG { (x.load(at) - max) - by } else { y.load(at) * by },
    );
}

/// How many bytes ahead of a cell of these rows to prefetch: to the same cell of the next as many.
#[inline(always)]
fn lead<T: Real>(rows: Grid<T>) -> usize {
    match rows.bytes() {
        ..=FETCHED_BYTES => rows.rows().wrapping_mul(rows.stride()).wrapping_mul(size_of::<T>()),
        _ => LEAD_BYTES,
    }
}

/// The greatest cell. A NaN may or may not count.
#[inline(always)]
fn loose_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> T {
    fold::lanewise(
        simd,
        x,
        f64::NEG_INFINITY,
        #[inline(always)]
        |a, b| a.loose_max(b),
    )
    .max_lane()
}

/// Σ e^(x - max). Softmax keeps the terms in `y`.
#[inline(always)]
fn sum_of_powers<T: Real, S: Simd, const LOG: bool>(
    y: Row<T>,
    x: Row<T>,
    max: Vector<T, S>,
    leads: Option<[usize; 2]>,
) -> T {
    fold::sum_in::<2, 1, _, _, _>(
        max.simd(),
        [y, x],
        #[inline(always)]
        |[y, x], at| {
            if let Some([y_lead, x_lead]) = leads {
                y.prefetch_at(at.index, y_lead);
                x.prefetch_at(at.index, x_lead);
            }
            let power = math::exp_nonpositive(x.load(at) - max);
            if !LOG {
                y.store(at, power);
            }
            power
        },
    )
}
