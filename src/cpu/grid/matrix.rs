//! A view of a row-major matrix.

use std::marker::PhantomData;
use std::ops::Range;

use super::{Access, ReadOnly, Row, RowMut, Writable};
use crate::base::element::Element;
use crate::base::operand::{Operand, Output, Place};
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, Vector, transpose_square};

/// A matrix. A stride of 0 repeats one row.
#[derive(Clone, Copy)]
pub struct Grid<'a, T, A = ReadOnly> {
    pub(super) data: *mut T,
    pub(super) rows: usize,
    pub(super) cols: usize,
    pub(super) stride: usize,
    pub(super) borrow: PhantomData<(&'a (), A)>,
}

pub type GridMut<'a, T> = Grid<'a, T, Writable>;

impl<'a, T: Element> From<Operand<'a>> for Grid<'a, T> {
    #[inline(always)]
    fn from(operand: Operand<'a>) -> Self {
        Self::of(operand)
    }
}

impl<'a, T: Element> From<Output<'a>> for GridMut<'a, T> {
    #[inline(always)]
    fn from(output: Output<'a>) -> Self {
        Self::of(*output)
    }
}

impl<'a, T: Element, A: Access> Grid<'a, T, A> {
    #[inline(always)]
    fn of(operand: Operand<'a>) -> Self {
        assert!(operand.dtype() == T::DTYPE && operand.place() == Place::Host);
        let (rows, cols, stride) = (operand.rows(), operand.cols(), operand.stride());
        Self { data: operand.data().cast(), rows, cols, stride, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn read_only(self) -> Grid<'a, T> {
        let Self { data, rows, cols, stride, .. } = self;
        Grid { data, rows, cols, stride, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub fn cols(self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.stride
    }

    /// Without the padding.
    #[inline(always)]
    pub fn bytes(self) -> usize {
        self.rows * self.cols * size_of::<T>()
    }

    #[inline(always)]
    pub fn row_bytes(self) -> usize {
        self.cols * size_of::<T>()
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *const T {
        self.data
    }

    /// Where a row would start, to prefetch from.
    #[inline(always)]
    pub fn address_of(self, row: usize) -> *const T {
        self.data.wrapping_add(row * self.stride)
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> Row<'a, T, A> {
        assert!(row < self.rows);
        Row { data: self.data.wrapping_add(row * self.stride), len: self.cols, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn get(self, row: usize, col: usize) -> T {
        self.row(row).get(col)
    }

    #[inline(always)]
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows);
        assert!(cols.start <= cols.end && cols.end <= self.cols);
        let data = self.data.wrapping_add(rows.start * self.stride + cols.start);
        Self { data, rows: rows.end - rows.start, cols: cols.end - cols.start, ..self }
    }

    #[inline(always)]
    pub fn row_range(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.cols)
    }

    #[inline(always)]
    pub fn col_range(self, cols: Range<usize>) -> Self {
        self.block(0..self.rows, cols)
    }

    /// Every `step`th row, from `first` on.
    #[inline(always)]
    pub fn every(self, first: usize, step: usize) -> Self {
        let rest = self.row_range(first..self.rows);
        Self { rows: rest.rows.div_ceil(step), stride: rest.stride.wrapping_mul(step), ..rest }
    }

    /// A single row repeated `rows` times; anything else as it is.
    #[inline(always)]
    pub fn repeated(self, rows: usize) -> Self {
        if self.rows == 1 { Self { rows, stride: 0, ..self } } else { self }
    }

    /// Whether the rows follow each other without padding.
    #[inline(always)]
    pub fn is_packed(self) -> bool {
        self.stride == self.cols
    }

    /// A packed grid as one long row.
    #[inline(always)]
    pub fn flattened(self) -> Self {
        self.joined(self.rows)
    }

    /// A packed grid whose row `i` is its `len` rows from `i` on.
    #[inline(always)]
    pub fn windows(self, len: usize) -> Self {
        assert!(self.is_packed() && (1..=self.rows).contains(&len));
        Self { rows: self.rows + 1 - len, cols: len * self.cols, ..self }
    }

    /// A packed grid with every `group` rows as one. Rows left over are dropped.
    #[inline(always)]
    pub fn joined(self, group: usize) -> Self {
        assert!(self.is_packed());
        let cols = group * self.cols;
        let rows = if group == self.rows { 1 } else { self.rows / group };
        Self { rows, cols, stride: cols, ..self }
    }
}

impl<'a, T: Element> GridMut<'a, T> {
    /// The first `rows × cols` of some scratch cells.
    #[inline(always)]
    pub fn over(cells: &'a mut [T], rows: usize, cols: usize) -> Self {
        RowMut::over(cells).as_grid(rows, cols)
    }

    #[inline(always)]
    #[cfg(feature = "system-blas")]
    pub fn as_mut_ptr(self) -> *mut T {
        self.data
    }

    #[inline(always)]
    pub fn set(self, row: usize, col: usize, value: T) {
        self.row(row).set(col, value);
    }
}

impl<T: Real> Grid<'_, T> {
    /// The columns of the square whose rows are `down` and whose columns are `across`.
    #[inline(always)]
    pub fn load_transposed<S: Simd>(
        self,
        down: At<T, S>,
        across: At<T, S>,
    ) -> [Vector<T, S>; MAX_LANES] {
        let mut square = [Vector::zero(down.simd); MAX_LANES];
        for (k, vector) in square[..Vector::<T, S>::LANES].iter_mut().enumerate() {
            if k < down.count {
                *vector = self.row(down.index + k).load(across);
            }
        }
        transpose_square(square)
    }
}
