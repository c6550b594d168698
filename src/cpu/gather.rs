//! Copies of the rows or columns that indices name.

use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::map::worth_streaming;
use super::real::Real;
use super::vector::{At, Simd, Vector, for_vectors};
use super::{memory, pool};
use crate::error::Result;

/// Copies between rows that do not overlap.
#[inline(always)]
fn copy<T: Real, S: Simd>(simd: S, to: Row<T>, from: Row<T>) {
    let (len, lanes) = (to.len(), Vector::<T, S>::LANES);
    let from = from.first(len);
    if len * size_of::<T>() >= 512 {
        return to.copy_from(from);
    }
    for_vectors!(at: T, simd, 0..len => {
        // A last vector that overlaps the one before is cheaper than a partial one.
        let at = if at.is_full() || len < lanes { at } else { At::full(simd, len - lanes) };
        to.store(at, from.load(at))
    });
}

pub fn gather_rows<T: Real>(y: Grid<T>, x: Grid<T>, indices: Indices) -> Result<()> {
    // The hardware cannot guess the next row, so ask for its start this many bytes ahead.
    const LEAD: usize = 1024;
    // The ragged ends of a shorter row would cost more than streaming saves.
    let streams = worth_streaming(y) && y.cols() * size_of::<T>() >= 8192;
    let is_far = x.rows() * x.cols() * size_of::<T>() > 4 << 20;
    let lead_cells = LEAD / size_of::<T>();
    let lead_rows = lead_cells.div_ceil(y.cols().max(16));
    pool::for_tiles(y.rows(), y.cols(), 3 * size_of::<T>(), |rows, cols| {
        with_simd!(|simd| {
            let (y, x) = (y.block(0..y.rows(), cols.clone()), x.block(0..x.rows(), cols));
            for row in rows {
                if is_far && row + lead_rows < y.rows() {
                    x.row(indices.checked(row + lead_rows))
                        .first(lead_cells.min(x.cols()))
                        .prefetch();
                }
                let (to, from) = (y.row(row), x.row(indices.checked(row)));
                if streams {
                    let head = to.cells_before_aligned(size_of_val(&Vector::<T, _>::zero(simd)));
                    for cells in [0..head, head..to.len()] {
                        for_vectors!(at: T, simd, cells => to.stream(at, from.load(at)));
                    }
                } else {
                    copy(simd, to, from);
                }
            }
        });
        if streams {
            memory::end_streaming();
        }
    });
    Ok(())
}

pub fn gather_cols<T: Real>(y: Grid<T>, x: Grid<T>, indices: Indices, missing: f64) -> Result<()> {
    /// Rows that share one reading and one check of an index.
    const GROUP: usize = 4;

    #[inline(always)]
    fn gather<T: Real, const N: usize>(
        y: Grid<T>,
        x: Grid<T>,
        index: impl Fn(usize) -> i64,
        missing: T,
    ) {
        let rows: [_; N] = std::array::from_fn(|row| (y.row(row), x.row(row)));
        for col in 0..y.cols() {
            match usize::try_from(index(col)) {
                Ok(from) if from < x.cols() => {
                    rows.iter().for_each(|(y, x)| y.set(col, x.get(from)))
                }
                _ => rows.iter().for_each(|(y, _)| y.set(col, missing)),
            }
        }
    }

    let work = 6 * GROUP * size_of::<T>();
    pool::for_tiles(y.rows().div_ceil(GROUP), y.cols(), work, |groups, cols| {
        let index = |col| indices.get(cols.start + col);
        for rows in groups.map(|group| pool::piece(group, GROUP, y.rows())) {
            let blocks = |rows: std::ops::Range<usize>| {
                (y.block(rows.clone(), cols.clone()), x.block(rows, 0..x.cols()))
            };
            if rows.len() == GROUP {
                let (y, x) = blocks(rows);
                gather::<T, GROUP>(y, x, index, T::of(missing));
            } else {
                for (y, x) in rows.map(|row| blocks(row..row + 1)) {
                    gather::<T, 1>(y, x, index, T::of(missing));
                }
            }
        }
    });
    Ok(())
}

pub fn splice<T: Real>(y: Grid<T>, x: Grid<T>, offsets: Indices) -> Result<()> {
    let last_row = x.rows() as i64 - 1;
    pool::for_ranges(y.rows(), 2 * y.cols() * size_of::<T>(), |rows| {
        with_simd!(|simd| for row in rows {
            for block in 0..offsets.len() {
                let from = offsets.get(block).saturating_add(row as i64).clamp(0, last_row);
                copy(
                    simd,
                    y.row(row).slice(pool::piece(block, x.cols(), y.cols())),
                    x.row(from as usize),
                );
            }
        });
    });
    Ok(())
}
