//! How to treat operands that are larger than the cache.

use std::ops::Range;

use super::grid::{Grid, Row};
use super::memory::{LINE_BYTES, line_cells};
use super::real::Real;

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

/// Cuts a row into its whole cache lines, to stream, and the cells around them, to store afterwards.
/// A line that got both kinds of store would go to memory twice.
#[inline(always)]
pub fn split<T: Real>(y: Row<T>) -> (Range<usize>, [Range<usize>; 2]) {
    let start = y.cells_before_aligned(LINE_BYTES);
    let end = y.len() - (y.len() - start) % line_cells::<T>();
    // An ordinary store that misses the cache holds up every store behind it.
    y.slice(end..y.len()).prefetch(0);
    (start..end, [0..start, end..y.len()])
}
