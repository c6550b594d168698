//! Transposes on the stack whatever lies the wrong way for a kernel.

use super::super::unroll::unrolled;
use super::super::{STACK_BYTES, pack};
use super::{Cells, Small};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

/// The most rows of `a` that [`dots`] takes, and the most terms.
pub const FEW_ROWS: usize = 8;

pub const fn dot_terms<T>() -> usize {
    STACK_BYTES / size_of::<T>() / FEW_ROWS
}

/// The most terms that [`outer`] takes if it has to copy `b`.
pub const OUTER_TERMS: usize = 64;

/// For an `a` that is stored by columns.
#[inline(never)]
pub fn dots<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    let (mut small, mut stack) = (small.copy(), Stack::<STACK_BYTES>::new());
    assert!(small.m <= FEW_ROWS && small.k <= dot_terms::<T>());
    // SAFETY: so it fits.
    small.a = unsafe {
        as_rows(isa, stack.uninit::<T>().as_mut_ptr().cast(), small.a, [small.m, small.k])
    };
    super::dots::multiply(isa, &small);
}

/// For a `b` or a `c` that is stored by columns.
#[inline(never)]
pub fn outer<T: Real, R: Registers<T>>(isa: R, small: &Small<T>, splits: bool) {
    /// A row of the sums, and how many there are at a time.
    const SUM_BYTES: usize = 256;
    const HEIGHT: usize = 12;
    let (small, mut stack) = (small.copy(), Stack::<STACK_BYTES>::new());
    let (copies_b, copies_c) = (!small.b.has_rows(small.n), !small.c.has_rows(small.n));
    assert!(!copies_b || small.k <= OUTER_TERMS);
    let row_bytes = match (copies_b, copies_c, small.k) {
        (true, false, ..=8) => STACK_BYTES / 8,
        (true, false, ..=32) => STACK_BYTES / 32,
        (true, false, _) => STACK_BYTES / OUTER_TERMS,
        (true, true, _) => STACK_BYTES / OUTER_TERMS / 2,
        (false, ..) => SUM_BYTES,
    };
    let room = stack.uninit::<T>().as_mut_ptr().cast::<T>();
    let sums = Cells {
        first: room.wrapping_byte_add(STACK_BYTES / 2),
        down: SUM_BYTES / size_of::<T>(),
        across: 1,
    };
    for cols in pieces(small.n, row_bytes / size_of::<T>()) {
        let mut panel = small.cols(cols.start, cols.len());
        if copies_b {
            // SAFETY: k such rows fit, before any sums.
            panel.b = unsafe { as_rows(isa, room, panel.b, [panel.k, panel.n]) };
        }
        if !copies_c {
            super::outer::multiply(isa, &panel, splits);
            continue;
        }
        for tile in pieces(panel.m, HEIGHT).map(|rows| panel.rows(rows.start, rows.len())) {
            super::outer::multiply(isa, &Small { c: sums, beta: T::ZERO, ..tile }, splits);
            // SAFETY: those sums have just been written, and a vector starts at each `LANES`th.
            isa.enable(
                #[inline(always)]
                || unsafe { add_transposed(isa, &tile, sums) },
            );
        }
    }
}

/// A copy of a `rows × cols` factor that is stored by columns, with whole vectors in each row.
///
/// # Safety
/// `room` must have space for it.
#[inline(always)]
unsafe fn as_rows<T: Real, R: Registers<T>>(
    isa: R,
    room: *mut T,
    factor: Cells<T>,
    [rows, cols]: [usize; 2],
) -> Cells<T> {
    let (from, stride, down) = (factor.first, factor.across, cols.next_multiple_of(R::LANES));
    isa.enable(
        #[inline(always)]
        move || {
            for lanes in pieces(cols, R::LANES) {
                // SAFETY: each of these columns has `rows` cells, and the copy a vector for each.
                unsafe {
                    let (to, from) = (room.add(lanes.start), from.add(lanes.start * stride));
                    pack::transpose(isa, (to, down), (from, stride), [lanes.len(), rows]);
                }
            }
        },
    );
    Cells { first: room, down, across: 1 }
}

/// `c = sums + beta · c`, for a `c` that is stored by columns.
///
/// # Safety
/// `sums` must have the shape of `c`, with room for whole vectors.
#[inline(always)]
unsafe fn add_transposed<T: Real, R: Registers<T>>(isa: R, small: &Small<T>, sums: Cells<T>) {
    let (&Small { m, n, c, beta, .. }, side) = (small, segment_cells::<T>());
    let square = {
        #[inline(always)]
        |row: usize, cells: usize, col: usize, cols: usize| {
            let mut vectors = [isa.zero(); 4];
            unrolled!(i < segment_cells::<T>() => if i < cells {
                // SAFETY: the caller's promise.
                vectors[i] = unsafe { isa.load_masked(sums.at(row + i, col), isa.first(cols)) };
            });
            // Each vector now has every `side`th column, a segment for each.
            let vectors = pack::transposed(isa, vectors);
            unrolled!(j < segment_cells::<T>() => if j < cols {
                let (to, step, count, mut new) = (c.at(row, col + j), side * c.across, (cols - j).div_ceil(side), vectors[j]);
                // SAFETY: those columns of `c` have `cells` from `row` on.
                unsafe {
                    if beta != T::ZERO {
                        new = isa.mul_add(isa.load_segments(to, step, count, cells), isa.splat(beta), new);
                    }
                    isa.store_segments(to, step, count, cells, new);
                }
            });
        }
    };
    let strip = {
        #[inline(always)]
        |row: usize, cells: usize| {
            for cols in pieces(n, R::LANES) {
                square(row, cells, cols.start, cols.len());
            }
        }
    };
    for rows in pieces(m, side) {
        // A constant makes each move plain.
        match rows.len() {
            1 => strip(rows.start, 1),
            2 => strip(rows.start, 2),
            3 if side > 3 => strip(rows.start, 3),
            _ => strip(rows.start, side),
        }
    }
}
