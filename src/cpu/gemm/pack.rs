//! Copies the factors into the order in which [`outer_tile`](super::outer_tile) reads them.

use super::panels::{HEIGHT, Packed, Strips, most_vectors, width};
use super::product::Factor;
use super::unroll::unrolled;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::scratch::line_cells;
use crate::cpu::simd::registers::{Registers, segment_cells};
use crate::cpu::simd::{Real, memory};

/// The rows that are copied together, so that both sides are read and written in runs.
const RUN: usize = 8;

/// Copies `b` into `room`, with zeros to fill its last vector.
#[inline(always)]
pub fn panels<'r, T: Real, R: Registers<T>>(
    isa: R,
    room: RowMut<'r, T>,
    b: Factor<T>,
) -> Packed<'r, T> {
    let packed = Packed::over(isa, room, b.rows(), b.cols());
    isa.enable(
        #[inline(always)]
        || match b.as_rows() {
            Some(b) => {
                for rows in pieces(b.rows(), RUN) {
                    for (panel, cols) in packed.iter() {
                        copy(isa, panel.row_range(rows.clone()), b.block(rows.clone(), cols));
                    }
                }
            }
            None => {
                for (panel, cols) in packed.iter() {
                    for lanes in pieces(cols.len(), R::LANES) {
                        let from = b.stored.row_range(cols.clone()).row_range(lanes.clone());
                        into_lanes(isa, panel.col_range(lanes.start..lanes.start + R::LANES), from);
                    }
                }
            }
        },
    );
    packed
}

#[inline(always)]
fn copy<T: Real, R: Registers<T>>(isa: R, to: GridMut<T>, from: Grid<T>) {
    assert!(to.rows() == from.rows() && to.cols() >= from.cols().next_multiple_of(R::LANES));
    let stride = from.stride();
    let (whole, tail) = (from.cols() / R::LANES, from.cols() % R::LANES);
    for row in 0..to.rows() {
        let (to, from) = (to.address_of(row).cast_mut(), from.address_of(row));
        for line in 0..width::<T, R>().div_ceil(line_cells::<T>()) {
            memory::prefetch_to_l2(
                from.wrapping_add(RUN * stride + line * line_cells::<T>()).cast(),
            );
        }
        // SAFETY: `to` has room for each vector that starts in the row.
        unsafe {
            unrolled!(j < most_vectors::<T, R>(HEIGHT) => if j < whole {
                isa.store(to.add(j * R::LANES), isa.load(from.add(j * R::LANES)));
            });
            if tail > 0 {
                let at = whole * R::LANES;
                isa.store(to.add(at), isa.load_masked(from.add(at), isa.first(tail)));
            }
        }
    }
}

/// Each row of `from` becomes a lane of `to`, which is one vector wide. Any other lanes become 0.
#[inline(always)]
pub fn into_lanes<T: Real, R: Registers<T>>(isa: R, to: GridMut<T>, from: Grid<T>) {
    assert!(to.cols() == R::LANES && from.rows() <= R::LANES && to.rows() == from.cols());
    let shape = [from.rows(), from.cols()];
    // SAFETY: the shapes agree.
    unsafe {
        transpose(isa, (to.as_ptr().cast_mut(), to.stride()), (from.as_ptr(), from.stride()), shape)
    }
}

/// [`into_lanes`] from pointers with their strides.
///
/// # Safety
/// `from` must have `rows` rows of `len` cells, and `to` must have `len` rows of one vector.
#[inline(always)]
pub unsafe fn transpose<T: Real, R: Registers<T>>(
    isa: R,
    (to, to_stride): (*mut T, usize),
    (from, stride): (*const T, usize),
    [rows, len]: [usize; 2],
) {
    let side = segment_cells::<T>();
    // Loads put whole segments in their places, which leaves only shuffles within segments.
    let square = {
        #[inline(always)]
        |rows: usize, first: usize, cells: usize| {
            let mut vectors = [isa.zero(); 4];
            unrolled!(row < segment_cells::<T>() => if row < rows {
                let (from, count) = (from.wrapping_add(row * stride + first), (rows - row).div_ceil(side));
                // SAFETY: every `side`th row from this one on has `cells` cells from `first`.
                vectors[row] = unsafe { isa.load_segments(from, side * stride, count, cells) };
            });
            let vectors = transposed(isa, vectors);
            unrolled!(row < segment_cells::<T>() => if row < cells {
                // SAFETY: the row is in `to`.
                unsafe { isa.store(to.add((first + row) * to_stride), vectors[row]) };
            });
        }
    };
    let squares = {
        #[inline(always)]
        |rows: usize| match len {
            1 => square(rows, 0, 1),
            2 if side > 2 => square(rows, 0, 2),
            3 if side > 3 => square(rows, 0, 3),
            // The last square overlaps the one before.
            _ => {
                for terms in pieces(len, side) {
                    square(rows, terms.end - side, side);
                }
            }
        }
    };
    // The same call, but the compiler knows that every segment is there.
    if rows == R::LANES { squares(R::LANES) } else { squares(rows) }
}

/// Transposes the square that the first vectors make in each segment.
#[inline(always)]
pub fn transposed<T: Real, R: Registers<T>>(isa: R, mut vectors: [R::Vector; 4]) -> [R::Vector; 4] {
    let side = segment_cells::<T>();
    for _ in 0..side.ilog2() {
        let before = vectors;
        for k in 0..side / 2 {
            [vectors[2 * k], vectors[2 * k + 1]] = isa.interleave(before[k], before[k + side / 2]);
        }
    }
    vectors
}

/// Stacks the strips of a transposed `a`, whose every step would otherwise touch another cache line.
#[inline(never)]
pub fn strips<'r, T: Real>(room: RowMut<'r, T>, stored: Grid<T>) -> Strips<'r, T> {
    let (depth, rows) = (stored.rows(), stored.cols());
    let (packed, strips) = Strips::packed(room, rows, depth);
    // A copy of a fixed length is a move or two, so a lower strip may as well take the next one's first.
    let height = strips.rows.step;
    let whole = (rows + height).saturating_sub(HEIGHT) / height;
    for step in 0..depth {
        let from = stored.row(step);
        from.prefetch(RUN * stored.stride() * size_of::<T>());
        for strip in 0..whole {
            // SAFETY: the row has `HEIGHT` cells from this strip's first, and so has each of `packed`.
            unsafe {
                let to = packed.address_of(strip * depth + step).cast_mut();
                to.copy_from_nonoverlapping(stored.address_of(step).add(strip * height), HEIGHT);
            }
        }
        if whole < strips.rows.count {
            let to = packed.row(whole * depth + step);
            (0..HEIGHT).for_each(|i| to.set(i, from.get((whole * height + i).min(rows - 1))));
        }
    }
    strips
}
