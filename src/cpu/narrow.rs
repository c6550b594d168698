//! The engine for rows of a few cells, which would spend their time on reductions across lanes.
//!
//! As many rows as a vector has lanes are turned over, so that each lane holds one row.

use super::far::LEAD_BYTES;
use super::grid::{Grid, Row};
use super::real::Real;
use super::transpose::{turn, turned};
use super::vector::{At, MAX_LANES, Simd, Vector, each, for_vectors};

/// The longest row that is turned.
const WIDTH: usize = MAX_LANES;

/// Whether turning the rows pays.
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
            (0..lanes).for_each(|row| x.row(row).prefetch_at(at.index, 2 * LEAD_BYTES));
            self.0[at.index..][..lanes].copy_from_slice(&turned(x, At::full(simd, 0), at)[..lanes]);
        });
        &mut self.0[..x.cols()]
    }

    /// The reverse of `read`.
    #[inline(always)]
    pub fn write(&self, y: Grid<T>) {
        let (simd, lanes) = (self.0[0].simd(), Vector::<T, S>::LANES);
        let y = y.repeated(lanes).row_range(0..lanes);
        for_vectors!(at: T, simd, 0..y.cols() => {
            let mut square = [Vector::zero(simd); MAX_LANES];
            square[..lanes].copy_from_slice(&self.0[at.index..][..lanes]);
            for (row, &vector) in turn(square)[..lanes].iter().enumerate() {
                y.row(row).store(at, vector);
            }
        });
    }
}

/// Combines `term(grids' rows, at)` along each row of a group, into that row's lane. The rows are turned
/// over and combined in one go, which halves them at each step. `identity` pads the tail.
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
        rows.iter().for_each(|row| row.prefetch_at(at.index, 2 * LEAD_BYTES));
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

/// Runs `$body` for each group of rows of `$grid`, in parallel, with any [`Columns`] it names. `$work`
/// is that of one cell, in operands streamed.
macro_rules! for_groups {
    ($grid:ident: $type:ty, $work:expr, |$simd:ident, $rows:ident $(, $columns:ident)*| $body:expr) => {{
        use $crate::cpu::vector::{MAX_LANES, lanes};
        let (height, work) = ($grid.rows(), MAX_LANES * ($grid.cols() + 4) * $work * size_of::<$type>());
        $crate::cpu::pool::for_ranges(height.div_ceil(MAX_LANES), work, move |share| {
            $crate::cpu::isa::with_simd!(|$simd| {
                $(let mut $columns = $crate::cpu::narrow::Columns::<$type, _>::new($simd);)*
                let (end, lanes) = (height.min(share.end * MAX_LANES), lanes::<$type, _>($simd));
                let mut first = share.start * MAX_LANES;
                while first < end {
                    let $rows = first..first + if first + lanes <= end { lanes } else { 1 };
                    first = $rows.end;
                    $body;
                }
            })
        });
    }};
}

pub(crate) use for_groups;
