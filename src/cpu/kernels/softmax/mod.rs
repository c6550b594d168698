//! Softmax and log-softmax, a few rows at a time, so that the later passes find them in the cache.

mod cross_entropy;
mod gradient;
mod long;

pub use cross_entropy::cross_entropy;
pub use gradient::{log_softmax_grad, softmax_grad};

use crate::base::error::Result;
use crate::cpu::engines::across_rows::{self, Columns};
use crate::cpu::engines::map::SHORT_ROW;
use crate::cpu::engines::streaming::PREFETCH_BYTES;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Access, Grid, GridMut, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, Vector, math};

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
pub fn softmax<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    forward::<T, false>(y, x);
    Ok(())
}

#[inline(always)]
pub fn log_softmax<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    forward::<T, true>(y, x);
    Ok(())
}

/// A NaN, +inf or a row of -inf makes some `x - max` NaN, and so the sum.
#[inline(always)]
fn forward<T: Real, const LOG: bool>(y: GridMut<T>, x: Grid<T>) {
    if x.rows() != 1 || x.cols() > SHORT_ROW {
        return planned::<T, LOG>(y, x);
    }
    let (y, x) = (y.row(0), x.row(0));
    with_simd!(move |simd| {
        let (y, max) = (y.first(x.len()), loose_max(simd, x));
        let sum = sum_of_powers::<T, _, LOG>(y, x, Vector::splat(simd, max), None);
        normalise::<T, _, LOG>(simd, y, x, max, sum);
    });
}

fn planned<T: Real, const LOG: bool>(y: GridMut<T>, x: Grid<T>) {
    if across_rows::suits(x) {
        return across_rows::for_bands((y, x), x, WORK, |(y, x)| {
            with_simd!(|simd| {
                let mut columns = Columns::new(simd);
                for rows in across_rows::groups(simd, x) {
                    in_lanes::<T, _, LOG>(columns.read(x.row_range(rows.clone())));
                    columns.write(y.row_range(rows));
                }
            })
        });
    }
    if x.bytes() == 0 {
        return;
    }
    let row_bytes = x.cols() * size_of::<T>();
    if row_bytes >= long::ROW_BYTES {
        let work = fold::row_work::<T>(x.cols(), WORK);
        return fold::for_long_rows((y, x), x.rows(), work, |(y, x)| {
            long::forward::<T, LOG>(y.row(0), x.row(0))
        });
    }
    let height = (GROUP_BYTES >> row_bytes.ilog2()).clamp(1, GROUP_ROWS);
    let work = height * (row_bytes + 64) * WORK;
    parallel::for_row_groups((y, x), x.rows(), height, work, |_, (y, x)| {
        with_simd!(|simd| for first in (0..x.rows()).step_by(height) {
            let rows = first..x.rows().min(first + height);
            in_passes::<T, _, LOG>(simd, y.row_range(rows.clone()), x.row_range(rows));
        });
    });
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
fn in_passes<T: Real, S: Simd, const LOG: bool>(simd: S, y: GridMut<T>, x: Grid<T>) {
    let (len, [mut maxima, mut sums]) = (x.cols(), [[T::ZERO; GROUP_ROWS]; 2]);
    let (y, rows) = (y.block(0..x.rows(), 0..len), 0..x.rows().min(GROUP_ROWS));
    let distances = Some([prefetch_distance(y), prefetch_distance(x)]);
    for row in rows.clone() {
        maxima[row] = loose_max(simd, x.row(row));
    }
    for row in rows.clone() {
        sums[row] = sum_of_powers::<T, S, LOG>(
            y.row(row),
            x.row(row),
            Vector::splat(simd, maxima[row]),
            distances,
        );
    }
    for row in rows {
        normalise::<T, S, LOG>(simd, y.row(row), x.row(row), maxima[row], sums[row]);
    }
}

/// The last pass, after [`sum_of_powers`].
#[inline(always)]
fn normalise<T: Real, S: Simd, const LOG: bool>(simd: S, y: RowMut<T>, x: Row<T>, max: T, sum: T) {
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
fn prefetch_distance<T: Real>(rows: Grid<T, impl Access>) -> usize {
    match rows.bytes() {
        ..=FETCHED_BYTES => rows.rows().wrapping_mul(rows.stride()).wrapping_mul(size_of::<T>()),
        _ => PREFETCH_BYTES,
    }
}

/// The greatest cell. A NaN may or may not count.
#[inline(always)]
fn loose_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> T {
    fold::lanewise(
        simd,
        x,
        f64::NEG_INFINITY,
        std::convert::identity,
        #[inline(always)]
        |a, b| a.loose_max(b),
    )
    .max_lane()
}

/// Σ e^(x - max). Softmax keeps the terms in `y`.
#[inline(always)]
fn sum_of_powers<T: Real, S: Simd, const LOG: bool>(
    y: RowMut<T>,
    x: Row<T>,
    max: Vector<T, S>,
    distances: Option<[usize; 2]>,
) -> T {
    fold::sum_in::<2, 1, _, _, _>(
        max.simd(),
        (y, x),
        x.len(),
        #[inline(always)]
        |(y, x), at| {
            if let Some([y_ahead, x_ahead]) = distances {
                y.prefetch_at(at.index, y_ahead);
                x.prefetch_at(at.index, x_ahead);
            }
            let power = math::exp_nonpositive(x.load(at) - max);
            if !LOG {
                y.store(at, power);
            }
            power
        },
    )
}
