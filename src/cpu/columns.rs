//! The engine for sums down columns.
//!
//! The matrix is cut into strips of columns and bands of rows by its shape alone, so the order of the
//! additions, and with it the result, is the same for any number of threads.

use std::mem::MaybeUninit;
use std::ops::Range;

use super::fold::Compensated;
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::scratch;
use super::vector::{At, MAX_LANES, Simd, Vector, each, for_vectors};
use crate::error::Result;

/// Columns whose sums and errors stay in the L1 cache together.
const STRIP: usize = 1024;

/// Rows that are added as a tree before they join the compensated sum.
const GROUP: usize = 8;

/// Enough tasks for a large machine; it also bounds the scratch memory.
const MAX_TASKS: usize = 64;

/// The most sums that a statistic keeps for one column.
const MAX_SUMS: usize = 2;

pub fn col_sum<T: Real>(y: Grid<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    reduce(Total { alpha, beta }, y.row(0), x, &mut band_cells(x, 1)?);
    Ok(())
}

/// The corrected two-pass algorithm. `y` holds the means in between.
pub fn col_var<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let (rows, mut cells) = (x.rows() as f64, band_cells(x, 2)?);
    reduce(Total { alpha: rows.recip(), beta: 0.0 }, y.row(0), x, &mut cells);
    reduce(Variance { rows }, y.row(0), x, &mut cells);
    Ok(())
}

/// `M` sums down each column, and what becomes of them. `y` is the output, as it was before.
trait Statistic<const M: usize>: Copy + Sync {
    fn terms<T: Real, S: Simd>(x: Vector<T, S>, y: Row<T>, at: At<T, S>) -> [Vector<T, S>; M];
    fn finish<T: Real, S: Simd>(self, sums: [Vector<T, S>; M], y: Row<T>, at: At<T, S>);
}

#[derive(Clone, Copy)]
struct Total {
    alpha: f64,
    beta: f64,
}

impl Statistic<1> for Total {
    #[inline(always)]
    fn terms<T: Real, S: Simd>(x: Vector<T, S>, _: Row<T>, _: At<T, S>) -> [Vector<T, S>; 1] {
        [x]
    }

    #[inline(always)]
    fn finish<T: Real, S: Simd>(self, [sum]: [Vector<T, S>; 1], y: Row<T>, at: At<T, S>) {
        let Self { alpha, beta } = self;
        y.store(at, if beta == 0.0 { sum * alpha } else { sum.mul_add(alpha, y.load(at) * beta) })
    }
}

#[derive(Clone, Copy)]
struct Variance {
    rows: f64,
}

impl Statistic<2> for Variance {
    #[inline(always)]
    fn terms<T: Real, S: Simd>(x: Vector<T, S>, mean: Row<T>, at: At<T, S>) -> [Vector<T, S>; 2] {
        let deviation = x - mean.load(at);
        [deviation, deviation * deviation]
    }

    #[inline(always)]
    fn finish<T: Real, S: Simd>(self, sums: [Vector<T, S>; 2], y: Row<T>, at: At<T, S>) {
        let (drift, spread) = (sums[0] / self.rows, sums[1] / self.rows);
        y.store(at, (spread - drift * drift).raise_to(0.0));
    }
}

/// How many bands of rows are summed apart. With fewer than 2, the rows are not cut.
fn bands<T: Real>(x: Grid<T>) -> usize {
    let work = x.rows() * x.cols() * size_of::<T>();
    (work / (PARALLEL_WORK / 2)).min(MAX_TASKS) / x.cols().div_ceil(STRIP).max(1)
}

/// Room for `sums` rows from each band.
fn band_cells<T: Real>(x: Grid<T>, sums: usize) -> Result<Vec<T>> {
    match bands(x) {
        0 | 1 => Ok(Vec::new()),
        bands => scratch::filled(sums * bands * x.cols(), T::ZERO),
    }
}

fn reduce<T: Real, K: Statistic<M>, const M: usize>(
    statistic: K,
    y: Row<T>,
    x: Grid<T>,
    band_cells: &mut [T],
) {
    let (bands, strips) = (bands(x), x.cols().div_ceil(STRIP));
    let strip = |index| pool::piece(index, STRIP, x.cols());
    let row_work = M * x.cols().min(STRIP) * size_of::<T>();
    if bands < 2 {
        return pool::for_ranges(strips, x.rows().saturating_add(1) * row_work, |strips| {
            for cols in strips.map(strip) {
                let (y, x) = (y.slice(cols.clone()), x.block(0..x.rows(), cols));
                sum_strip(
                    x.cols(),
                    |sums| sums.add(statistic, x, y),
                    |sums| sums.finish(statistic, y),
                );
            }
        });
    }
    let partial = Grid::over(band_cells, M * bands, x.cols());
    let partial = |cols: Range<usize>| -> [Grid<T>; M] {
        std::array::from_fn(|k| partial.block(k * bands..(k + 1) * bands, cols.clone()))
    };
    let height = x.rows().div_ceil(bands).next_multiple_of(GROUP);
    pool::run(bands * strips, &|task| {
        let (band, cols) = (task / strips, strip(task % strips));
        let x = x.block(pool::piece(band, height, x.rows()), cols.clone());
        let y = y.slice(cols.clone());
        sum_strip(
            x.cols(),
            |sums| sums.add(statistic, x, y),
            |sums: Sums<T, M>| {
                for (sum, partial) in sums.each_alone().into_iter().zip(partial(cols)) {
                    sum.finish(PLAIN, partial.row(band));
                }
            },
        );
    });
    pool::for_ranges(strips, bands * row_work, |strips| {
        for cols in strips.map(strip) {
            let y = y.slice(cols.clone());
            let join = |sums: Sums<T, M>| {
                for (sum, partial) in sums.each_alone().into_iter().zip(partial(cols)) {
                    sum.add(PLAIN, partial, y);
                }
            };
            sum_strip(y.len(), join, |sums| sums.finish(statistic, y));
        }
    });
}

const PLAIN: Total = Total { alpha: 1.0, beta: 0.0 };

/// Lends sums of 0 for `width` columns, first to `add` and then to `finish`.
#[inline(always)]
fn sum_strip<T: Real, const M: usize>(
    width: usize,
    add: impl FnOnce(Sums<T, M>),
    finish: impl FnOnce(Sums<T, M>),
) {
    let mut cells = MaybeUninit::<[T; 2 * MAX_SUMS * STRIP]>::uninit();
    // Whole vectors, so that the running sums never need a partial load or store.
    let padded = width.next_multiple_of(MAX_LANES);
    let grid = Grid::over(scratch::zeroed_prefix(&mut cells, 2 * M * padded), 2 * M, padded);
    let sums = Sums(std::array::from_fn(|k| Running {
        sums: grid.row(2 * k),
        errors: grid.row(2 * k + 1),
    }));
    add(sums);
    finish(sums);
}

#[derive(Clone, Copy)]
struct Sums<T, const M: usize>([Running<T>; M]);

impl<T: Real, const M: usize> Sums<T, M> {
    fn each_alone(self) -> [Sums<T, 1>; M] {
        self.0.map(|running| Sums([running]))
    }

    fn add<K: Statistic<M>>(self, _: K, x: Grid<T>, y: Row<T>) {
        let whole_groups = x.rows() / GROUP * GROUP;
        with_simd!(|simd| {
            self.add_groups::<K, _, GROUP>(simd, x, y, 0..whole_groups);
            self.add_groups::<K, _, 1>(simd, x, y, whole_groups..x.rows());
        });
    }

    /// Adds the rows `N` at a time; `N` is a power of two.
    #[inline(always)]
    fn add_groups<K: Statistic<M>, S: Simd, const N: usize>(
        self,
        simd: S,
        x: Grid<T>,
        y: Row<T>,
        rows: Range<usize>,
    ) {
        for first in rows.step_by(N) {
            let group = x.block(first..first + N, 0..x.cols());
            let rows: [Row<T>; N] = std::array::from_fn(|row| group.row(row));
            for_vectors!(at: T, simd, 0..x.cols() => {
                let terms = each(rows, #[inline(always)] |row| K::terms(row.load(at), y, at));
                for (k, running) in self.0.into_iter().enumerate() {
                    running.add(at, each(terms, #[inline(always)] |terms| terms[k]));
                }
            });
        }
    }

    fn finish<K: Statistic<M>>(self, statistic: K, y: Row<T>) {
        with_simd!(|simd| for_vectors!(at: T, simd, 0..y.len() => {
            statistic.finish(each(self.0, #[inline(always)] |running| running.load(at).total()), y, at)
        }));
    }
}

#[derive(Clone, Copy)]
struct Running<T> {
    sums: Row<T>,
    errors: Row<T>,
}

impl<T: Real> Running<T> {
    #[inline(always)]
    fn load<S: Simd>(self, at: At<T, S>) -> Compensated<Vector<T, S>> {
        let at = At::full(at.simd, at.index);
        Compensated { sum: self.sums.load(at), error: self.errors.load(at) }
    }

    #[inline(always)]
    fn add<S: Simd, const N: usize>(self, at: At<T, S>, mut terms: [Vector<T, S>; N]) {
        for level in (0..N.ilog2()).rev() {
            for term in 0..1 << level {
                terms[term] = terms[term] + terms[term + (1 << level)];
            }
        }
        let Compensated { sum, error } = self.load(at).plus(terms[0]);
        self.sums.store(At::full(at.simd, at.index), sum);
        self.errors.store(At::full(at.simd, at.index), error);
    }
}
