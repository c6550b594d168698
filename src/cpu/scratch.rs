//! Working memory whose allocation can fail without ending the process.

use std::mem::MaybeUninit;

use crate::element::Element;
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

/// The first `len` cells of a buffer on the stack, as zeros. A small call need not clear the rest.
#[inline(always)]
pub fn zeroed_prefix<T: Element, const N: usize>(
    buffer: &mut MaybeUninit<[T; N]>,
    len: usize,
) -> &mut [T] {
    assert!(len <= N);
    let cells = buffer.as_mut_ptr().cast::<T>();
    // SAFETY: the buffer has `len` cells, and zero bits are a value of every element type.
    unsafe {
        cells.write_bytes(0, len);
        std::slice::from_raw_parts_mut(cells, len)
    }
}
