//! One row of an element-wise operation: its edges, its alignment and its stores.

use std::marker::PhantomData;

use crate::cpu::far;
use crate::cpu::formulas::Formula;
use crate::cpu::grid::Row;
use crate::cpu::memory::line_cells;
use crate::cpu::real::Real;
use crate::cpu::vector::{At, Simd, Vector, each, for_vectors, lanes};

/// The vectors in one turn of the loop for a short formula.
pub const BLOCK: usize = 4;

/// What one input contributes to one row. Cell `i` is `cells[i & mask]`, which needs no branch.
#[derive(Clone, Copy)]
pub struct Source<T> {
    cells: Row<T>,
    mask: usize,
}

impl<T: Real> Source<T> {
    #[inline(always)]
    pub fn cells(cells: Row<T>) -> Self {
        Self { cells, mask: usize::MAX }
    }

    /// Fills `block` with the value, to be read again at every position.
    #[inline(always)]
    pub fn constant<S: Simd>(simd: S, value: T, block: Row<T>) -> Self {
        let len = (BLOCK * lanes::<T, S>(simd)).max(line_cells::<T>());
        for_vectors!(at: T, simd, 0..len => block.store(at, Vector::splat(simd, value)));
        Self { cells: block, mask: 0 }
    }

    /// No more cells than a constant has.
    #[inline(always)]
    fn block(self, start: usize, len: usize) -> Self {
        let start = start & self.mask;
        Self::cells(self.cells.slice(start..start + len))
    }
}

/// One row of the output, and what it is made of.
#[derive(Clone, Copy)]
pub struct Line<T, F, const N: usize, const K: usize> {
    y: Row<T>,
    sources: [Source<T>; N],
    scalars: [T; K],
    formula: PhantomData<F>,
}

impl<T: Real, F: Formula<N, K>, const N: usize, const K: usize> Line<T, F, N, K> {
    #[inline(always)]
    pub fn new(y: Row<T>, sources: [Source<T>; N], scalars: [T; K]) -> Self {
        Self { y, sources, scalars, formula: PhantomData }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let cells = each(
            self.sources,
            #[inline(always)]
            |source| source.cells.load(at.moved_to(at.index & source.mask)),
        );
        F::apply(
            cells,
            each(
                self.scalars,
                #[inline(always)]
                |value| Vector::splat(at.simd, value),
            ),
        )
    }

    /// A few vectors from `start` on, with their bounds checked once.
    #[inline(always)]
    fn block(self, start: usize, len: usize) -> Self {
        let sources = each(
            self.sources,
            #[inline(always)]
            |source| source.block(start, len),
        );
        Self { y: self.y.slice(start..start + len), sources, ..self }
    }

    #[inline(always)]
    pub fn write<S: Simd, const STREAMS: bool>(self, simd: S) {
        if STREAMS { self.stream(simd) } else { self.store(simd) }
    }

    #[inline(always)]
    fn prefetch(self, index: usize) {
        for source in self.sources {
            source.cells.prefetch_at(index & source.mask, far::LEAD_BYTES);
        }
    }

    #[inline(always)]
    fn store<S: Simd>(self, simd: S) {
        let (y, len, width) = (self.y, self.y.len(), lanes::<T, S>(simd));
        if len < width {
            let at = At::tail(simd, 0..len);
            return y.store(at, self.apply(at));
        }
        // An edge is a whole vector that overlaps its neighbour, which is cheaper than a partial one.
        // It is read before the neighbour is written, in case the output is an input, but no sooner:
        // a read out of order would upset the hardware's prefetching.
        let (last, mut done) = (At::full(simd, len - width), 0);
        let aligned = At::full(simd, y.cells_before_aligned(size_of::<Vector<T, S>>()));
        if F::EFFORT == 0 && aligned.index > 0 && len >= 4 * BLOCK * width {
            let head = self.apply(At::full(simd, 0));
            y.store(aligned, self.apply(aligned));
            y.store(At::full(simd, 0), head);
            done = aligned.index + width;
        }
        while F::EFFORT == 0 && done + BLOCK * width <= last.index {
            done = self.store_block(simd, done);
        }
        let tail = self.apply(last);
        if F::EFFORT == 0 && done + BLOCK * width <= len {
            done = self.store_block(simd, done);
        }
        while done < last.index {
            let at = At::full(simd, done);
            if F::EFFORT > 0 {
                self.prefetch(done);
            }
            y.store(at, self.apply(at));
            done += width;
        }
        y.store(last, tail);
    }

    /// Returns where the block ends.
    #[inline(always)]
    fn store_block<S: Simd>(self, simd: S, start: usize) -> usize {
        let len = BLOCK * lanes::<T, S>(simd);
        let block = self.block(start, len);
        for_vectors!(at: T, simd, 0..len => block.y.store(at, block.apply(at)));
        start + len
    }

    #[inline(always)]
    fn stream<S: Simd>(self, simd: S) {
        let (line, (lines, edges)) = (line_cells::<T>(), far::split(self.y));
        for start in lines.step_by(line) {
            let block = self.block(start, line);
            block.prefetch(0);
            block.y.stream(
                simd,
                #[inline(always)]
                |at| block.apply(at),
            );
        }
        for edge in edges {
            for_vectors!(at: T, simd, edge => self.y.store(at, self.apply(at)));
        }
    }
}
