//! A row that outgrows the cache, in two passes where the plain way takes three.
//!
//! Each piece is shifted by its own maximum while it is in the cache. The second pass makes up for that.

use super::{WORK, lead, loose_max, sum_of_powers};
use crate::cpu::far::LEAD_BYTES;
use crate::cpu::grid::Row;
use crate::cpu::isa::with_simd;
use crate::cpu::real::Real;
use crate::cpu::scratch::Stack;
use crate::cpu::vector::Vector;
use crate::cpu::{fold, math, pool};

/// The shortest such row. With its output, it is most of an L2 cache.
pub const ROW_BYTES: usize = 192 << 10;

/// A piece and the next fit in the L1 cache,
const PIECE_BYTES: usize = 8 << 10;

/// unless that would make more than these.
const MAX_PIECES: usize = 1024;

pub fn forward<T: Real, const LOG: bool>(y: Row<T>, x: Row<T>) {
    let step =
        (PIECE_BYTES / size_of::<T>()).max(x.len().div_ceil(MAX_PIECES)).next_multiple_of(64);
    let (count, bytes) = (x.len().div_ceil(step), step * size_of::<T>());
    let piece = |row: Row<T>, index| row.slice(pool::piece(index, step, row.len()));
    let mut room = [const { Stack::<T, MAX_PIECES>::new() }; 2];
    let [maxima, sums] = room.each_mut().map(|room| Row::over(room.zeroed(count)));

    let leads = Some([LEAD_BYTES, lead(x.as_grid(1, step))]);
    pool::for_ranges(count, bytes * WORK, |pieces| {
        with_simd!(|simd| for index in pieces {
            let (y, x) = (piece(y, index), piece(x, index));
            let max = loose_max(simd, x);
            // A piece of -inf has no share, but need not spoil the row.
            let shift = if max == T::of(f64::NEG_INFINITY) { T::ZERO } else { max };
            maxima.set(index, max);
            sums.set(index, sum_of_powers::<T, _, LOG>(y, x, Vector::splat(simd, shift), leads));
        })
    });

    let (max, sum) = with_simd!(|simd| {
        let max = loose_max(simd, maxima);
        let sum = fold::sum(
            simd,
            [maxima, sums],
            #[inline(always)]
            |[maxima, sums], at| {
                sums.load(at) * math::exp_nonpositive(maxima.load(at) - Vector::splat(simd, max))
            },
        );
        (max, sum)
    });

    pool::for_ranges(count, bytes * 2, |pieces| {
        with_simd!(|simd| for index in pieces {
            let (y, x) = (piece(y, index), piece(x, index));
            let (max, sum) = (Vector::splat(simd, max), Vector::splat(simd, sum));
            let own_max = Vector::splat(simd, maxima.get(index));
            let by = if LOG { math::log(sum) } else { math::exp_nonpositive(own_max - max) / sum };
            y.write_with(
                simd,
                #[inline(always)]
                |at| if LOG { (x.load(at) - max) - by } else { y.load(at) * by },
            );
        })
    });
}
