//! Copies a few rows of `a` into the order in which [`dot_tile`](super::dot_tile) reads them.

use super::pack::transposed;
use super::product::Factor;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

/// Each row of the result has the vectors of one step, with zeros where `a` ends within one.
#[inline(always)]
pub fn pack<'r, T: Real, R: Registers<T>>(
    isa: R,
    room: RowMut<'r, T>,
    a: Factor<T>,
) -> Grid<'r, T> {
    let (height, span) = (R::SEGMENTS, segment_cells::<T>());
    let packed = room.as_grid(a.cols().div_ceil(span), a.rows().div_ceil(height) * R::LANES);
    isa.enable(
        #[inline(always)]
        move || match a.as_rows() {
            Some(a) => from_rows::<T, R>(isa, packed, a),
            None => from_columns(isa, packed, a.stored),
        },
    );
    packed.read_only()
}

#[inline(always)]
fn from_rows<T: Real, R: Registers<T>>(isa: R, packed: GridMut<T>, a: Grid<T>) {
    let (height, span) = (R::SEGMENTS, segment_cells::<T>());
    let (steps, tail) = (a.cols() / span, a.cols() % span);
    for rows in pieces(a.rows(), height) {
        let (to, a) =
            (packed.col_range(rows.start * span..rows.start * span + R::LANES), a.row_range(rows));
        // SAFETY: each row of `to` is a vector, for one step or the tail of `a`'s rows.
        unsafe {
            for step in 0..steps {
                let from = a.as_ptr().add(step * span);
                let vector = isa.load_segments(from, a.stride(), a.rows(), span);
                isa.store(to.address_of(step).cast_mut(), vector);
            }
            if tail > 0 {
                let mut vector = isa.zero();
                for row in 0..a.rows() {
                    let from = a.address_of(row).add(steps * span).wrapping_sub(row * span);
                    vector = isa.add(
                        vector,
                        isa.load_masked(from, isa.mask(((1 << tail) - 1) << (row * span))),
                    );
                }
                isa.store(to.address_of(steps).cast_mut(), vector);
            }
        }
    }
}

/// For an `a` that is stored transposed.
#[inline(always)]
fn from_columns<T: Real, R: Registers<T>>(isa: R, packed: GridMut<T>, stored: Grid<T>) {
    let span = segment_cells::<T>();
    for rows in pieces(packed.cols() / span, R::LANES) {
        let mask = isa.first(stored.cols().min(rows.end) - rows.start);
        for (step, terms) in pieces(stored.rows(), span).enumerate() {
            let mut vectors = [isa.zero(); 4];
            for (vector, term) in vectors[..span].iter_mut().zip(terms) {
                // SAFETY: the mask ends where the stored row does.
                *vector = unsafe { isa.load_masked(stored.address_of(term).add(rows.start), mask) };
            }
            // Each vector now has every `span`th row, a segment for each.
            for (row, vector) in
                transposed(isa, vectors).into_iter().enumerate().take(span.min(rows.len()))
            {
                // SAFETY: `packed` has a segment in this step for each of `rows`.
                unsafe {
                    let to = packed.address_of(step).add((rows.start + row) * span).cast_mut();
                    isa.store_segments(
                        to,
                        span * span,
                        (rows.len() - row).div_ceil(span),
                        span,
                        vector,
                    );
                }
            }
        }
    }
}
