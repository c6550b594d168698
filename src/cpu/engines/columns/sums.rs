//! The running sums of one strip of columns.

#![allow(clippy::needless_range_loop, reason = "iterators keep the sums out of registers")]

use super::Statistic;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Grid, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::{
    At, Compensated, MAX_LANES, Real, Simd, Vector, each, for_blocks, for_vectors,
};

/// Groups of rows that are added plainly before they join the compensated sum. With the groups' heights
/// and the sum of the bands, this bounds the error by 15 ε · Σ|terms|.
pub const RUN: usize = 7;

/// Lends sums of 0 for a strip like `x`, whose rows they take in groups of at most `height`.
#[inline(never)]
pub fn with_sums<T: Real, const M: usize, const BYTES: usize>(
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
pub struct Sums<'a, T, const M: usize> {
    running: [Running<'a, T>; M],
    groups: usize,
    height: usize,
}

impl<'a, T: Real, const M: usize> Sums<'a, T, M> {
    pub fn each_alone(self) -> [Sums<'a, T, 1>; M] {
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

    pub fn add<K: Statistic<M, I>, const I: usize>(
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

    pub fn finish<K: Statistic<M, I>, const I: usize>(self, statistic: K, y: RowMut<T>) {
        with_simd!(|simd| for_vectors!(at: T, simd, 0..y.len() => {
            statistic.finish(each(self.running, #[inline(always)] |running| running.total(at)), y, at)
        }));
    }
}

/// Keeps `N` vectors of each sum, from `first` on, in registers while the rows pass.
#[inline(always)]
pub fn plain_sums<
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
            let Compensated { sum, error } =
                Compensated::settled(before.load(at), self.run.load(at));
            before.store(at, sum);
            self.run.store(at, error);
        }
    }
}
