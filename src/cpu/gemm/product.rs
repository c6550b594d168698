//! The operands of a product, and blocks of them.

use std::ops::Range;

use crate::base::settings::Transpose;
use crate::cpu::grid::{Access, Grid, GridMut};
use crate::cpu::simd::Real;

/// `c = alpha · a · b + beta · c`, where no extent is 0. With `beta == 0`, `c` is not read.
#[derive(Clone, Copy)]
pub struct Product<'a, T> {
    pub c: GridMut<'a, T>,
    pub alpha: T,
    pub a: Factor<'a, T>,
    pub b: Factor<'a, T>,
    pub beta: T,
}

impl<'a, T: Real> Product<'a, T> {
    /// m, n and k.
    #[inline(always)]
    pub fn shape(&self) -> [usize; 3] {
        [self.a.rows(), self.b.cols(), self.a.cols()]
    }

    #[inline(always)]
    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let (a, b) = (self.a.row_range(rows.clone()), self.b.col_range(cols.clone()));
        Self { c: self.c.block(rows, cols), a, b, ..*self }
    }

    #[inline(always)]
    pub fn without_b(&self) -> (GridMut<'a, T>, T, Factor<'a, T>, T) {
        (self.c, self.alpha, self.a, self.beta)
    }

    /// Some of the terms of each sum. All but the first add to what is there.
    #[inline(always)]
    pub fn terms(&self, depth: Range<usize>) -> Self {
        let beta = if depth.start == 0 { self.beta } else { T::ONE };
        Self { a: self.a.col_range(depth.clone()), b: self.b.row_range(depth), beta, ..*self }
    }
}

/// A factor of a product, as it is stored and as it is meant.
#[derive(Clone, Copy)]
pub struct Factor<'a, T> {
    pub stored: Grid<'a, T>,
    pub transpose: Transpose,
}

impl<'a, T: Real> Factor<'a, T> {
    #[inline(always)]
    pub fn of(stored: Grid<'a, T, impl Access>) -> Self {
        Self { stored: stored.read_only(), transpose: Transpose::No }
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { transpose: self.transpose.flipped(), ..self }
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.transpose.apply(self.stored.rows(), self.stored.cols()).0
    }

    #[inline(always)]
    pub fn cols(self) -> usize {
        self.transposed().rows()
    }

    /// The cells from one row to the next, and from one column to the next.
    #[inline(always)]
    pub fn steps(self) -> (usize, usize) {
        self.transpose.apply(self.stored.stride(), 1)
    }

    #[inline(always)]
    pub fn get(self, row: usize, col: usize) -> T {
        let (row, col) = self.transpose.apply(row, col);
        self.stored.get(row, col)
    }

    #[inline(always)]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        let stored = match self.transpose {
            Transpose::No => self.stored.row_range(rows),
            Transpose::Yes => self.stored.col_range(rows),
        };
        Self { stored, ..self }
    }

    #[inline(always)]
    pub fn col_range(self, cols: Range<usize>) -> Self {
        self.transposed().row_range(cols).transposed()
    }

    /// The factor as it is meant, if it is stored that way.
    #[inline(always)]
    pub fn as_rows(self) -> Option<Grid<'a, T>> {
        (self.transpose == Transpose::No).then_some(self.stored)
    }

    /// A column of consecutive cells is a transposed row, and far quicker to read as one.
    #[inline(always)]
    pub fn simplified(self) -> Self {
        if self.stored.cols() == 1 && self.stored.is_packed() {
            return Self { stored: self.stored.flattened(), ..self.transposed() };
        }
        self
    }
}

/// The least multiple of `unit` that cuts `len` into as few pieces as `most` does.
#[inline(always)]
pub fn even_step(len: usize, most: usize, unit: usize) -> usize {
    // A division would show in a small product.
    let step = match len {
        _ if len <= most => len,
        _ if len <= 2 * most => len.div_ceil(2),
        _ if len <= 3 * most => len.div_ceil(3),
        _ => len.div_ceil(len.div_ceil(most)),
    };
    step.next_multiple_of(unit)
}

/// The piece that follows `piece` in `0..len`. It is empty after the last.
#[inline(always)]
pub fn after(piece: &Range<usize>, len: usize) -> Range<usize> {
    piece.end..len.min(piece.end + piece.len())
}
