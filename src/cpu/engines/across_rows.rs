//! The engine for rows of a few cells, which would spend their time on reductions across lanes.
//!
//! It vectorises across rows instead. Eight rows of three floats are transposed in registers into three
//! AVX2 vectors, one for each column, and the sum of those three has the sum of row `i` in lane `i`.

use std::ops::Range;

use super::parallel;
use super::streaming::PREFETCH_BYTES;
use crate::cpu::grid::{Grid, GridMut, Row, Views};
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, Vector, each, for_vectors, transpose_square};

/// The longest row that is transposed.
const WIDTH: usize = MAX_LANES;

/// Whether transposing the rows pays.
#[inline(always)]
pub fn suits<T: Real>(x: Grid<T>) -> bool {
    (1..=WIDTH).contains(&x.cols()) && x.rows() >= 2 * MAX_LANES
}

/// Room for the columns of a group of rows.
pub struct Columns<T: Real, S: Simd>([Vector<T, S>; WIDTH]);

impl<T: Real, S: Simd> Columns<T, S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self([Vector::zero(simd); WIDTH])
    }

    /// A vector for each column of `x`, which has a row for each lane, or one for all.
    #[inline(always)]
    pub fn read(&mut self, x: Grid<T>) -> &mut [Vector<T, S>] {
        let (simd, lanes) = (self.0[0].simd(), Vector::<T, S>::LANES);
        let x = x.repeated(lanes).row_range(0..lanes);
        for_vectors!(at: T, simd, 0..x.cols() => {
            (0..lanes).for_each(|row| x.row(row).prefetch_at(at.index, 2 * PREFETCH_BYTES));
            self.0[at.index..][..lanes].copy_from_slice(&x.load_transposed(At::full(simd, 0), at)[..lanes]);
        });
        &mut self.0[..x.cols()]
    }

    /// The reverse of `read`.
    #[inline(always)]
    pub fn write(&self, y: GridMut<T>) {
        let (simd, lanes) = (self.0[0].simd(), Vector::<T, S>::LANES);
        let y = y.repeated(lanes).row_range(0..lanes);
        for_vectors!(at: T, simd, 0..y.cols() => {
            let mut square = [Vector::zero(simd); MAX_LANES];
            square[..lanes].copy_from_slice(&self.0[at.index..][..lanes]);
            for (row, &vector) in transpose_square(square)[..lanes].iter().enumerate() {
                y.row(row).store(at, vector);
            }
        });
    }
}

/// Combines `term(grids' rows, at)` along each row of a group, into that row's lane. The rows are
/// transposed and combined in one go, which halves them at each step. `identity` pads the tail.
#[inline(always)]
pub fn fold<T: Real, S: Simd, const N: usize>(
    simd: S,
    grids: [Grid<T>; N],
    identity: f64,
    term: impl Fn([Row<T>; N], At<T, S>) -> Vector<T, S>,
    combine: impl Fn(Vector<T, S>, Vector<T, S>) -> Vector<T, S>,
) -> Vector<T, S> {
    let (lanes, len) = (Vector::<T, S>::LANES, grids[0].cols());
    let grids = each(grids, |x| x.repeated(lanes).block(0..lanes, 0..len));
    let mut square = [Vector::splat(simd, T::of(identity)); MAX_LANES];
    for_vectors!(at: T, simd, 0..len => for (row, so_far) in square[..lanes].iter_mut().enumerate() {
        let rows = each(grids, |x| x.row(row));
        rows.iter().for_each(|row| row.prefetch_at(at.index, 2 * PREFETCH_BYTES));
        *so_far = combine(*so_far, at.padded(term(rows, at), identity));
    });
    for half in (0..lanes.ilog2()).rev().map(|level| 1 << level) {
        for row in 0..half {
            let (low, high) = square[row].interleave(square[row + half]);
            square[row] = combine(low, high);
        }
    }
    square[0]
}

/// Runs `body` on bands of the views, in parallel. They have the rows of `x`, and `work` is that of one
/// cell, in operands streamed.
#[inline(always)]
pub fn for_bands<T: Real, V: Views>(views: V, x: Grid<T>, work: usize, body: impl Fn(V) + Sync) {
    let work = MAX_LANES * (x.cols() + 4) * work * size_of::<T>();
    parallel::for_row_groups(views, x.rows(), MAX_LANES, work, |_, band| body(band));
}

/// The rows of `x`, with one for each lane while there are so many, and then one by one.
#[inline(always)]
pub fn groups<T: Real, S: Simd>(_: S, x: Grid<T>) -> impl Iterator<Item = Range<usize>> {
    let (end, lanes, mut first) = (x.rows(), Vector::<T, S>::LANES, 0);
    std::iter::from_fn(
        #[inline(always)]
        move || {
            let rows = first..first + if first + lanes <= end { lanes } else { 1 };
            first = rows.end;
            (rows.start < end).then_some(rows)
        },
    )
}
