//! Allocations whose failure is an error. Rust's own would end the host's process.

use std::alloc::{Layout, alloc};
use std::ptr::NonNull;

use super::error::{Error, Result, error};

/// An empty vector with room for `len` values.
pub fn reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
    Ok(values)
}

/// `len` copies of `value`.
pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    let mut values = reserved(len)?;
    values.resize(len, value);
    Ok(values)
}

/// Makes room for one more value, so that a `push` cannot fail.
pub fn grow<T>(values: &mut Vec<T>) -> Result<()> {
    values.try_reserve(1).map_err(|_| out_of_memory::<T>(values.len() + 1))
}

pub fn boxed<T>(value: T) -> Result<Box<T>> {
    try_box(value).ok_or_else(|| out_of_memory::<T>(1))
}

/// `Box::try_new`, which is not stable yet.
pub fn try_box<T>(value: T) -> Option<Box<T>> {
    const { assert!(size_of::<T>() > 0) };
    // SAFETY: the layout is that of a `T` and is not empty, and the box gets a written value.
    unsafe {
        let memory = NonNull::new(alloc(Layout::new::<T>()))?.cast::<T>();
        memory.write(value);
        Some(Box::from_raw(memory.as_ptr()))
    }
}

#[cold]
pub fn out_of_memory<T>(len: usize) -> Error {
    let size = size_of::<T>();
    error!(Memory, "cannot allocate {len} x {size} bytes; expected more free memory")
}
