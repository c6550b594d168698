//! A view of consecutive cells, and vector loads and stores on them.

use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::ops::Range;

use super::{Access, Grid, ReadOnly, Writable};
use crate::base::element::Element;
use crate::cpu::platform::scratch::{LINE_BYTES, line_cells};
use crate::cpu::simd::memory::{self, Fence};
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, Vector};

#[derive(Clone, Copy)]
pub struct Row<'a, T, A = ReadOnly> {
    pub(super) data: *mut T,
    pub(super) len: usize,
    pub(super) borrow: PhantomData<(&'a (), A)>,
}

pub type RowMut<'a, T> = Row<'a, T, Writable>;

impl<'a, T: Element, A: Access> Row<'a, T, A> {
    #[inline(always)]
    pub fn read_only(self) -> Row<'a, T> {
        Row { data: self.data, len: self.len, borrow: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn slice(self, cells: Range<usize>) -> Self {
        assert!(cells.start <= cells.end && cells.end <= self.len);
        Self { data: self.data.wrapping_add(cells.start), len: cells.end - cells.start, ..self }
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

    /// The first `rows × cols` cells as a packed grid.
    #[inline(always)]
    pub fn as_grid(self, rows: usize, cols: usize) -> Grid<'a, T, A> {
        assert!(rows.checked_mul(cols).is_some_and(|len| len <= self.len));
        Grid { data: self.data, rows, cols, stride: cols, borrow: PhantomData }
    }

    /// Splits a packed grid off the front.
    #[inline(always)]
    pub fn take(&mut self, rows: usize, cols: usize) -> Grid<'a, T, A> {
        let grid = self.as_grid(rows, cols);
        *self = self.slice(rows * cols..self.len);
        grid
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
            index += line_cells::<T>();
        }
    }

    /// Asks for the cache line `bytes` beyond a cell. It need not exist.
    #[inline(always)]
    pub fn prefetch_at(self, index: usize, bytes: usize) {
        memory::prefetch(self.data.wrapping_add(index).cast::<u8>().wrapping_add(bytes));
    }
}

impl<'a, T: Element> RowMut<'a, T> {
    #[inline(always)]
    pub fn over(cells: &'a mut [T]) -> Self {
        Self { data: cells.as_mut_ptr(), len: cells.len(), borrow: PhantomData }
    }

    /// # Safety
    /// No cell may be read before it has been written.
    #[inline(always)]
    pub unsafe fn over_uninit(cells: &'a mut [MaybeUninit<T>]) -> Self {
        Self { data: cells.as_mut_ptr().cast(), len: cells.len(), borrow: PhantomData }
    }

    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.data
    }

    #[inline(always)]
    pub fn set(self, index: usize, value: T) {
        assert!(index < self.len);
        // SAFETY: the cell is in the row.
        unsafe { self.data.add(index).write(value) }
    }

    #[inline(always)]
    pub fn clear(self) {
        // SAFETY: the cells are the row's, and zero bits are a value of every element type.
        unsafe { self.data.write_bytes(0, self.len) }
    }

    #[inline(always)]
    pub fn copy_from(self, other: Row<T, impl Access>) {
        assert!(other.len == self.len);
        // SAFETY: both rows have that many cells, and this copy allows them to overlap.
        unsafe { self.data.copy_from(other.data, self.len) }
    }
}

impl<T: Real, A: Access> Row<'_, T, A> {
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

    #[inline(always)]
    fn address<S: Simd>(self, at: At<T, S>) -> *mut T {
        // A sum of the index and the count could wrap.
        assert!(at.count <= Vector::<T, S>::LANES.min(self.len) && at.index <= self.len - at.count);
        self.data.wrapping_add(at.index)
    }
}

impl<T: Real> RowMut<'_, T> {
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

    /// Sets a row that is one cache line, with non-temporal stores.
    #[inline(always)]
    pub fn stream<S: Simd>(self, simd: S, _: &Fence, value: impl Fn(At<T, S>) -> Vector<T, S>) {
        let line = line_cells::<T>();
        assert!(self.len == line && self.data.addr().is_multiple_of(LINE_BYTES));
        for vector in 0..line / Vector::<T, S>::LANES {
            let at = At::full(simd, vector * Vector::<T, S>::LANES);
            // SAFETY: the vector is in the row, and aligned to its size. The fence is yet to drop.
            unsafe { memory::stream(value(at), self.address(at)) }
        }
    }
}
