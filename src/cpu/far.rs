//! How to treat operands that are larger than the cache.

use super::grid::{Grid, Row};
use super::memory::{LINE_BYTES, line_cells};
use super::real::Real;
use super::vector::{At, Simd, Vector, for_vectors};

/// A call that touches this much finds little of it in the cache, and leaves little there.
const FAR_BYTES: usize = 28 << 20;

/// A shorter row has too few whole cache lines.
const SHORTEST_ROW_BYTES: usize = 1024;

/// How far ahead to ask for input. The hardware's own guesses stay too close.
pub const LEAD_BYTES: usize = 1024;

/// Whether to write `y` past the cache, in a call that touches `bytes` in all and does not read `y`.
/// That saves reading each line first, a third of the traffic of a copy.
///
/// A task that streams ends with [`super::memory::end_streaming`].
#[inline(always)]
pub fn worth_streaming<T: Real>(y: Grid<T>, bytes: usize) -> bool {
    bytes >= FAR_BYTES && y.cols() * size_of::<T>() >= SHORTEST_ROW_BYTES
}

/// Sets a row past the cache. `ask_ahead` hears where each cache line starts, to prefetch for later ones.
#[inline(always)]
pub fn stream<T: Real, S: Simd>(
    simd: S,
    y: Row<T>,
    ask_ahead: impl Fn(usize),
    value: impl Fn(At<T, S>) -> Vector<T, S>,
) {
    let (first, line) = (y.cells_before_aligned(LINE_BYTES), line_cells::<T>());
    let end = y.len() - (y.len() - first) % line;
    // An ordinary store that misses the cache holds up every store behind it.
    y.slice(end..y.len()).prefetch(0);
    for start in (first..end).step_by(line) {
        ask_ahead(start);
        y.slice(start..start + line).stream(
            simd,
            #[inline(always)]
            |at| value(at.moved_to(start + at.index)),
        );
    }
    // Only whole lines are streamed: one that got both kinds of store would go to memory twice.
    for edge in [0..first, end..y.len()] {
        for_vectors!(at: T, simd, edge => y.store(at, value(at)));
    }
}
