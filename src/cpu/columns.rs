//! The engine for sums down columns.
//!
//! The matrix is cut into strips of columns and bands of rows by its layout alone, so the order of
//! the additions, and with it the result, is the same for any number of threads.

#![allow(clippy::needless_range_loop, reason = "iterators keep the sums out of registers")]

use std::ops::Range;

use super::fold::Compensated;
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::scratch;
use super::vector::{At, MAX_LANES, Simd, Vector, each, for_blocks, for_vectors};
use crate::error::Result;

/// The sums of a strip of columns, which stay in the L1 cache.
const STRIP_SUMS: usize = 2048;

/// Groups of rows that are added plainly before they join the compensated sum. With the groups' heights
/// and the sum of the bands, this bounds the error by 14 ε · Σ|terms|.
const RUN: usize = 7;

/// A band of fewer rows would spend too much on setting up and handing over its sums.
const BAND_ROWS: usize = 128;

/// Enough tasks for a large machine; it also bounds the scratch memory.
const MAX_TASKS: usize = 64;

/// A sample has at least this many rows, whose mean is then seldom a third of a deviation out,
const SAMPLE_ROWS: usize = 256;

/// and at least every this many, so that one outlier in it cannot move the mean that far.
const SAMPLE_STEP: usize = 16;

/// In place of a variance whose correction would cancel too many digits.
const MEAN_TOO_FAR: f64 = -1.0;

pub fn col_sum<T: Real>(y: Grid<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    reduce(Total { alpha, beta }, y.row(0), x, &mut band_cells(x, 1)?);
    Ok(())
}

/// The corrected two-pass algorithm. `y` holds the means in between.
///
/// The correction also makes up for a mean that is only near, so a sample of the rows is tried first.
pub fn col_var<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    let (y, mut cells) = (y.row(0), band_cells(x, 2)?);
    let mut around_mean_of = |sample: Grid<T>| {
        reduce(Total { alpha: (sample.rows() as f64).recip(), beta: 0.0 }, y, sample, &mut cells);
        let is_trial = sample.rows() < x.rows();
        reduce(Variance { rows: x.rows() as f64, is_trial }, y, x, &mut cells);
    };
    if let step @ 2.. = (x.rows() / SAMPLE_ROWS).min(SAMPLE_STEP) {
        around_mean_of(x.every(0, step));
        if (0..y.len()).all(|col| y.get(col) != T::of(MEAN_TOO_FAR)) {
            return Ok(());
        }
    }
    around_mean_of(x);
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
    /// Whether the means come from a sample, and can be refused.
    is_trial: bool,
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
        let variance = (spread - drift * drift).raise_to(0.0);
        let is_far = variance.gt(0.0) & (drift * drift * 8.0).gt(variance);
        y.store(at, if self.is_trial { is_far.select(MEAN_TOO_FAR, variance) } else { variance });
    }
}

/// How many bands of rows get their `sums` apart. With fewer than 2, the rows are not cut.
fn bands<T: Real>(x: Grid<T>, sums: usize) -> usize {
    if x.rows() < 2 * BAND_ROWS {
        return 1;
    }
    let tasks = (x.bytes() / (PARALLEL_WORK / 2)).min(MAX_TASKS);
    (tasks / x.cols().div_ceil(STRIP_SUMS / sums).max(1)).min(x.rows() / BAND_ROWS)
}

/// Room for each band's sums, for any statistic of up to `most` sums.
fn band_cells<T: Real>(x: Grid<T>, most: usize) -> Result<Vec<T>> {
    let rows = |sums| match bands(x, sums) {
        0 | 1 => 0,
        bands => sums * bands,
    };
    scratch::filled((1..=most).map(rows).fold(0, usize::max) * x.cols(), T::ZERO)
}

fn reduce<T: Real, K: Statistic<M>, const M: usize>(
    statistic: K,
    y: Row<T>,
    x: Grid<T>,
    band_cells: &mut [T],
) {
    if x.rows() <= RUN && x.bytes() < 4096 {
        return with_simd!(move |simd| for_vectors!(at: T, simd, 0..x.cols() => {
            statistic.finish(plain_sums::<T, K, _, M, 1>(x, y, at)[0], y, at)
        }));
    }
    let (bands, width) = (bands(x, M), STRIP_SUMS / M);
    let (strips, strip) = (x.cols().div_ceil(width), |index| pool::piece(index, width, x.cols()));
    let row_work = M * x.cols().min(width) * size_of::<T>();
    // Long rows often share the cache's sets, where many at once would push out the sums.
    let height = if x.cols() * size_of::<T>() > 2048 { 6 } else { 12 };
    if bands < 2 {
        return pool::for_ranges(strips, x.rows().saturating_add(1) * row_work, |strips| {
            for cols in strips.map(strip) {
                let (y, x) = (y.slice(cols.clone()), x.block(0..x.rows(), cols));
                with_sums(x, height, |sums| sums.add(statistic, x, y).finish(statistic, y));
            }
        });
    }
    let partial = Grid::over(band_cells, M * bands, x.cols());
    let partial = |cols: Range<usize>| -> [Grid<T>; M] {
        std::array::from_fn(|k| partial.block(k * bands..(k + 1) * bands, cols.clone()))
    };
    pool::run(bands * strips, &|task| {
        let (band, cols) = (task / strips, strip(task % strips));
        let x = x.block(pool::piece(band, x.rows().div_ceil(bands), x.rows()), cols.clone());
        with_sums(x, height, |sums| {
            let sums = sums.add(statistic, x, y.slice(cols.clone()));
            for (sum, partial) in sums.each_alone().into_iter().zip(partial(cols)) {
                sum.finish(PLAIN, partial.row(band));
            }
        });
    });
    pool::for_ranges(strips, bands * row_work, |strips| {
        for cols in strips.map(strip) {
            let (y, partial) = (y.slice(cols.clone()), partial(cols));
            with_sums(partial[0], 2, |sums| {
                for (sum, partial) in sums.each_alone().into_iter().zip(partial) {
                    sum.add(PLAIN, partial, y);
                }
                sums.finish(statistic, y);
            });
        }
    });
}

const PLAIN: Total = Total { alpha: 1.0, beta: 0.0 };

/// Lends sums of 0 for a strip like `x`, whose rows they take in groups of at most `height`.
#[inline(always)]
fn with_sums<T: Real, const M: usize>(x: Grid<T>, height: usize, borrow: impl FnOnce(Sums<T, M>)) {
    // The odd count spreads the rows of an interleaved group over the cache's sets.
    let groups = if x.rows() <= height { 1 } else { x.rows().div_ceil(height) };
    let groups = if groups > 4 && x.is_packed() { groups | 1 } else { groups };
    // Whole vectors, so that the running sums never need a partial load or store.
    let (padded, has_runs) = (x.cols().next_multiple_of(MAX_LANES), groups > RUN);
    let mut stack = scratch::Stack::<T, { 3 * STRIP_SUMS }>::new();
    let mut cells = Row::over(stack.zeroed(if has_runs { 3 } else { 1 } * M * padded));
    let mut row = || cells.take(1, padded).row(0);
    let running = std::array::from_fn(|_| Running {
        run: row(),
        before: has_runs.then(|| Compensated { sum: row(), error: row() }),
    });
    borrow(Sums { running, groups, height });
}

#[derive(Clone, Copy)]
struct Sums<T, const M: usize> {
    running: [Running<T>; M],
    groups: usize,
    height: usize,
}

impl<T: Real, const M: usize> Sums<T, M> {
    fn each_alone(self) -> [Sums<T, 1>; M] {
        self.running.map(|running| Sums {
            running: [running],
            groups: self.groups,
            height: self.height,
        })
    }

    /// Packed rows are interleaved, so that each of a group goes on with a long run through memory.
    #[inline(always)]
    fn group(self, x: Grid<T>, index: usize) -> Grid<T> {
        match x.is_packed() && self.groups > 1 {
            true => x.every(index, self.groups),
            false => x.row_range(pool::piece(index, self.height, x.rows())),
        }
    }

    fn add<K: Statistic<M>>(self, _: K, x: Grid<T>, y: Row<T>) -> Self {
        with_simd!(|simd| {
            let (sums, x, y) = (self, x, y.first(x.cols()));
            for index in 0..sums.groups {
                if index % RUN == 0 && index > 0 {
                    for running in sums.running {
                        running.end_run(simd);
                    }
                }
                let group = sums.group(x, index);
                for_blocks!(first: [T; N: while 8 && M == 1, while 4], simd, x.cols() => {
                    sums.add_block::<K, _, N>(group, y, first)
                });
            }
        });
        self
    }

    #[inline(always)]
    fn add_block<K: Statistic<M>, S: Simd, const N: usize>(
        self,
        x: Grid<T>,
        y: Row<T>,
        first: At<T, S>,
    ) {
        let (sums, lanes) = (plain_sums::<T, K, S, M, N>(x, y, first), Vector::<T, S>::LANES);
        for k in 0..M {
            let run = self.running[k].run.slice(first.index..first.index + N * lanes);
            for vector in 0..N {
                let at = At::full(first.simd, vector * lanes);
                run.store(at, run.load(at) + sums[vector][k]);
            }
        }
    }

    fn finish<K: Statistic<M>>(self, statistic: K, y: Row<T>) {
        with_simd!(|simd| for_vectors!(at: T, simd, 0..y.len() => {
            statistic.finish(each(self.running, #[inline(always)] |running| running.total(at)), y, at)
        }));
    }
}

/// Keeps `N` vectors of each sum, from `first` on, in registers while the rows pass.
#[inline(always)]
fn plain_sums<T: Real, K: Statistic<M>, S: Simd, const M: usize, const N: usize>(
    x: Grid<T>,
    y: Row<T>,
    first: At<T, S>,
) -> [[Vector<T, S>; M]; N] {
    let cells = first.index..first.index + N * first.count;
    let (x, y) = (x.block(0..x.rows(), cells.clone()), y.slice(cells));
    let mut sums = [[Vector::zero(first.simd); M]; N];
    for row in 0..x.rows() {
        for vector in 0..N {
            let at = first.moved_to(vector * first.count);
            let terms = K::terms(x.row(row).load(at), y, at);
            for k in 0..M {
                sums[vector][k] = sums[vector][k] + terms[k];
            }
        }
    }
    sums
}

/// A sum for each column: the plain one of the current run, and the compensated one of those before.
#[derive(Clone, Copy)]
struct Running<T> {
    run: Row<T>,
    before: Option<Compensated<Row<T>>>,
}

impl<T: Real> Running<T> {
    #[inline(always)]
    fn with_run<S: Simd>(
        self,
        before: Compensated<Row<T>>,
        at: At<T, S>,
    ) -> Compensated<Vector<T, S>> {
        Compensated { sum: before.sum.load(at), error: before.error.load(at) }
            .plus(self.run.load(at))
    }

    #[inline(always)]
    fn total<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let at = At::full(at.simd, at.index);
        match self.before {
            Some(before) => self.with_run(before, at).total(),
            None => self.run.load(at),
        }
    }

    #[inline(always)]
    fn end_run<S: Simd>(self, simd: S) {
        let before = self.before.expect("there is more than one run");
        for index in (0..self.run.len()).step_by(Vector::<T, S>::LANES) {
            let at = At::full(simd, index);
            let Compensated { sum, error } = self.with_run(before, at);
            self.run.store(at, Vector::zero(simd));
            before.sum.store(at, sum);
            before.error.store(at, error);
        }
    }
}
