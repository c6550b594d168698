//! Copies of the rows or columns that indices name.

use std::ops::Range;

use crate::base::element::Element;
use crate::base::error::Result;
use crate::cpu::engines::map::SHORT_ROW;
use crate::cpu::engines::parallel;
use crate::cpu::engines::streaming::{self, PREFETCH_BYTES};
use crate::cpu::grid::{Grid, GridMut, Indices, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::LINE_BYTES;
use crate::cpu::simd::memory::{self, Fence};
use crate::cpu::simd::{At, Real, Simd, each, lanes};

/// Where `memcpy` is the faster: below, its call costs too much, and above, it turns to `rep movsb`.
const MEMCPY_BYTES: Range<usize> = 512..2048;

/// Copies between rows that do not overlap.
#[inline(always)]
pub fn copy<T: Real, S: Simd>(simd: S, to: RowMut<T>, from: Row<T>) {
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
fn copy_vectors<T: Real, S: Simd, const N: usize>(to: RowMut<T>, from: Row<T>, ats: [At<T, S>; N]) {
    each(
        ats,
        #[inline(always)]
        |at| to.store(at, from.load(at)),
    );
}

/// Copies past the cache, asking for what lies ahead in `from` and then in `next`.
#[inline(always)]
fn stream<T: Real, S: Simd>(simd: S, fence: &Fence, to: RowMut<T>, from: Row<T>, next: Row<T>) {
    let (len, from) = (to.len(), from.first(to.len()));
    let distance = (2 * PREFETCH_BYTES / size_of::<T>()).min(len);
    next.prefetch_at(0, 0);
    streaming::write(
        simd,
        fence,
        to,
        #[inline(always)]
        |start| match (start + distance).checked_sub(len) {
            None => from.prefetch_at(start + distance, 0),
            Some(beyond) => next.prefetch_at(beyond, LINE_BYTES),
        },
        #[inline(always)]
        |at| from.load(at),
    );
}

#[inline(always)]
pub fn gather_rows<T: Real>(y: GridMut<T>, x: Grid<T>, indices: Indices) -> Result<()> {
    if y.rows() == 1 && y.cols() <= SHORT_ROW {
        y.row(0).copy_from(x.row(indices.checked(0)));
    } else {
        gather_many(y, x, indices);
    }
    Ok(())
}

fn gather_many<T: Real>(y: GridMut<T>, x: Grid<T>, indices: Indices) {
    /// A source this large is not in the L2 cache, and the hardware cannot guess its next row.
    const SCATTERED_BYTES: usize = 2 << 20;
    /// The cache lines to have under way.
    const PREFETCH_LINES: usize = 48;
    let streams = streaming::pays(y, 2 * y.bytes());
    let (views, shape) = ((y, Whole((x, indices))), [y.rows(), y.cols()]);
    parallel::for_tiles(
        views,
        shape,
        3 * size_of::<T>(),
        |rows, cols, (y, Whole((x, indices)))| {
            let (is_scattered, fence) = (x.bytes() > SCATTERED_BYTES, streams.then(Fence::new));
            let x = x.col_range(cols);
            with_simd!(row_bytes: y.cols() * size_of::<T>(), |simd| {
                // Copies, which the compiler knows that no store changes.
                let (y, x, indices, first) = (y, x, indices, rows.start);
                let source = |row: usize| indices.checked((first + row).min(indices.len() - 1));
                if let Some(fence) = &fence {
                    for row in 0..y.rows() {
                        stream(simd, fence, y.row(row), x.row(source(row)), x.row(source(row + 1)));
                    }
                } else if is_scattered {
                    let lines = (x.cols() * size_of::<T>()).min(PREFETCH_BYTES).div_ceil(LINE_BYTES);
                    let distance = PREFETCH_LINES.div_ceil(lines);
                    for row in 0..y.rows() {
                        let ahead = x.address_of(source(row + distance)).cast::<u8>();
                        for line in 0..lines {
                            memory::prefetch_to_l2(ahead.wrapping_add(line * LINE_BYTES));
                        }
                        copy(simd, y.row(row), x.row(indices.checked(first + row)));
                    }
                } else {
                    for row in 0..y.rows() {
                        copy(simd, y.row(row), x.row(indices.checked(first + row)));
                    }
                }
            });
        },
    );
}

pub fn gather_cols<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    indices: Indices,
    missing: f64,
) -> Result<()> {
    let (streams, missing) = (streaming::pays(y, 2 * y.bytes()), T::of(missing));
    let (views, shape) = ((y, Whole((x, indices))), [y.rows(), y.cols()]);
    parallel::for_tiles(
        views,
        shape,
        6 * size_of::<T>(),
        |rows, cols, (y, Whole((x, indices)))| {
            let x = x.row_range(rows);
            match indices {
                Indices::I32(column) => pick(y, x, column.block(cols, 0..1), missing, streams),
                Indices::I64(column) => pick(y, x, column.block(cols, 0..1), missing, streams),
            }
        },
    );
    Ok(())
}

fn pick<T: Real, I: Element + Into<i64>>(
    y: GridMut<T>,
    x: Grid<T>,
    indices: Grid<I>,
    missing: T,
    streams: bool,
) {
    if streams && indices.is_packed() {
        return pick_streamed(y, x, indices.flattened().row(0), missing);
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
fn pick_streamed<T: Real, I: Element + Into<i64>>(
    y: GridMut<T>,
    x: Grid<T>,
    indices: Row<I>,
    missing: T,
) {
    let fence = Fence::new();
    with_simd!(move |simd| for row in 0..y.rows() {
        let (to, from, next) = (y.row(row), x.row(row), x.row((row + 1).min(x.rows() - 1)));
        streaming::write(
            simd,
            &fence,
            to,
            #[inline(always)]
            |start| next.prefetch_at(start.min(next.len()), 0),
            #[inline(always)]
            |at| {
                let indices = indices.slice(at.index..at.index + at.count);
                at.vector_of(|lane| match indices.get(lane).into() as usize {
                    col if col < from.len() => from.get(col),
                    _ => {
                        rarely();
                        missing
                    }
                })
            },
        );
    });
}

/// Tells the compiler that a branch is seldom taken.
#[cold]
fn rarely() {}

/// Does `N` rows from `first` on.
#[inline(always)]
fn pick_in<T: Real, I: Element + Into<i64>, const N: usize>(
    y: GridMut<T>,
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
            rarely();
            (0..N).for_each(|row| y.set(row, col, missing));
        }
    }
}

pub fn splice<T: Real>(y: GridMut<T>, x: Grid<T>, offsets: Indices) -> Result<()> {
    /// Rows that share one reading of the offsets.
    const GROUP: usize = 8;
    let (width, last_row) = (x.cols(), x.rows() as i64 - 1);
    let (views, work) = ((y, Whole((x, offsets))), GROUP * 2 * y.cols() * size_of::<T>());
    parallel::for_row_groups(views, y.rows(), GROUP, work, |share, (y, Whole((x, offsets)))| {
        let groups = (0..y.rows().div_ceil(GROUP)).map(|k| parallel::piece(k, GROUP, y.rows()));
        with_simd!(|simd| for rows in groups {
            let (x, mut block) = (x, 0);
            while block < offsets.len() {
                let top = offsets.get(block).saturating_add((share.start + rows.start) as i64);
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
