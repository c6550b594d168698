//! Labels and indices of either width.

use std::ops::Range;

use super::{Access, Grid, GridMut, ReadOnly, Writable};
use crate::base::element::{DType, Element};
use crate::base::operand::{Operand, Output};
use crate::cpu::platform::isa::with_simd;

/// 32- or 64-bit integers, most often one column of them.
#[derive(Clone, Copy)]
pub enum Indices<'a, A = ReadOnly> {
    I32(Grid<'a, i32, A>),
    I64(Grid<'a, i64, A>),
}

pub type IndicesMut<'a> = Indices<'a, Writable>;

impl<'a> From<Operand<'a>> for Indices<'a> {
    #[inline(always)]
    fn from(x: Operand<'a>) -> Self {
        if x.dtype() == DType::I32 { Self::I32(x.into()) } else { Self::I64(x.into()) }
    }
}

impl<'a> From<Output<'a>> for IndicesMut<'a> {
    #[inline(always)]
    fn from(y: Output<'a>) -> Self {
        if y.dtype() == DType::I32 { Self::I32(y.into()) } else { Self::I64(y.into()) }
    }
}

impl<A: Access> Indices<'_, A> {
    #[inline(always)]
    pub fn len(self) -> usize {
        match self {
            Self::I32(column) => column.rows(),
            Self::I64(column) => column.rows(),
        }
    }

    #[inline(always)]
    pub fn cols(self) -> usize {
        match self {
            Self::I32(grid) => grid.cols(),
            Self::I64(grid) => grid.cols(),
        }
    }

    #[inline(always)]
    pub fn cell(self, row: usize, col: usize) -> i64 {
        match self {
            Self::I32(grid) => grid.get(row, col).into(),
            Self::I64(grid) => grid.get(row, col),
        }
    }

    #[inline(always)]
    pub fn get(self, at: usize) -> i64 {
        self.cell(at, 0)
    }

    /// An index that `ops` has found to be in range.
    #[inline(always)]
    pub fn checked(self, at: usize) -> usize {
        self.get(at) as usize
    }

    /// A row of two indices, which `ops` has found to be a range or empty.
    #[inline(always)]
    pub fn range(self, at: usize) -> Range<usize> {
        let (start, end) = (self.cell(at, 0), self.cell(at, 1));
        if start < end { start as usize..end as usize } else { 0..0 }
    }

    /// The least and the greatest of a column, or `None` if it is empty.
    #[inline(always)]
    pub fn bounds(self) -> Option<(i64, i64)> {
        match self.len() {
            0 => None,
            1 => Some((self.get(0), self.get(0))),
            _ => Some(self.scan_bounds()),
        }
    }

    fn scan_bounds(self) -> (i64, i64) {
        #[inline(always)]
        fn of<I: Element + Ord + Into<i64>>(column: Grid<I, impl Access>) -> (i64, i64) {
            let widen = |(least, most): (I, I), index: I| (least.min(index), most.max(index));
            let (rows, first) = (0..column.rows(), column.get(0, 0));
            // Consecutive cells get a loop of their own, which the compiler vectorises.
            let (least, most) = match column.is_packed().then(|| column.joined(rows.len()).row(0)) {
                Some(cells) => (0..cells.len()).map(|at| cells.get(at)).fold((first, first), widen),
                None => rows.map(|at| column.get(at, 0)).fold((first, first), widen),
            };
            (least.into(), most.into())
        }
        // SSE2 has no minimum of integers.
        with_simd!(|_simd| match self {
            Self::I32(column) => of(column),
            Self::I64(column) => of(column),
        })
    }

    /// Compiles `body`, which must be `#[inline(always)]`, for each width, so that no loop has to ask.
    #[inline(always)]
    pub fn by_width<R>(self, body: impl FnOnce(Self) -> R) -> R {
        match self {
            Self::I32(grid) => body(Self::I32(grid)),
            Self::I64(grid) => body(Self::I64(grid)),
        }
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = i64> {
        (0..self.len()).map(move |at| self.get(at))
    }
}

impl IndicesMut<'_> {
    #[inline(always)]
    pub fn set_cell(self, row: usize, col: usize, index: i64) {
        match self {
            Self::I32(grid) => grid.set(row, col, index as i32),
            Self::I64(grid) => grid.set(row, col, index),
        }
    }

    #[inline(always)]
    pub fn set(self, at: usize, index: i64) {
        self.set_cell(at, 0, index);
    }

    /// Sets some rows of a column, each to `index` of its position among them.
    #[inline(always)]
    pub fn set_rows(self, rows: Range<usize>, index: impl Fn(usize) -> i32) {
        #[inline(always)]
        fn set<I: Element + From<i32>>(column: GridMut<I>, index: impl Fn(usize) -> i32) {
            (0..column.rows()).for_each(|row| column.set(row, 0, index(row).into()));
        }
        match self {
            Self::I32(column) => set(column.block(rows, 0..1), index),
            Self::I64(column) => set(column.block(rows, 0..1), index),
        }
    }
}
