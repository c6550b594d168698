//! What NVIDIA's opaque pointers point to.

use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error::{Code, Result, error, require};

/// A stream, an event or a library's context. Every call has finished when it returns, so none of
/// them has any state, and a number will do.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct Handle(usize);

impl Handle {
    /// Unlike any other, and unlike the default streams, which are small numbers.
    pub fn new() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(16);
        Self(NEXT.fetch_add(16, Ordering::Relaxed))
    }

    pub fn check(self, code: Code) -> Result {
        require!(self.0 != 0, code, "the handle is null");
        Ok(())
    }
}

/// Moves a value to memory that `libc::free` releases. A `Box` would abort if there were none.
pub fn boxed<T: Copy>(value: T, code: Code) -> Result<*mut T> {
    // SAFETY: any size is valid.
    let memory = NonNull::new(unsafe { libc::malloc(size_of::<T>()) }.cast::<T>());
    let memory = memory.ok_or_else(|| error!(code, "cannot allocate {} bytes", size_of::<T>()))?;
    // SAFETY: it is new, and `malloc` aligns it for any of our types.
    unsafe { memory.write(value) };
    Ok(memory.as_ptr())
}

/// # Safety
/// The pointer must be null or from [`boxed`], and not used again.
pub unsafe fn release<T>(pointer: *mut T) -> Result {
    // SAFETY: the caller's promise.
    unsafe { libc::free(pointer.cast()) };
    Ok(())
}
