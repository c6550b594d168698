//! Working memory that starts on a cache line, so that no vector straddles two.
//!
//! Kernels allocate before they write, so that a failure changes nothing.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::room::Block;
pub use super::room::LINE_BYTES;
use crate::base::allocate;
use crate::base::error::Result;

/// The cells in a cache line.
#[inline(always)]
pub const fn line_cells<T>() -> usize {
    LINE_BYTES / size_of::<T>()
}

/// Room on the stack. A whole call must fit on one of 32 KiB.
#[repr(align(64))]
pub struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stack<BYTES> {
    #[inline(always)]
    pub const fn new() -> Self {
        Self(MaybeUninit::uninit())
    }

    #[inline(always)]
    pub fn uninit<T>(&mut self) -> &mut [MaybeUninit<T>] {
        assert!(align_of::<T>() <= LINE_BYTES);
        // SAFETY: the cells are aligned and lie in the array.
        unsafe {
            std::slice::from_raw_parts_mut(self.0.as_mut_ptr().cast(), BYTES / size_of::<T>())
        }
    }

    /// The first `len` cells, as zeros. A small call need not clear the rest.
    #[inline(always)]
    pub fn zeroed<T: Copy + Default>(&mut self, len: usize) -> &mut [T] {
        zeroed(&mut self.uninit()[..len])
    }
}

/// Zeros on the heap.
pub struct Heap<T>(Vec<T>);

impl<T: Copy + Default> Heap<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let spare = if len == 0 { 0 } else { line_cells::<T>() };
        allocate::filled(len.saturating_add(spare), T::default()).map(Self)
    }

    pub fn cells(&mut self) -> &mut [T] {
        let skipped = self.skipped();
        self.0.get_mut(skipped..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn values(&self) -> &[T] {
        self.0.get(self.skipped()..).unwrap_or_default()
    }

    #[inline(always)]
    fn skipped(&self) -> usize {
        self.0.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>()
    }
}

/// Room on the stack for a small call, which must not allocate, and in a [`Block`] for any other.
pub struct Scratch<T, const STACK_BYTES: usize> {
    stack: Stack<STACK_BYTES>,
    block: Option<Block>,
    cells: PhantomData<T>,
}

impl<T: Copy + Default, const STACK_BYTES: usize> Scratch<T, STACK_BYTES> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { stack: Stack::new(), block: None, cells: PhantomData }
    }

    #[inline]
    pub fn zeroed(&mut self, len: usize) -> Result<&mut [T]> {
        let cells = self.best_effort(len).get_mut(..len);
        cells.map(zeroed).ok_or_else(|| allocate::out_of_memory::<T>(len))
    }

    /// At least `len` cells, or only those of the stack if the heap is exhausted.
    #[inline]
    pub fn best_effort(&mut self, len: usize) -> &mut [MaybeUninit<T>] {
        if len > STACK_BYTES / size_of::<T>() {
            self.block = None;
            self.block = len.checked_mul(size_of::<T>()).and_then(Block::new);
            if let Some(block) = &self.block {
                // SAFETY: the block has room for them, on a cache line, and is borrowed for as long.
                return unsafe { std::slice::from_raw_parts_mut(block.as_ptr().cast(), len) };
            }
        }
        self.stack.uninit()
    }
}

/// A vector in such room, which a worker may grow.
pub struct List<T, const STACK_BYTES: usize> {
    room: Scratch<T, STACK_BYTES>,
    capacity: usize,
    len: usize,
}

impl<T: Copy, const STACK_BYTES: usize> List<T, STACK_BYTES> {
    #[inline(always)]
    pub fn new() -> Self {
        let room = Scratch { stack: Stack::new(), block: None, cells: PhantomData };
        Self { room, capacity: STACK_BYTES / size_of::<T>(), len: 0 }
    }

    /// Makes room for this many values in all.
    pub fn reserve(&mut self, capacity: usize) -> Result<()> {
        if capacity > self.capacity {
            let capacity = capacity.max(2 * self.len);
            let block = capacity.checked_mul(size_of::<T>()).and_then(Block::new);
            let block = block.ok_or_else(|| allocate::out_of_memory::<T>(capacity))?;
            // SAFETY: the block is new, and has room for the values.
            unsafe {
                block.as_ptr().cast::<T>().copy_from_nonoverlapping(self.as_mut_ptr(), self.len)
            };
            (self.room.block, self.capacity) = (Some(block), capacity);
        }
        Ok(())
    }

    /// There must be room.
    pub fn push(&mut self, value: T) {
        assert!(self.len < self.capacity);
        // SAFETY: the cell lies within the room.
        unsafe { self.as_mut_ptr().add(self.len).write(value) };
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    pub fn values(&mut self) -> &mut [T] {
        // SAFETY: that many have been pushed.
        unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr(), self.len) }
    }

    fn as_mut_ptr(&mut self) -> *mut T {
        match &self.room.block {
            Some(block) => block.as_ptr().cast(),
            None => self.room.stack.uninit::<T>().as_mut_ptr().cast(),
        }
    }
}

#[inline(always)]
fn zeroed<T: Copy + Default>(cells: &mut [MaybeUninit<T>]) -> &mut [T] {
    cells.fill(MaybeUninit::new(T::default()));
    // SAFETY: each cell has just been written.
    unsafe { cells.assume_init_mut() }
}
