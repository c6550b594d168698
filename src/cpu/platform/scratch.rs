//! Working memory that starts on a cache line, so that no vector straddles two.
//!
//! Kernels allocate before they write, so that a failure changes nothing.

use std::mem::MaybeUninit;

use crate::base::allocate;
use crate::base::error::Result;

pub const LINE_BYTES: usize = 64;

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
        let cells = &mut self.uninit()[..len];
        cells.fill(MaybeUninit::new(T::default()));
        // SAFETY: each cell has just been written.
        unsafe { cells.assume_init_mut() }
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
        let skipped = self.0.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        self.0.get_mut(skipped..).unwrap_or_default()
    }
}

/// Room on the stack for a small call, which must not allocate, and on the heap for any other.
pub struct Scratch<T, const STACK_BYTES: usize> {
    stack: Stack<STACK_BYTES>,
    heap: Option<Heap<T>>,
}

impl<T: Copy + Default, const STACK_BYTES: usize> Scratch<T, STACK_BYTES> {
    #[inline(always)]
    pub fn new() -> Self {
        Self { stack: Stack::new(), heap: None }
    }

    #[inline]
    pub fn zeroed(&mut self, len: usize) -> Result<&mut [T]> {
        if len <= STACK_BYTES / size_of::<T>() {
            return Ok(self.stack.zeroed(len));
        }
        Ok(&mut self.heap.insert(Heap::zeroed(len)?).cells()[..len])
    }

    /// At least `len` cells, or only those of the stack if the heap is exhausted.
    #[inline]
    pub fn best_effort(&mut self, len: usize) -> &mut [MaybeUninit<T>] {
        if len > STACK_BYTES / size_of::<T>()
            && let Heap(heap) = self.heap.insert(Heap(Vec::new()))
            && heap.try_reserve_exact(len.saturating_add(line_cells::<T>())).is_ok()
        {
            let skipped = heap.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
            return &mut heap.spare_capacity_mut()[skipped..];
        }
        self.stack.uninit()
    }
}
