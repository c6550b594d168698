//! Typed, bounds-checked access to host operands.
//!
//! An output may be an input, so these hold raw pointers and never make a reference to the caller's
//! memory. The compiler checks their bounds, but not these rules, on which every block here rests:
//!
//! - A kernel writes only its outputs and its scratch memory. The APIs take those as writable.
//! - A cell that one task writes, no other task of the same job touches.
//! - A view of scratch memory is not used once that is gone.
//! - A task that streams ends with a fence, and does not touch those cells before it.

mod indices;
mod lower;

use std::ops::Range;

pub use indices::Indices;
pub use lower::Lower;

use super::memory;
use super::real::Real;
use super::vector::{At, MAX_LANES, Simd, Vector};
use crate::element::Element;
use crate::operand::{Operand, Place};

/// A matrix. A stride of 0 repeats one row.
#[derive(Clone, Copy)]
pub struct Grid<T> {
    data: *mut T,
    rows: usize,
    cols: usize,
    stride: usize,
}

/// Consecutive cells.
#[derive(Clone, Copy)]
pub struct Row<T> {
    data: *mut T,
    len: usize,
}

// SAFETY: see the rules at the top of this file; `pool::run` returns only after every task has.
unsafe impl<T: Element> Sync for Grid<T> {}
// SAFETY: as for `Grid`.
unsafe impl<T: Element> Sync for Row<T> {}

impl<T: Element> Grid<T> {
    #[inline(always)]
    pub fn new(operand: Operand) -> Self {
        assert!(operand.dtype() == T::DTYPE && operand.place() == Place::Host);
        let (rows, cols, stride) = (operand.rows(), operand.cols(), operand.stride());
        Self { data: operand.data().cast(), rows, cols, stride }
    }

    /// Views scratch memory, which must outlive every use of the grid.
    #[inline(always)]
    pub fn over(cells: &mut [T], rows: usize, cols: usize) -> Self {
        Row::over(cells).as_grid(rows, cols)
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
    pub fn as_ptr(self) -> *mut T {
        self.data
    }

    /// Where a row would start, to prefetch from.
    #[inline(always)]
    pub fn address_of(self, row: usize) -> *const T {
        self.data.wrapping_add(row * self.stride)
    }

    #[inline(always)]
    pub fn row(self, row: usize) -> Row<T> {
        assert!(row < self.rows);
        Row { data: self.data.wrapping_add(row * self.stride), len: self.cols }
    }

    #[inline(always)]
    pub fn get(self, row: usize, col: usize) -> T {
        self.row(row).get(col)
    }

    #[inline(always)]
    pub fn set(self, row: usize, col: usize, value: T) {
        self.row(row).set(col, value);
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
        Self {
            data: self.data,
            rows: if group == self.rows { 1 } else { self.rows / group },
            cols,
            stride: cols,
        }
    }
}

impl<T: Element> Row<T> {
    /// Views scratch memory, which must outlive every use of the row.
    #[inline(always)]
    pub fn over(cells: &mut [T]) -> Self {
        Self { data: cells.as_mut_ptr(), len: cells.len() }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn slice(self, cells: Range<usize>) -> Self {
        assert!(cells.start <= cells.end && cells.end <= self.len);
        Self { data: self.data.wrapping_add(cells.start), len: cells.end - cells.start }
    }

    /// The first `len` cells. Cutting rows to one length lets the compiler drop their bounds checks.
    #[inline(always)]
    pub fn first(self, len: usize) -> Self {
        self.slice(0..len)
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> T {
        assert!(index < self.len);
        // SAFETY: the cell is in the row.
        unsafe { self.data.add(index).read() }
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: T) {
        assert!(index < self.len);
        // SAFETY: the cell is in the row.
        unsafe { self.data.add(index).write(value) }
    }

    /// The first `rows × cols` cells as a packed grid.
    #[inline(always)]
    pub fn as_grid(self, rows: usize, cols: usize) -> Grid<T> {
        assert!(rows.checked_mul(cols).is_some_and(|len| len <= self.len));
        Grid { data: self.data, rows, cols, stride: cols }
    }

    /// Splits a packed grid off the front.
    #[inline(always)]
    pub fn take(&mut self, rows: usize, cols: usize) -> Grid<T> {
        let grid = self.as_grid(rows, cols);
        *self = self.slice(rows * cols..self.len);
        grid
    }

    #[inline(always)]
    pub fn clear(self) {
        // SAFETY: the cells are the row's, and zero bits are a value of every element type.
        unsafe { self.data.write_bytes(0, self.len) }
    }

    #[inline(always)]
    pub fn copy_from(self, other: Self) {
        assert!(other.len == self.len);
        // SAFETY: both rows have that many cells, and this copy allows them to overlap.
        unsafe { self.data.copy_from(other.data, self.len) }
    }

    /// How many cells come before the first that is aligned to `bytes`.
    #[inline(always)]
    pub fn cells_before_aligned(self, bytes: usize) -> usize {
        (self.data.addr().wrapping_neg() % bytes / size_of::<T>()).min(self.len)
    }

    /// Asks for the row's cache lines, or as many `bytes` further on, ahead of their use.
    #[inline(always)]
    pub fn prefetch(self, bytes: usize) {
        let mut index = 0;
        while index < self.len {
            self.prefetch_at(index, bytes);
            index += memory::line_cells::<T>();
        }
    }

    /// Asks for the cache line `bytes` beyond a cell. It need not exist.
    #[inline(always)]
    pub fn prefetch_at(self, index: usize, bytes: usize) {
        memory::prefetch(self.data.wrapping_add(index).cast::<u8>().wrapping_add(bytes));
    }
}

impl<T: Real> Row<T> {
    /// The cells at `at`, with 0 in the lanes beyond them.
    #[inline(always)]
    pub fn load<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let from = self.address(at);
        let mut lanes = [T::ZERO; MAX_LANES];
        // SAFETY: `at.count` cells at `from` are in the row, and fit in `lanes`.
        unsafe {
            if at.is_full() {
                from.copy_to_nonoverlapping(lanes.as_mut_ptr(), Vector::<T, S>::LANES);
            } else {
                memory::load_tail::<T, S>(from, &mut lanes, at.count);
            }
        }
        Vector::from_slice(at.simd, &lanes)
    }

    /// The cells above number `child`, parent first, of a row that is a heap numbered from 1.
    #[inline(always)]
    pub fn load_ancestors<S: Simd>(self, at: At<T, S>, child: usize) -> Vector<T, S> {
        assert!(child / 2 <= self.len && child >> at.count > 0);
        // SAFETY: each number lies between the two just checked. Checking each would double the time.
        at.vector_of(|lane| unsafe { self.data.add((child >> (lane + 1)) - 1).read() })
    }

    /// Writes the lanes that lie inside `at`.
    #[inline(always)]
    pub fn store<S: Simd>(self, at: At<T, S>, vector: Vector<T, S>) {
        let (from, to) = (vector.lanes().as_ptr(), self.address(at));
        // SAFETY: `at.count` cells at `to` are in the row, and the vector has that many lanes.
        unsafe {
            if at.is_full() {
                from.copy_to_nonoverlapping(to, Vector::<T, S>::LANES);
            } else {
                memory::copy_few(from, to, at.count);
            }
        }
    }

    /// Sets the whole row. `value` may read the cells that it is to replace.
    #[inline(always)]
    pub fn write_with<S: Simd>(self, simd: S, value: impl Fn(At<T, S>) -> Vector<T, S>) {
        let Some(last) = self.len.checked_sub(Vector::<T, S>::LANES) else {
            let at = At::tail(simd, 0..self.len);
            return self.store(at, value(at));
        };
        // A last vector that overlaps the one before is cheaper than a partial one.
        let (tail, mut done) = (value(At::full(simd, last)), 0);
        while done < last {
            let at = At::full(simd, done);
            self.store(at, value(at));
            done += at.count;
        }
        self.store(At::full(simd, last), tail);
    }

    /// Sets a row that is one cache line, past the cache. Nothing may touch its cells again before
    /// this thread calls [`memory::end_streaming`].
    #[inline(always)]
    pub fn stream<S: Simd>(self, simd: S, value: impl Fn(At<T, S>) -> Vector<T, S>) {
        let line = memory::line_cells::<T>();
        assert!(self.len == line && self.data.addr().is_multiple_of(memory::LINE_BYTES));
        for vector in 0..line / Vector::<T, S>::LANES {
            let at = At::full(simd, vector * Vector::<T, S>::LANES);
            // SAFETY: the vector is in the row, and aligned to its size. Callers end the stream.
            unsafe { memory::stream(value(at), self.address(at)) }
        }
    }

    #[inline(always)]
    fn address<S: Simd>(self, at: At<T, S>) -> *mut T {
        assert!(at.count <= Vector::<T, S>::LANES && at.index + at.count <= self.len);
        self.data.wrapping_add(at.index)
    }
}
