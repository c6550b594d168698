//! Working memory whose allocation can fail without ending the process.

use std::mem::MaybeUninit;

use super::memory::{LINE_BYTES, line_cells};
use crate::error::{Result, error};

/// An empty vector with room for `len` values.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    let size = size_of::<T>();
    (values.try_reserve_exact(len))
        .map_err(|_| error!(Memory, "cannot allocate {len} x {size} bytes of scratch memory"))?;
    Ok(values)
}

/// `len` copies of `value`. Kernels allocate before they write, so that a failure changes nothing.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = reserved(len)?;
    values.resize(len, value);
    Ok(values)
}

/// Zeros on the heap, which start on a cache line so that no vector straddles two.
pub struct Heap<T>(Vec<T>);

impl<T: Copy + Default> Heap<T> {
    pub fn zeroed(len: usize) -> Result<Self> {
        let spare = if len == 0 { 0 } else { line_cells::<T>() };
        filled(len.saturating_add(spare), T::default()).map(Self)
    }

    pub fn cells(&mut self) -> &mut [T] {
        let skipped = self.0.as_ptr().addr().wrapping_neg() % LINE_BYTES / size_of::<T>();
        self.0.get_mut(skipped..).unwrap_or_default()
    }
}

/// Room on the stack, aligned likewise.
#[repr(align(64))]
pub struct Stack<T, const N: usize>([MaybeUninit<T>; N]);

impl<T: Copy + Default, const N: usize> Stack<T, N> {
    pub const fn new() -> Self {
        Self([MaybeUninit::uninit(); N])
    }

    /// The first `len` cells, as zeros. A small call need not clear the rest.
    #[inline(always)]
    pub fn zeroed(&mut self, len: usize) -> &mut [T] {
        let cells = &mut self.0[..len];
        cells.fill(MaybeUninit::new(T::default()));
        // SAFETY: every cell has just been written.
        unsafe { cells.assume_init_mut() }
    }
}
