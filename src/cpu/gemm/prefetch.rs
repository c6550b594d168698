//! Fetches the next block of an operand while a micro-kernel works on this one.
//!
//! A burst of prefetches stalls as a burst of loads does, so they go out a few at a time, between the
//! multiply-adds.

use crate::cpu::grid::{Access, Grid};
use crate::cpu::platform::scratch::LINE_BYTES;
use crate::cpu::simd::{Real, memory};

/// A micro-kernel advances its prefetchers once in a round of this many steps.
pub const UNROLL: usize = 4;

/// A place in a block's cache lines, row after row.
#[derive(Clone, Copy)]
pub struct Prefetcher {
    line: usize,
    row_end: usize,
    row_bytes: usize,
    stride_bytes: usize,
    rows_left: usize,
}

impl Prefetcher {
    pub const DONE: Self =
        Self { line: 0, row_end: 0, row_bytes: 0, stride_bytes: 0, rows_left: 0 };

    #[inline(always)]
    pub fn over<T: Real>(block: Grid<T, impl Access>) -> Self {
        if block.bytes() == 0 {
            return Self::DONE;
        }
        let block = if block.is_packed() { block.flattened() } else { block };
        let (start, row_bytes) = (block.as_ptr().addr(), block.row_bytes());
        Self {
            line: start & !(LINE_BYTES - 1),
            row_end: start + row_bytes,
            row_bytes,
            stride_bytes: block.stride() * size_of::<T>(),
            rows_left: block.rows(),
        }
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.rows_left == 0
    }

    /// Asks for the next `LINES`, which may run past the end of a row.
    #[inline(always)]
    pub fn advance<const LINES: usize>(&mut self) {
        if self.is_done() {
            return;
        }
        for line in 0..LINES {
            memory::prefetch_to_l2(std::ptr::without_provenance(self.line + line * LINE_BYTES));
        }
        self.line += LINES * LINE_BYTES;
        if self.line >= self.row_end {
            self.rows_left -= 1;
            self.row_end += self.stride_bytes;
            self.line = (self.row_end - self.row_bytes) & !(LINE_BYTES - 1);
        }
    }
}
