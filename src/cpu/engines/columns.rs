//! The engine for sums down columns.
//!
//! The matrix is cut into strips of columns and bands of rows by its layout alone, so the order of
//! the additions, and with it the result, is the same for any number of threads.

#![allow(clippy::needless_range_loop, reason = "iterators keep the sums out of registers")]

use super::parallel::{self, Cut, PARALLEL_WORK};
use crate::base::allocate;
use crate::base::error::Result;
use crate::cpu::grid::{Grid, GridMut, Row, RowMut, Views, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::{
    At, Compensated, MAX_LANES, Real, Simd, Vector, each, for_blocks, for_vectors,
};

/// The stack that the sums of a strip of columns take. They stay in the L1 cache.
const STRIP_BYTES: usize = 8192;

/// The same in a band of a tall matrix, which is read faster in whole rows. A caller that is short of
/// stack passes no cells for bands.
const BAND_STRIP_BYTES: usize = 2 * STRIP_BYTES;

/// Groups of rows that are added plainly before they join the compensated sum. With the groups' heights
/// and the sum of the bands, this bounds the error by 15 ε · Σ|terms|.
const RUN: usize = 7;

/// The height of a group of long rows. They often share the cache's sets, where more would push out
/// the sums.
const LONG_ROWS: usize = 6;

/// A band of fewer rows would spend too much on setting up and handing over its sums.
const BAND_ROWS: usize = 128;

/// Enough tasks for a large machine; it also bounds the scratch memory.
const MAX_TASKS: usize = 64;

/// `M` sums down each column of `I` inputs, and what becomes of them. `y` is the output, as it was before.
pub trait Statistic<const M: usize, const I: usize = 1>: Copy + Sync {
    fn terms<T: Real, S: Simd>(
        self,
        x: [Vector<T, S>; I],
        y: Row<T>,
        at: At<T, S>,
    ) -> [Vector<T, S>; M];
    fn finish<T: Real, S: Simd>(self, sums: [Vector<T, S>; M], y: RowMut<T>, at: At<T, S>);
}

/// `y = alpha · Σ x + beta · y`, where x is one input or the product of two.
#[derive(Clone, Copy)]
pub struct Total {
    pub alpha: f64,
    pub beta: f64,
}

impl<const I: usize> Statistic<1, I> for Total {
    #[inline(always)]
    fn terms<T: Real, S: Simd>(
        self,
        x: [Vector<T, S>; I],
        _: Row<T>,
        _: At<T, S>,
    ) -> [Vector<T, S>; 1] {
        [if I == 1 { x[0] } else { x[0] * x[I - 1] }]
    }

    #[inline(always)]
    fn finish<T: Real, S: Simd>(self, [sum]: [Vector<T, S>; 1], y: RowMut<T>, at: At<T, S>) {
        let Self { alpha, beta } = self;
        y.store(at, if beta == 0.0 { sum * alpha } else { sum.mul_add(alpha, y.load(at) * beta) })
    }
}

/// Rows that make a single run need no compensation, and leave its room to a wider strip.
fn strip_width<T: Real>(x: Grid<T>, sums: usize, bytes: usize) -> usize {
    let is_one_run = x.rows() <= RUN * LONG_ROWS;
    bytes / size_of::<T>() / sums / if is_one_run { 1 } else { 2 }
}

/// How many bands of rows get their `sums` apart. With fewer than 2, the rows are not cut.
fn bands<T: Real>(x: Grid<T>, sums: usize) -> usize {
    if x.rows() < 2 * BAND_ROWS {
        return 1;
    }
    let tasks = (x.bytes() / (PARALLEL_WORK / 2)).min(MAX_TASKS);
    let strips = x.cols().div_ceil(strip_width(x, sums, BAND_STRIP_BYTES));
    (tasks / strips.max(1)).min(x.rows() / BAND_ROWS)
}

/// Room for each band's sums, for any statistic of up to `most` sums.
pub fn band_cells<T: Real>(x: Grid<T>, most: usize) -> Result<Vec<T>> {
    let rows = |sums| match bands(x, sums) {
        0 | 1 => 0,
        bands => sums * bands,
    };
    allocate::filled((1..=most).map(rows).fold(0, usize::max) * x.cols(), T::ZERO)
}

/// Sets `y` to the statistic of each column. Without `band_cells`, threads share only the columns.
pub fn reduce<T: Real, K: Statistic<M, I>, const M: usize, const I: usize>(
    statistic: K,
    y: RowMut<T>,
    inputs: [Grid<T>; I],
    band_cells: &mut [T],
) {
    let x = inputs[0];
    if x.rows() <= RUN && x.bytes() < 4096 {
        return with_simd!(move |simd| for_vectors!(at: T, simd, 0..x.cols() => {
            statistic.finish(plain_sums::<T, K, _, M, I, 1>(statistic, inputs, y.read_only(), at)[0], y, at)
        }));
    }
    let bands = if band_cells.is_empty() { 1 } else { bands(x, M) };
    let width = strip_width(x, M, if bands < 2 { STRIP_BYTES } else { BAND_STRIP_BYTES });
    let strips = |len: usize| (0..len.div_ceil(width)).map(move |k| parallel::piece(k, width, len));
    let row_work = M * width * size_of::<T>();
    let height = if x.cols() * size_of::<T>() > 2048 { LONG_ROWS } else { 2 * LONG_ROWS };
    if bands < 2 {
        let work = x.rows().saturating_add(1).saturating_mul(I * row_work);
        return parallel::for_col_groups((y, inputs), x.cols(), width, work, |_, all| {
            for (y, inputs) in strips(all.0.len()).map(|cols| all.cut_cols(cols)) {
                with_sums::<T, M, STRIP_BYTES>(inputs[0], height, |sums| {
                    sums.add(statistic, inputs, y.read_only()).finish(statistic, y)
                });
            }
        });
    }
    let mut spare = RowMut::over(band_cells);
    let partials: [GridMut<T>; M] = std::array::from_fn(|_| spare.take(bands, x.cols()));
    let (down, across) = (Cut { len: bands, step: 1 }, Cut { len: x.cols(), step: width });
    let views = (partials, y.read_only(), Whole(inputs));
    let work = I * M * x.bytes();
    parallel::for_each_tile(
        views,
        down,
        across,
        work,
        &|band, cols, (partials, y, Whole(inputs))| {
            let rows = inputs[0].rows();
            let rows = parallel::piece(band.start, rows.div_ceil(bands), rows);
            let inputs = each(inputs, |x| x.block(rows.clone(), cols.clone()));
            with_sums::<T, M, BAND_STRIP_BYTES>(inputs[0], height, |sums| {
                for (sum, partial) in
                    sums.add(statistic, inputs, y).each_alone().into_iter().zip(partials)
                {
                    sum.finish::<_, 1>(PLAIN, partial.row(0));
                }
            });
        },
    );
    parallel::for_col_groups((y, partials), x.cols(), width, bands * row_work, |_, all| {
        for (y, partials) in strips(all.0.len()).map(|cols| all.cut_cols(cols)) {
            with_sums::<T, M, BAND_STRIP_BYTES>(partials[0].read_only(), 2, |sums| {
                for (sum, partial) in sums.each_alone().into_iter().zip(partials) {
                    sum.add(PLAIN, [partial.read_only()], y.read_only());
                }
                sums.finish(statistic, y);
            });
        }
    });
}

const PLAIN: Total = Total { alpha: 1.0, beta: 0.0 };

/// Lends sums of 0 for a strip like `x`, whose rows they take in groups of at most `height`.
#[inline(never)]
fn with_sums<T: Real, const M: usize, const BYTES: usize>(
    x: Grid<T>,
    height: usize,
    borrow: impl FnOnce(Sums<T, M>),
) {
    // The odd count spreads the rows of an interleaved group over the cache's sets.
    let groups = if x.rows() <= height { 1 } else { x.rows().div_ceil(height) };
    let groups = if groups > 4 && x.is_packed() { groups | 1 } else { groups };
    // Whole vectors, so that the running sums never need a partial load or store.
    let (padded, has_runs) = (x.cols().next_multiple_of(MAX_LANES), groups > RUN);
    let mut stack = Stack::<BYTES>::new();
    let mut cells = RowMut::over(stack.zeroed(if has_runs { 2 } else { 1 } * M * padded));
    let mut row = || cells.take(1, padded).row(0);
    let running = std::array::from_fn(|_| Running { run: row(), before: has_runs.then(&mut row) });
    borrow(Sums { running, groups, height });
}

#[derive(Clone, Copy)]
struct Sums<'a, T, const M: usize> {
    running: [Running<'a, T>; M],
    groups: usize,
    height: usize,
}

impl<'a, T: Real, const M: usize> Sums<'a, T, M> {
    fn each_alone(self) -> [Sums<'a, T, 1>; M] {
        self.running.map(|running| Sums {
            running: [running],
            groups: self.groups,
            height: self.height,
        })
    }

    /// Packed rows are interleaved, so that each of a group goes on with a long run through memory.
    #[inline(always)]
    fn group<'x, const I: usize>(self, x: [Grid<'x, T>; I], index: usize) -> [Grid<'x, T>; I] {
        match x[0].is_packed() && self.groups > 1 {
            true => each(x, |x| x.every(index, self.groups)),
            false => each(x, |x| x.row_range(parallel::piece(index, self.height, x.rows()))),
        }
    }

    fn add<K: Statistic<M, I>, const I: usize>(
        self,
        statistic: K,
        x: [Grid<T>; I],
        y: Row<T>,
    ) -> Self {
        with_simd!(|simd| {
            let (sums, statistic, x, y) = (self, statistic, x, y.first(x[0].cols()));
            for index in 0..sums.groups {
                if index % RUN == 0 && index > 0 {
                    for running in sums.running {
                        running.end_run(simd);
                    }
                }
                let group = sums.group(x, index);
                for_blocks!(first: [T; N: while 8 && M == 1, while 4], simd, y.len() => {
                    sums.add_block::<K, _, I, N>(statistic, group, y, first)
                });
            }
        });
        self
    }

    #[inline(always)]
    fn add_block<K: Statistic<M, I>, S: Simd, const I: usize, const N: usize>(
        self,
        statistic: K,
        x: [Grid<T>; I],
        y: Row<T>,
        first: At<T, S>,
    ) {
        let (sums, lanes) =
            (plain_sums::<T, K, S, M, I, N>(statistic, x, y, first), Vector::<T, S>::LANES);
        for k in 0..M {
            let run = self.running[k].run.slice(first.index..first.index + N * lanes);
            for vector in 0..N {
                let at = At::full(first.simd, vector * lanes);
                run.store(at, run.load(at) + sums[vector][k]);
            }
        }
    }

    fn finish<K: Statistic<M, I>, const I: usize>(self, statistic: K, y: RowMut<T>) {
        with_simd!(|simd| for_vectors!(at: T, simd, 0..y.len() => {
            statistic.finish(each(self.running, #[inline(always)] |running| running.total(at)), y, at)
        }));
    }
}

/// Keeps `N` vectors of each sum, from `first` on, in registers while the rows pass.
#[inline(always)]
fn plain_sums<
    T: Real,
    K: Statistic<M, I>,
    S: Simd,
    const M: usize,
    const I: usize,
    const N: usize,
>(
    statistic: K,
    x: [Grid<T>; I],
    y: Row<T>,
    first: At<T, S>,
) -> [[Vector<T, S>; M]; N] {
    let cells = first.index..first.index + N * first.count;
    let rows = x[0].rows();
    let (x, y) = (each(x, |x| x.block(0..rows, cells.clone())), y.slice(cells));
    let mut sums = [[Vector::zero(first.simd); M]; N];
    for row in 0..rows {
        for vector in 0..N {
            let at = first.moved_to(vector * first.count);
            let terms = statistic.terms(
                each(
                    x,
                    #[inline(always)]
                    |x| x.row(row).load(at),
                ),
                y,
                at,
            );
            for k in 0..M {
                sums[vector][k] = sums[vector][k] + terms[k];
            }
        }
    }
    sums
}

/// A sum for each column: that of the earlier runs, and that of the current one. As in Kahan's
/// summation, a run starts with what rounding took from the one before.
#[derive(Clone, Copy)]
struct Running<'a, T> {
    run: RowMut<'a, T>,
    before: Option<RowMut<'a, T>>,
}

impl<T: Real> Running<'_, T> {
    #[inline(always)]
    fn total<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let at = At::full(at.simd, at.index);
        match self.before {
            Some(before) => before.load(at) + self.run.load(at),
            None => self.run.load(at),
        }
    }

    #[inline(always)]
    fn end_run<S: Simd>(self, simd: S) {
        let before = self.before.expect("there is more than one run");
        for index in (0..self.run.len()).step_by(Vector::<T, S>::LANES) {
            let at = At::full(simd, index);
            let so_far = Compensated { sum: before.load(at), error: Vector::zero(simd) };
            let Compensated { sum, error } = so_far.plus(self.run.load(at));
            before.store(at, sum);
            // An infinite sum makes the error NaN.
            self.run.store(at, error.eq(error).select(error, 0.0));
        }
    }
}
