//! Memory from the system: whole pages for a large block, the C allocator for a small one.

use std::ffi::c_void;
use std::ptr;

/// What `cudaMalloc` promises.
const ALIGNMENT: usize = 256;
const HUGE_PAGE: usize = 2 << 20;
/// From this many pages on, rounding up to a whole one wastes at most a sixteenth.
const MAPPED_PAGES: usize = 16;

/// `len` bytes at an aligned `start`, which go back to the system when this is dropped.
pub struct Block {
    start: *mut c_void,
    len: usize,
    /// What `malloc` returned, or null for mapped pages.
    origin: *mut c_void,
}

// SAFETY: a block is the only owner of its memory, and any thread may free that.
unsafe impl Send for Block {}

impl Block {
    pub fn new(size: usize) -> Option<Self> {
        if is_large(size) { Self::map(whole_pages(size)) } else { Self::malloc(size) }
    }

    /// Aligned by hand, as glibc's `posix_memalign` cannot reuse the hole that its own block leaves.
    fn malloc(len: usize) -> Option<Self> {
        // SAFETY: any size is valid.
        let origin = unsafe { libc::malloc(len + ALIGNMENT - 1) };
        let start = origin.map_addr(|address| address.next_multiple_of(ALIGNMENT));
        (!origin.is_null()).then(|| Self { start, len, origin })
    }

    /// Only the huge pages that a block fills are huge, since the mapping ends where the block does.
    fn map(len: usize) -> Option<Self> {
        if len < HUGE_PAGE {
            return Self::mmap(len);
        }
        let mut padded = Self::mmap(len + HUGE_PAGE)?;
        let start = padded.start.addr();
        drop(padded.split(start.next_multiple_of(HUGE_PAGE) - start));
        let block = padded.split(len);
        // SAFETY: the advice covers only the new block, and changes no contents.
        unsafe { libc::madvise(block.start, len, libc::MADV_HUGEPAGE) };
        Some(block)
    }

    fn mmap(len: usize) -> Option<Self> {
        let (access, flags) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the kernel picks an address that nothing uses.
        let start = unsafe { libc::mmap(ptr::null_mut(), len, access, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start, len, origin: ptr::null_mut() })
    }

    pub fn start(&self) -> *mut c_void {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_mapped(&self) -> bool {
        self.origin.is_null()
    }

    /// Whether `split` can serve a request without waste.
    pub fn fits(&self, size: usize) -> bool {
        self.len == size || self.is_mapped() && self.len > size && is_large(size)
    }

    /// Takes the pages that hold the first `size` bytes, or all of a small block. `self` keeps the
    /// rest, which may be empty.
    pub fn split(&mut self, size: usize) -> Self {
        let len = if self.is_mapped() { whole_pages(size).min(self.len) } else { self.len };
        let origin = std::mem::take(&mut self.origin);
        let head = Self { start: self.start, len, origin };
        (self.start, self.len) = (self.start.wrapping_byte_add(len), self.len - len);
        head
    }

    /// Takes over the pages of `other`, if they adjoin these. That leaves it empty.
    pub fn merge(&mut self, other: &mut Self) {
        let precedes = |a: &Self, b: &Self| a.start.wrapping_byte_add(a.len) == b.start;
        if self.is_mapped() && other.is_mapped() && (precedes(self, other) || precedes(other, self))
        {
            self.start = self.start.min(other.start);
            self.len += std::mem::take(&mut other.len);
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if !self.is_mapped() {
            // SAFETY: the memory came from `malloc`, and this is its only owner.
            unsafe { libc::free(self.origin) };
        } else if self.len > 0 {
            // SAFETY: these are whole pages from `mmap`, and this is their only owner.
            unsafe { libc::munmap(self.start, self.len) };
        }
    }
}

/// Asks the C allocator to give the system the pages of freed blocks, which glibc's would keep.
pub fn trim_malloc() {
    #[cfg(target_env = "gnu")]
    // SAFETY: it touches only free memory.
    unsafe {
        libc::malloc_trim(0)
    };
}

/// Whether a block of this size gets pages of its own.
pub fn is_large(size: usize) -> bool {
    size >= MAPPED_PAGES * page_size()
}

fn whole_pages(size: usize) -> usize {
    size.next_multiple_of(page_size())
}

pub fn page_size() -> usize {
    // SAFETY: `sysconf` only reads.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}
