//! Where a trial's operands live.

use std::ptr;

/// A back end's memory.
pub trait Memory: Sync {
    /// The `place` of an `rk_matrix` in it.
    fn place(&self) -> u32;
    /// `bytes` that start at a multiple of `align`. `at_end` says which edge should be guarded.
    fn allocate(&self, bytes: usize, align: usize, at_end: bool) -> Box<dyn Allocation>;
    /// Waits for work in flight, and returns the status that only then became known.
    fn finish(&self) -> i32;
}

pub trait Allocation {
    fn address(&self) -> *mut u8;
    fn write(&self, bytes: &[u8]);
    fn read(&self) -> Vec<u8>;
}

/// Host memory with one edge flush against an unmapped page, so that an overrun is a crash.
pub struct GuardedHost;

struct Pages {
    mapping: *mut u8,
    mapped: usize,
    offset: usize,
    len: usize,
}

impl Memory for GuardedHost {
    fn place(&self) -> u32 {
        0
    }

    fn allocate(&self, bytes: usize, _: usize, at_end: bool) -> Box<dyn Allocation> {
        // SAFETY: a fresh private mapping, of which only the inner pages are opened.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let open = bytes.next_multiple_of(page);
            let (mapped, flags) = (open + 2 * page, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
            let mapping = libc::mmap(ptr::null_mut(), mapped, libc::PROT_NONE, flags, -1, 0);
            assert_ne!(mapping, libc::MAP_FAILED);
            let access = libc::PROT_READ | libc::PROT_WRITE;
            assert!(open == 0 || libc::mprotect(mapping.add(page), open, access) == 0);
            let offset = page + if at_end { open - bytes } else { 0 };
            Box::new(Pages { mapping: mapping.cast(), mapped, offset, len: bytes })
        }
    }

    fn finish(&self) -> i32 {
        0
    }
}

impl Allocation for Pages {
    fn address(&self) -> *mut u8 {
        self.mapping.wrapping_add(self.offset)
    }

    fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.len);
        // SAFETY: `len` bytes at the address are open.
        unsafe { self.address().copy_from(bytes.as_ptr(), self.len) }
    }

    fn read(&self) -> Vec<u8> {
        // SAFETY: `len` bytes at the address are open.
        unsafe { std::slice::from_raw_parts(self.address(), self.len) }.to_vec()
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the mapping is this value's own.
        unsafe { libc::munmap(self.mapping.cast(), self.mapped) };
    }
}
