//! Copies of the rows or columns that indices name.

use std::ops::Range;

use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::map::SHORT;
use super::memory::LINE_BYTES;
use super::real::Real;
use super::vector::{At, Simd, each, lanes};
use super::{far, memory, pool};
use crate::element::Element;
use crate::error::Result;

/// Where `memcpy` is the faster: below, its call costs too much, and above, it turns to `rep movsb`.
const MEMCPY_BYTES: Range<usize> = 512..2048;

/// Copies between rows that do not overlap.
#[inline(always)]
fn copy<T: Real, S: Simd>(simd: S, to: Row<T>, from: Row<T>) {
    let (len, lanes) = (to.len(), lanes::<T, S>(simd));
    let from = from.first(len);
    // A last vector that overlaps the one before is cheaper than a partial one.
    if len < lanes {
        copy_vectors(to, from, [At::tail(simd, 0..len)]);
    } else if len <= 2 * lanes {
        copy_vectors(to, from, [At::full(simd, 0), At::full(simd, len - lanes)]);
    } else if len <= 4 * lanes {
        let starts = [0, lanes, len - 2 * lanes, len - lanes];
        copy_vectors(to, from, each(starts, |start| At::full(simd, start)));
    } else if MEMCPY_BYTES.contains(&(len * size_of::<T>())) {
        to.copy_from(from);
    } else {
        let mut done = 0;
        while done + 4 * lanes < len {
            let (to, from) = (to.slice(done..done + 4 * lanes), from.slice(done..done + 4 * lanes));
            copy_vectors(to, from, each([0, 1, 2, 3], |k| At::full(simd, k * lanes)));
            done += 4 * lanes;
        }
        for start in (done..len).step_by(lanes) {
            copy_vectors(to, from, [At::full(simd, start.min(len - lanes))]);
        }
    }
}

#[inline(always)]
fn copy_vectors<T: Real, S: Simd, const N: usize>(to: Row<T>, from: Row<T>, ats: [At<T, S>; N]) {
    each(
        ats,
        #[inline(always)]
        |at| to.store(at, from.load(at)),
    );
}

/// Copies past the cache, asking for what lies ahead in `from` and then in `next`.
#[inline(always)]
fn stream<T: Real, S: Simd>(simd: S, to: Row<T>, from: Row<T>, next: Row<T>) {
    let (len, from) = (to.len(), from.first(to.len()));
    let lead = (2 * far::LEAD_BYTES / size_of::<T>()).min(len);
    next.prefetch_at(0, 0);
    far::stream(
        simd,
        to,
        #[inline(always)]
        |start| match (start + lead).checked_sub(len) {
            None => from.prefetch_at(start + lead, 0),
            Some(beyond) => next.prefetch_at(beyond, LINE_BYTES),
        },
        #[inline(always)]
        |at| from.load(at),
    );
}

#[inline(always)]
pub fn gather_rows<T: Real>(y: Grid<T>, x: Grid<T>, indices: Indices) -> Result<()> {
    if y.rows() == 1 && y.cols() <= SHORT {
        y.row(0).copy_from(x.row(indices.checked(0)));
    } else {
        gather_many(y, x, indices);
    }
    Ok(())
}

fn gather_many<T: Real>(y: Grid<T>, x: Grid<T>, indices: Indices) {
    /// A source this large is not in the L2 cache, and the hardware cannot guess its next row.
    const SCATTERED_BYTES: usize = 2 << 20;
    /// The cache lines to have under way.
    const LEAD_LINES: usize = 48;
    let streams = far::worth_streaming(y, 2 * y.bytes());
    pool::for_tiles(y.rows(), y.cols(), 3 * size_of::<T>(), |rows, cols| {
        let is_scattered = x.bytes() > SCATTERED_BYTES;
        let (y, x) = (y.block(0..y.rows(), cols.clone()), x.block(0..x.rows(), cols));
        with_simd!(row_bytes: y.cols() * size_of::<T>(), |simd| {
            // Copies, which the compiler knows that no store changes.
            let (y, x, indices) = (y, x, indices);
            let source = |row: usize| indices.checked(row.min(y.rows() - 1));
            if streams {
                for row in rows {
                    stream(simd, y.row(row), x.row(source(row)), x.row(source(row + 1)));
                }
            } else if is_scattered {
                let lines = (x.cols() * size_of::<T>()).min(far::LEAD_BYTES).div_ceil(LINE_BYTES);
                let lead = LEAD_LINES.div_ceil(lines);
                for row in rows {
                    let ahead = x.address_of(source(row + lead)).cast::<u8>();
                    for line in 0..lines {
                        memory::prefetch_to_l2(ahead.wrapping_add(line * LINE_BYTES));
                    }
                    copy(simd, y.row(row), x.row(indices.checked(row)));
                }
            } else {
                for row in rows {
                    copy(simd, y.row(row), x.row(indices.checked(row)));
                }
            }
        });
        if streams {
            memory::end_streaming();
        }
    });
}

pub fn gather_cols<T: Real>(y: Grid<T>, x: Grid<T>, indices: Indices, missing: f64) -> Result<()> {
    let (streams, missing) = (far::worth_streaming(y, 2 * y.bytes()), T::of(missing));
    pool::for_tiles(y.rows(), y.cols(), 6 * size_of::<T>(), |rows, cols| {
        let (y, x) = (y.block(rows.clone(), cols.clone()), x.row_range(rows));
        match indices {
            Indices::Narrow(column) => pick(y, x, column.block(cols, 0..1), missing, streams),
            Indices::Wide(column) => pick(y, x, column.block(cols, 0..1), missing, streams),
        }
    });
    Ok(())
}

fn pick<T: Real, I: Element + Into<i64>>(
    y: Grid<T>,
    x: Grid<T>,
    indices: Grid<I>,
    missing: T,
    streams: bool,
) {
    if streams && indices.is_packed() {
        return pick_far(y, x, indices.flattened().row(0), missing);
    }
    /// Rows that share one reading and one check of an index, if they fit in the L1 cache together.
    const GROUP: usize = 4;
    let grouped = if x.cols() * size_of::<T>() < 4096 { y.rows() / GROUP * GROUP } else { 0 };
    for first in (0..grouped).step_by(GROUP) {
        pick_in::<T, I, GROUP>(y, x, first, indices, missing);
    }
    for row in grouped..y.rows() {
        pick_in::<T, I, 1>(y, x, row, indices, missing);
    }
}

/// The hardware cannot guess scattered reads, so each row asks for the next.
fn pick_far<T: Real, I: Element + Into<i64>>(y: Grid<T>, x: Grid<T>, indices: Row<I>, missing: T) {
    with_simd!(move |simd| for row in 0..y.rows() {
        let (to, from, next) = (y.row(row), x.row(row), x.row((row + 1).min(x.rows() - 1)));
        far::stream(
            simd,
            to,
            #[inline(always)]
            |start| next.prefetch_at(start.min(next.len()), 0),
            #[inline(always)]
            |at| {
                let indices = indices.slice(at.index..at.index + at.count);
                at.vector_of(|lane| match indices.get(lane).into() as usize {
                    col if col < from.len() => from.get(col),
                    _ => {
                        std::hint::cold_path();
                        missing
                    }
                })
            },
        );
    });
    memory::end_streaming();
}

/// Does `N` rows from `first` on.
#[inline(always)]
fn pick_in<T: Real, I: Element + Into<i64>, const N: usize>(
    y: Grid<T>,
    x: Grid<T>,
    first: usize,
    indices: Grid<I>,
    missing: T,
) {
    let (y, x) = (y.block(first..first + N, 0..indices.rows()), x.row_range(first..first + N));
    for col in 0..indices.rows() {
        // A negative index becomes a huge one.
        let from = indices.get(col, 0).into() as usize;
        if from < x.cols() {
            (0..N).for_each(|row| y.set(row, col, x.get(row, from)));
        } else {
            std::hint::cold_path();
            (0..N).for_each(|row| y.set(row, col, missing));
        }
    }
}

pub fn splice<T: Real>(y: Grid<T>, x: Grid<T>, offsets: Indices) -> Result<()> {
    /// Rows that share one reading of the offsets.
    const GROUP: usize = 8;
    let (width, last_row) = (x.cols(), x.rows() as i64 - 1);
    pool::for_ranges(y.rows().div_ceil(GROUP), GROUP * 2 * y.cols() * size_of::<T>(), |groups| {
        with_simd!(|simd| for rows in groups.map(|group| pool::piece(group, GROUP, y.rows())) {
            let (x, mut block) = (x, 0);
            while block < offsets.len() {
                let top = offsets.get(block).saturating_add(rows.start as i64);
                // Packed rows at consecutive offsets are one run of cells.
                let room = if x.is_packed() && top >= 0 {
                    (last_row + 2 - rows.len() as i64).saturating_sub(top)
                } else {
                    0
                };
                let follows = |&k: &usize| {
                    (k as i64) < room && offsets.get(block + k) == offsets.get(block) + k as i64
                };
                let run = 1 + (1..offsets.len() - block).take_while(follows).count();
                let y = y.block(rows.clone(), block * width..y.cols().min((block + run) * width));
                let x = if run > 1 { x.windows(run) } else { x };
                for row in 0..y.rows() {
                    let from = top.saturating_add(row as i64).clamp(0, last_row);
                    copy(simd, y.row(row), x.row(from as usize));
                }
                block += run;
            }
        });
    });
    Ok(())
}
