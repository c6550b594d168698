//! One row of an element-wise operation: its edges, its alignment and its stores.

use std::marker::PhantomData;

use super::Formula;
use crate::cpu::engines::streaming::{self, PREFETCH_BYTES};
use crate::cpu::grid::{Row, RowMut};
use crate::cpu::simd::memory::Fence;
use crate::cpu::simd::{At, Real, Simd, Vector, each, for_vectors, lanes};

/// The vectors in one iteration of the loop for a cheap formula.
const BLOCK: usize = 4;

/// What one input contributes to one row.
#[derive(Clone, Copy)]
pub enum Source<'a, T> {
    Cells(Row<'a, T>),
    Constant(T),
}

impl<'a, T: Real> Source<'a, T> {
    /// For a row of `len` cells.
    #[inline(always)]
    pub fn new(x: Row<'a, T>, len: usize, is_repeated: bool) -> Self {
        if is_repeated { Self::Constant(x.get(0)) } else { Self::Cells(x.first(len)) }
    }

    #[inline(always)]
    fn load<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        match self {
            Self::Cells(cells) => cells.load(at),
            Self::Constant(value) => Vector::splat(at.simd, value),
        }
    }

    #[inline(always)]
    fn block(self, start: usize, len: usize) -> Self {
        match self {
            Self::Cells(cells) => Self::Cells(cells.slice(start..start + len)),
            constant => constant,
        }
    }
}

/// One row of the output, and what it is made of.
#[derive(Clone, Copy)]
pub struct Line<'a, T, F, const N: usize, const K: usize> {
    y: RowMut<'a, T>,
    sources: [Source<'a, T>; N],
    scalars: [T; K],
    formula: PhantomData<F>,
}

impl<'a, T: Real, F: Formula<N, K>, const N: usize, const K: usize> Line<'a, T, F, N, K> {
    /// It triples the code, so only cheap formulas that are worth a variant for short rows get it.
    const UNROLLS: bool = F::SHORT_ROWS && !F::COSTLY;

    #[inline(always)]
    pub fn new(y: RowMut<'a, T>, sources: [Source<'a, T>; N], scalars: [T; K]) -> Self {
        Self { y, sources, scalars, formula: PhantomData }
    }

    #[inline(always)]
    pub fn apply<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let cells = each(
            self.sources,
            #[inline(always)]
            |source| source.load(at),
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
    fn prefetch(self, index: usize) {
        for source in self.sources {
            if let Source::Cells(cells) = source {
                cells.prefetch_at(index, PREFETCH_BYTES);
            }
        }
    }

    #[inline(always)]
    pub fn store<S: Simd>(self, simd: S) {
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
        if Self::UNROLLS && aligned.index > 0 && len >= 4 * BLOCK * width {
            let head = self.apply(At::full(simd, 0));
            y.store(aligned, self.apply(aligned));
            y.store(At::full(simd, 0), head);
            done = aligned.index + width;
        }
        while Self::UNROLLS && done + BLOCK * width <= last.index {
            done = self.store_block(simd, done);
        }
        let tail = self.apply(last);
        if Self::UNROLLS && done + BLOCK * width <= len {
            done = self.store_block(simd, done);
        }
        while done < last.index {
            let at = At::full(simd, done);
            if F::COSTLY {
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
    pub fn stream<S: Simd>(self, simd: S, fence: &Fence) {
        streaming::write(
            simd,
            fence,
            self.y,
            #[inline(always)]
            |start| self.prefetch(start),
            #[inline(always)]
            |at| self.apply(at),
        );
    }
}
