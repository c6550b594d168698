//! The process's libraries and memory, as the CUDA driver's loader needs them. Only Linux finds any.

use std::ffi::{CStr, c_void};
use std::ptr::NonNull;

pub use system::{Library, is_readable};

#[cfg(target_os = "linux")]
mod system {
    use super::{CStr, NonNull, c_void};

    /// A shared library that stays open for good.
    #[derive(Clone, Copy)]
    pub struct Library(NonNull<c_void>);

    /// A failure must not show in the program's own next `dlerror`.
    fn quietly(found: *mut c_void) -> Option<NonNull<c_void>> {
        if found.is_null() {
            // SAFETY: it has no requirements.
            unsafe { libc::dlerror() };
        }
        NonNull::new(found)
    }

    impl Library {
        /// # Safety
        /// The library's constructors must be fit to run at any time.
        pub unsafe fn open(name: &CStr) -> Option<Self> {
            // SAFETY: the caller's promise.
            quietly(unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) }).map(Self)
        }

        /// The library, if the program has loaded it already.
        pub fn loaded(name: &CStr) -> Option<Self> {
            // SAFETY: it is only looked up.
            quietly(unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) })
                .map(Self)
        }

        pub fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
            // SAFETY: the library is open.
            quietly(unsafe { libc::dlsym(self.0.as_ptr(), name.as_ptr()) })
        }
    }

    /// Whether the CPU can read the byte, which the kernel answers without a fault.
    #[cold]
    pub fn is_readable(pointer: *const u8) -> bool {
        let mut byte = 0_u8;
        let to = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
        let from = libc::iovec { iov_base: pointer.cast_mut().cast(), iov_len: 1 };
        // SAFETY: only `byte` is written.
        unsafe { libc::process_vm_readv(libc::getpid(), &to, 1, &from, 1, 0) == 1 }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use super::{CStr, NonNull, c_void};

    #[derive(Clone, Copy)]
    pub enum Library {}

    impl Library {
        pub unsafe fn open(_: &CStr) -> Option<Self> {
            None
        }

        pub fn loaded(_: &CStr) -> Option<Self> {
            None
        }

        pub fn symbol(self, _: &CStr) -> Option<NonNull<c_void>> {
            None
        }
    }

    pub fn is_readable(_: *const u8) -> bool {
        true
    }
}
