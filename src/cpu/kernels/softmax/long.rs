//! A row that outgrows the cache, in two passes where the plain way takes three.
//!
//! Each piece is shifted by its own maximum while it is in the cache. The second pass makes up for that.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::{WORK, loose_max, prefetch_distance, sum_of_powers};
use crate::cpu::engines::parallel;
use crate::cpu::engines::streaming::PREFETCH_BYTES;
use crate::cpu::grid::{Row, RowMut, Views};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real, Vector, for_vectors, math};

/// The shortest such row. With its output, it is most of an L2 cache.
pub const ROW_BYTES: usize = 192 << 10;

/// A piece and the next fit in the L1 cache,
const PIECE_BYTES: usize = 8 << 10;

/// unless that would make more than these.
const MAX_PIECES: usize = 512;

/// The parts of a piece's summary.
const MAX: usize = 0;
const SUM: usize = 1;

pub fn forward<T: Real, const LOG: bool>(y: RowMut<T>, x: Row<T>) {
    let step =
        (PIECE_BYTES / size_of::<T>()).max(x.len().div_ceil(MAX_PIECES)).next_multiple_of(64);
    let (count, bytes) = (x.len().div_ceil(step), step * size_of::<T>());
    // Each piece of a task: its number in the row, and its columns in the task.
    let pieces = |cols: Range<usize>| {
        let len = cols.len();
        (cols.start / step..)
            .zip((0..len.div_ceil(step)).map(move |k| parallel::piece(k, step, len)))
    };
    let summaries = [const { [const { AtomicU64::new(0) }; 2] }; MAX_PIECES];
    let summary = |index: usize, part: usize| T::with_bits(summaries[index][part].load(Relaxed));

    let distances = Some([PREFETCH_BYTES, prefetch_distance(x.as_grid(1, step))]);
    parallel::for_col_groups((y, x), x.len(), step, bytes * WORK, |cols, views| {
        with_simd!(|simd| for (index, cols) in pieces(cols) {
            let (y, x) = views.cut_cols(cols);
            let max = loose_max(simd, x);
            // A piece of -inf has no share, but need not spoil the row.
            let shift = if max == T::of(f64::NEG_INFINITY) { T::ZERO } else { max };
            let sum = sum_of_powers::<T, _, LOG>(y, x, Vector::splat(simd, shift), distances);
            summaries[index][MAX].store(max.bits(), Relaxed);
            summaries[index][SUM].store(sum.bits(), Relaxed);
        })
    });

    let maxima = (0..count).map(|index| summary(index, MAX));
    let max = maxima.fold(T::of(f64::NEG_INFINITY), |a, b| if b > a { b } else { a });
    let sum = with_simd!(|simd| {
        let mut total = Compensated::zero(simd);
        for_vectors!(at: T, simd, 0..count => {
            let own_max = at.vector_of(|lane| summary(at.index + lane, MAX));
            let own_sum = at.vector_of(|lane| summary(at.index + lane, SUM));
            let share = math::exp_nonpositive(own_max - Vector::splat(simd, max));
            total = total.plus(at.padded(own_sum * share, 0.0))
        });
        total.total().sum_lanes()
    });

    parallel::for_col_groups((y, x), x.len(), step, bytes * 2, |cols, views| {
        with_simd!(|simd| for (index, cols) in pieces(cols) {
            let (y, x) = views.cut_cols(cols);
            let (max, sum) = (Vector::splat(simd, max), Vector::splat(simd, sum));
            let own_max = Vector::splat(simd, summary(index, MAX));
            let by = if LOG { math::log(sum) } else { math::exp_nonpositive(own_max - max) / sum };
            y.write_with(
                simd,
                #[inline(always)]
                |at| if LOG { (x.load(at) - max) - by } else { y.load(at) * by },
            );
        })
    });
}
