//! The engine for sums down columns.
//!
//! The matrix is cut into strips of columns and bands of rows by its layout alone, so the order of
//! the additions, and with it the result, is the same for any number of threads.

mod sums;

use std::ops::Range;

use sums::{RUN, plain_sums, with_sums};

use super::parallel::{self, Cut, PARALLEL_WORK};
use crate::base::allocate;
use crate::base::error::Result;
use crate::cpu::grid::{Grid, GridMut, Row, RowMut, Views, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, Vector, each, for_vectors};

/// The stack that the sums of a strip of columns take. They stay in the L1 cache.
const STRIP_BYTES: usize = 8192;

/// The same in a band of a tall matrix, which is read faster in whole rows. A caller that is short of
/// stack passes no cells for bands.
const BAND_STRIP_BYTES: usize = 2 * STRIP_BYTES;

/// The height of a group of long rows. They often share the cache's sets, where more would push out
/// the sums.
const LONG_ROWS: usize = 6;

/// A band of fewer rows would spend too much on setting up and handing over its sums.
const BAND_ROWS: usize = 128;

/// Short rows are joined until they are at least this long.
const JOINED_BYTES: usize = 1024;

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
    if let (false, bands @ 2..) = (band_cells.is_empty(), bands(x, M)) {
        let mut spare = RowMut::over(band_cells);
        let partials: [GridMut<T>; M] = std::array::from_fn(|_| spare.take(bands, x.cols()));
        sum_bands(statistic, partials, inputs, y.read_only());
        return add_bands(statistic, y, partials.map(GridMut::read_only));
    }
    let (width, height) = (strip_width(x, M, STRIP_BYTES), group_height(x));
    let work = x.rows().saturating_add(1).saturating_mul(I * M * width * size_of::<T>());
    parallel::for_col_groups((y, inputs), x.cols(), width, work, |_, all| {
        for (y, inputs) in strips(all.0.len(), width).map(|cols| all.cut_cols(cols)) {
            with_sums::<T, M, STRIP_BYTES>(inputs[0], height, |sums| {
                sums.add(statistic, inputs, y.read_only()).finish(statistic, y)
            });
        }
    });
}

/// Sets `y` to the total of each column.
///
/// Short rows would leave lanes idle, and the prefetcher does not follow masked loads. So several are
/// read as one long row, whose sums are then as many short rows again.
pub fn total<T: Real>(scales: Total, y: RowMut<T>, x: Grid<T>) -> Result<()> {
    if !x.is_packed() || x.row_bytes() > JOINED_BYTES / 4 || x.bytes() < PARALLEL_WORK {
        reduce(scales, y, [x], &mut band_cells(x, 1)?);
        return Ok(());
    }
    let group = (JOINED_BYTES / x.row_bytes()).next_multiple_of(MAX_LANES);
    let long = x.joined(group);
    let (summed, left_over) = (bands(long, 1).max(1) * group, x.rows() % group);
    let mut cells = allocate::filled((summed + left_over) * x.cols(), T::ZERO)?;
    let partials = RowMut::over(&mut cells).take(summed + left_over, x.cols());
    sum_bands(PLAIN, [partials.row_range(0..summed).joined(group)], [long], long.row(0));
    let [to, from] = [partials.rows(), x.rows()].map(|rows| rows - left_over..rows);
    partials.row_range(to).flattened().row(0).copy_from(x.row_range(from).flattened().row(0));
    add_bands::<T, _, 1, 1>(scales, y, [partials.read_only()]);
    Ok(())
}

/// Cuts the inputs into a band for each row of `partials`, and leaves its sums there.
fn sum_bands<T: Real, K: Statistic<M, I>, const M: usize, const I: usize>(
    statistic: K,
    partials: [GridMut<T>; M],
    inputs: [Grid<T>; I],
    y: Row<T>,
) {
    let (x, bands) = (inputs[0], partials[0].rows());
    let (width, height) = (strip_width(x, M, BAND_STRIP_BYTES), group_height(x));
    let (down, across) = (Cut { len: bands, step: 1 }, Cut { len: x.cols(), step: width });
    parallel::for_each_tile(
        (partials, y, Whole(inputs)),
        down,
        across,
        I * M * x.bytes(),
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
}

fn add_bands<T: Real, K: Statistic<M, I>, const M: usize, const I: usize>(
    statistic: K,
    y: RowMut<T>,
    partials: [Grid<T>; M],
) {
    let width = STRIP_BYTES / 2 / size_of::<T>() / M;
    let work = partials[0].rows() * M * width * size_of::<T>();
    parallel::for_col_groups((y, partials), y.len(), width, work, |_, all| {
        for (y, partials) in strips(all.0.len(), width).map(|cols| all.cut_cols(cols)) {
            with_sums::<T, M, STRIP_BYTES>(partials[0], 2, |sums| {
                for (sum, partial) in sums.each_alone().into_iter().zip(partials) {
                    sum.add(PLAIN, [partial], y.read_only());
                }
                sums.finish(statistic, y);
            });
        }
    });
}

fn strips(len: usize, width: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len.div_ceil(width)).map(move |k| parallel::piece(k, width, len))
}

fn group_height<T: Real>(x: Grid<T>) -> usize {
    if x.row_bytes() > 2048 { LONG_ROWS } else { 2 * LONG_ROWS }
}

const PLAIN: Total = Total { alpha: 1.0, beta: 0.0 };
