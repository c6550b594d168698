//! Memory and a clock that several processes share.

use std::ffi::{CStr, c_void};
use std::{mem, ptr};

/// Maps the file that an environment variable names, if it has exactly this size. Null otherwise.
pub fn map_named_by(variable: &CStr, bytes: usize) -> *mut c_void {
    // SAFETY: the path is a C string, and the mapping is new and lies within the file.
    unsafe {
        let path = libc::getenv(variable.as_ptr());
        let flags = libc::O_RDWR | libc::O_CLOEXEC | libc::O_NOFOLLOW;
        let file = if path.is_null() { -1 } else { libc::open(path, flags) };
        if file < 0 {
            return ptr::null_mut();
        }
        let mut memory = libc::MAP_FAILED;
        if libc::lseek(file, 0, libc::SEEK_END) == bytes as libc::off_t {
            let access = libc::PROT_READ | libc::PROT_WRITE;
            memory = libc::mmap(ptr::null_mut(), bytes, access, libc::MAP_SHARED, file, 0);
        }
        libc::close(file);
        if memory == libc::MAP_FAILED { ptr::null_mut() } else { memory }
    }
}

/// Since the machine started, so never 0.
pub fn nanoseconds() -> u64 {
    // SAFETY: zeros are a time, and the call writes one.
    let now = unsafe {
        let mut now = mem::zeroed();
        libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now);
        now
    };
    now.tv_sec as u64 * 1_000_000_000 + now.tv_nsec as u64
}
