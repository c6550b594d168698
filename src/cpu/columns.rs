//! The engine for sums down columns.
//!
//! The matrix is cut into strips of columns and bands of rows by its shape alone, so the order of the
//! additions, and with it the result, is the same for any number of threads.

use std::ops::Range;

use super::fold::Compensated;
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::scratch;
use super::vector::{At, Simd, Vector, each, for_vectors};
use crate::error::Result;

/// Columns whose sums and errors stay in the L1 cache together.
const STRIP: usize = 1024;

/// Rows that are added as a tree before they join the compensated sum.
const GROUP: usize = 8;

/// Enough tasks for a large machine; it also bounds the scratch memory.
const MAX_TASKS: usize = 64;

pub fn col_sum<T: Real>(y: Grid<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    let strips = x.cols().div_ceil(STRIP);
    let work = x.rows() * x.cols() * size_of::<T>();
    let bands = (work / (PARALLEL_WORK / 2)).min(MAX_TASKS) / strips.max(1);
    let mut band_sums;
    let terms = if bands < 2 {
        x
    } else {
        band_sums = scratch::filled(bands * x.cols(), T::ZERO)?;
        let sums = Grid::over(&mut band_sums, bands, x.cols());
        let height = x.rows().div_ceil(bands).next_multiple_of(GROUP);
        pool::run(bands * strips, &|task| {
            let rows = pool::piece(task / strips, height, x.rows());
            let cols = pool::piece(task % strips, STRIP, x.cols());
            sum_strip(sums.row(task / strips).slice(cols.clone()), 1.0, x.block(rows, cols), 0.0);
        });
        sums
    };
    pool::for_ranges(strips, (terms.rows() + 1) * x.cols().min(STRIP) * size_of::<T>(), |strips| {
        for cols in strips.map(|strip| pool::piece(strip, STRIP, x.cols())) {
            sum_strip(
                y.row(0).slice(cols.clone()),
                alpha,
                terms.block(0..terms.rows(), cols),
                beta,
            );
        }
    });
    Ok(())
}

fn sum_strip<T: Real>(y: Row<T>, alpha: f64, x: Grid<T>, beta: f64) {
    let width = x.cols();
    let mut cells = std::mem::MaybeUninit::<[T; 2 * STRIP]>::uninit();
    // Whole vectors, so that the running sums never need a partial load or store.
    let padded = width.next_multiple_of(super::vector::MAX_LANES);
    let running = Grid::over(scratch::zeroed_prefix(&mut cells, 2 * padded), 2, padded);
    let running = Running { sums: running.row(0), errors: running.row(1) };
    with_simd!(|simd| {
        let whole_groups = x.rows() / GROUP * GROUP;
        running.add_groups::<_, GROUP>(simd, x, 0..whole_groups);
        running.add_groups::<_, 1>(simd, x, whole_groups..x.rows());
        for_vectors!(at: T, simd, 0..width => {
            let total = running.load(at).total();
            y.store(at, if beta == 0.0 { total * alpha } else { total.mul_add(alpha, y.load(at) * beta) })
        });
    });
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

    /// Adds the rows `N` at a time; `N` is a power of two.
    #[inline(always)]
    fn add_groups<S: Simd, const N: usize>(self, simd: S, x: Grid<T>, rows: Range<usize>) {
        for first in rows.step_by(N) {
            let group = x.block(first..first + N, 0..x.cols());
            let rows: [Row<T>; N] = std::array::from_fn(|row| group.row(row));
            for_vectors!(at: T, simd, 0..x.cols() => {
                let mut terms = each(rows, #[inline(always)] |row| row.load(at));
                for level in (0..N.ilog2()).rev() {
                    for term in 0..1 << level {
                        terms[term] = terms[term] + terms[term + (1 << level)];
                    }
                }
                let Compensated { sum, error } = self.load(at).plus(terms[0]);
                self.sums.store(At::full(simd, at.index), sum);
                self.errors.store(At::full(simd, at.index), error);
            });
        }
    }
}
