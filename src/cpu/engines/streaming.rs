//! Non-temporal stores and prefetching, for operands that are larger than the cache.

use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::scratch::{LINE_BYTES, line_cells};
use crate::cpu::simd::memory::Fence;
use crate::cpu::simd::{At, Real, Simd, Vector, for_vectors};

/// A call that touches this much finds little of it in the cache, and leaves little there.
const UNCACHED_BYTES: usize = 28 << 20;

/// A shorter row has too few whole cache lines.
const SHORTEST_ROW_BYTES: usize = 1024;

/// How far ahead to prefetch. The hardware's own guesses stay too close.
pub const PREFETCH_BYTES: usize = 1024;

/// Whether to write `y` past the cache, in a call that touches `bytes` in all and does not read `y`.
/// That saves reading each line first, a third of the traffic of a copy.
#[inline(always)]
pub fn pays<T: Real>(y: GridMut<T>, bytes: usize) -> bool {
    bytes >= UNCACHED_BYTES && y.cols() * size_of::<T>() >= SHORTEST_ROW_BYTES
}

/// Sets a row past the cache. `prefetch` hears where each cache line starts, and asks for later input.
#[inline(always)]
pub fn write<T: Real, S: Simd>(
    simd: S,
    fence: &Fence,
    y: RowMut<T>,
    prefetch: impl Fn(usize),
    value: impl Fn(At<T, S>) -> Vector<T, S>,
) {
    let (first, line) = (y.cells_before_aligned(LINE_BYTES), line_cells::<T>());
    let end = y.len() - (y.len() - first) % line;
    // An ordinary store that misses the cache holds up every store behind it.
    y.slice(end..y.len()).prefetch(0);
    for start in (first..end).step_by(line) {
        prefetch(start);
        y.slice(start..start + line).stream(
            simd,
            fence,
            #[inline(always)]
            |at| value(at.moved_to(start + at.index)),
        );
    }
    // Only whole lines are streamed: one that got both kinds of store would go to memory twice.
    for edge in [0..first, end..y.len()] {
        for_vectors!(at: T, simd, edge => y.store(at, value(at)));
    }
}
