//! The engine for rows of a few cells, which would spend their time on reductions across lanes.
//!
//! As many rows as a vector has lanes are turned over, so that each lane holds one row.

use super::far::LEAD_BYTES;
use super::grid::Grid;
use super::real::Real;
use super::transpose::turn;
use super::vector::{MAX_LANES, Simd, Vector, for_vectors};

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
            let mut square = [Vector::zero(simd); MAX_LANES];
            for (row, vector) in square[..lanes].iter_mut().enumerate() {
                x.row(row).prefetch_at(at.index, 2 * LEAD_BYTES);
                *vector = x.row(row).load(at);
            }
            self.0[at.index..][..lanes].copy_from_slice(&turn(square)[..lanes]);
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

/// Runs `$body` for each group of rows of `$grid`, in parallel, with some [`Columns`] to use. `$work`
/// is that of one cell, in operands streamed.
macro_rules! for_groups {
    ($grid:ident: $type:ty, $work:expr, |$rows:ident, $($columns:ident),+| $body:expr) => {{
        use $crate::cpu::vector::{MAX_LANES, lanes};
        let (height, work) = ($grid.rows(), MAX_LANES * ($grid.cols() + 4) * $work * size_of::<$type>());
        $crate::cpu::pool::for_ranges(height.div_ceil(MAX_LANES), work, move |share| {
            $crate::cpu::isa::with_simd!(|simd| {
                $(let mut $columns = $crate::cpu::narrow::Columns::<$type, _>::new(simd);)+
                let (end, lanes) = (height.min(share.end * MAX_LANES), lanes::<$type, _>(simd));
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
