//! The factors as [`outer_tile`](super::outer_tile) sees them, packed or where they lie: `a` in strips
//! as high as a tile, and `b` in panels as wide as one.

use std::marker::PhantomData;
use std::ops::Range;

use super::product::{Factor, even_step};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The most rows of a tile.
pub const HEIGHT: usize = 6;

/// How many long rows are read in place at a time. The hardware follows only so many.
pub const STREAMS: usize = 32;

/// How far ahead a packed panel is prefetched.
pub const LEAD_BYTES: usize = 512;

/// The most vectors across a tile. A low one needs more, for enough sums to be under way at once.
pub const fn most_vectors<T: Real, R: Registers<T>>(rows: usize) -> usize {
    match rows {
        1 => 8,
        2 => 4,
        _ => R::COUNT / 8,
    }
}

/// The most columns of a packed panel.
pub const fn width<T: Real, R: Registers<T>>() -> usize {
    most_vectors::<T, R>(HEIGHT) * R::LANES
}

/// `len` rows or columns in `count` tiles. Nine vectors make three even ones, not 4 + 4 + 1.
#[derive(Clone, Copy)]
pub struct Tiling {
    pub len: usize,
    pub step: usize,
    pub count: usize,
}

impl Tiling {
    #[inline(always)]
    fn of(len: usize, most: usize, unit: usize) -> Self {
        Self { len, step: even_step(len, most, unit), count: len.div_ceil(most) }
    }

    /// The whole tiles and then any smaller one, each with its extent.
    #[inline(always)]
    pub fn runs(self) -> impl Iterator<Item = (Range<usize>, usize)> {
        let whole = self.count - usize::from(self.count * self.step > self.len);
        let runs = [(0..whole, self.step), (whole..self.count, self.len - whole * self.step)];
        runs.into_iter().filter(|(tiles, _)| !tiles.is_empty())
    }
}

#[derive(Clone, Copy)]
pub struct Strips<'a, T> {
    first: *const T,
    strip_cells: usize,
    /// The cells from one row to the next, and from one column to the next.
    pub(super) steps: (usize, usize),
    pub(super) rows: Tiling,
    pub(super) depth: usize,
    borrow: PhantomData<Grid<'a, T>>,
}

impl<'a, T: Real> Strips<'a, T> {
    #[inline(always)]
    pub fn in_place(a: Factor<'a, T>) -> Self {
        let (steps, rows) = (a.steps(), Tiling::of(a.rows(), HEIGHT, 1));
        let (first, strip_cells) = (a.stored.as_ptr(), rows.step * steps.0);
        Self { first, strip_cells, steps, rows, depth: a.cols(), borrow: PhantomData }
    }

    /// Strips one below the other, each transposed, and the grid to write them to.
    #[inline(always)]
    pub fn packed(room: RowMut<'a, T>, rows: usize, depth: usize) -> (GridMut<'a, T>, Self) {
        let rows = Tiling::of(rows, HEIGHT, 1);
        let cells = room.as_grid(rows.count * depth, HEIGHT);
        let (first, strip_cells) = (cells.as_ptr(), depth * HEIGHT);
        (cells, Self { first, strip_cells, steps: (1, HEIGHT), rows, depth, borrow: PhantomData })
    }

    #[inline(always)]
    pub fn strip(&self, index: usize) -> *const T {
        self.first.wrapping_add(index * self.strip_cells)
    }
}

#[derive(Clone, Copy)]
pub struct Panels<'a, T> {
    first: *const T,
    pub(super) panel_cells: usize,
    /// Whether whole vectors may be read where the columns end within one.
    pub(super) is_padded: bool,
    pub(super) stride: usize,
    /// The L1 cache holds no panel, so each step asks for the cells this far ahead.
    pub(super) lead: usize,
    pub(super) cols: Tiling,
    pub(super) depth: usize,
    borrow: PhantomData<Grid<'a, T>>,
}

impl<'a, T: Real> Panels<'a, T> {
    #[inline(always)]
    pub fn in_place<R: Registers<T>>(_: R, b: Grid<'a, T>, rows: usize) -> Self {
        let tiling = |rows| Tiling::of(b.cols(), most_vectors::<T, R>(rows) * R::LANES, R::LANES);
        // With a constant in each arm, none has to divide.
        let cols = match rows {
            1 => tiling(1),
            2 => tiling(2),
            _ => tiling(HEIGHT),
        };
        let (first, stride, depth) = (b.as_ptr(), b.stride(), b.rows());
        // A few long rows are streams, which lead on into the next panel.
        let lead = if depth <= STREAMS { 256 / size_of::<T>() } else { 4 * stride };
        Self {
            first,
            panel_cells: cols.step,
            is_padded: false,
            stride,
            lead,
            cols,
            depth,
            borrow: PhantomData,
        }
    }

    #[inline(always)]
    pub fn address_of(&self, index: usize) -> *const T {
        self.first.wrapping_add(index * self.panel_cells)
    }
}

/// Room for the panels of a factor, one below the other.
#[derive(Clone, Copy)]
pub struct Packed<'a, T> {
    cells: GridMut<'a, T>,
    pub(super) cols: Tiling,
    depth: usize,
}

impl<'a, T: Real> Packed<'a, T> {
    /// The room that a `depth × cols` factor takes.
    #[inline(always)]
    pub fn cells<R: Registers<T>>(_: R, depth: usize, cols: usize) -> usize {
        let cols = Tiling::of(cols, width::<T, R>(), R::LANES);
        depth.saturating_mul(cols.count * cols.step)
    }

    #[inline(always)]
    pub fn over<R: Registers<T>>(_: R, room: RowMut<'a, T>, depth: usize, cols: usize) -> Self {
        let cols = Tiling::of(cols, width::<T, R>(), R::LANES);
        Self { cells: room.as_grid(cols.count * depth, cols.step), cols, depth }
    }

    /// The columns of a panel.
    pub fn width(&self) -> usize {
        self.cols.step
    }

    #[inline(always)]
    pub(super) fn cells_of(&self, panels: Range<usize>) -> GridMut<'a, T> {
        self.cells.row_range(panels.start * self.depth..panels.end * self.depth)
    }

    /// Each panel, with the columns of the factor that it holds.
    #[inline(always)]
    pub(super) fn iter(&self) -> impl Iterator<Item = (GridMut<'a, T>, Range<usize>)> {
        let cols = pieces(self.cols.len, self.cols.step);
        cols.enumerate().map(|(index, cols)| (self.cells_of(index..index + 1), cols))
    }

    #[inline(always)]
    pub(super) fn panels(&self, panels: Range<usize>) -> Panels<'a, T> {
        let (Self { cols: Tiling { len, step, .. }, depth, .. }, count) = (*self, panels.len());
        let cols = Tiling { len: len.min(panels.end * step) - panels.start * step, step, count };
        let first = self.cells_of(panels).as_ptr();
        Panels {
            first,
            panel_cells: depth * step,
            is_padded: true,
            stride: step,
            lead: LEAD_BYTES / size_of::<T>(),
            cols,
            depth,
            borrow: PhantomData,
        }
    }
}
