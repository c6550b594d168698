//! The device's memory: a table of live allocations, and a bounded cache of freed ones.
//!
//! Old frameworks allocate temporaries in their inner loops. `malloc` returns the large ones to the
//! kernel, so each reuse would fault every page in again.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr::{self, NonNull};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Error, INVALID_VALUE, MEMORY_ALLOCATION, Result, require};

/// What `cudaMalloc` promises.
const ALIGNMENT: usize = 256;
const HUGE_PAGE: usize = 2 << 20;
const CACHED_BLOCKS: usize = 64;
const CACHED_BYTES: usize = 256 << 20;

static HEAP: Mutex<Heap> = Mutex::new(Heap {
    live: BTreeMap::new(),
    live_bytes: 0,
    cache: VecDeque::new(),
    cached_bytes: 0,
    total_bytes: 0,
});

pub struct Heap {
    /// Each allocation by its address, with the size that was asked for.
    live: BTreeMap<usize, (usize, Block)>,
    live_bytes: usize,
    /// Oldest first.
    cache: VecDeque<Block>,
    cached_bytes: usize,
    /// 0 until it is first needed.
    total_bytes: usize,
}

impl Heap {
    pub fn lock() -> MutexGuard<'static, Self> {
        static mut FORK_HOOKS: libc::pthread_once_t = libc::PTHREAD_ONCE_INIT;
        // SAFETY: nothing else touches the flag. Unlike `Once`, it survives a `fork` half way.
        unsafe { libc::pthread_once(&raw mut FORK_HOOKS, hold_lock_across_fork) };
        HEAP.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Null for a size of 0.
    pub fn allocate(&mut self, size: usize) -> Result<*mut c_void> {
        if size == 0 {
            return Ok(ptr::null_mut());
        }
        // The kernel would promise more than it has, and kill the process when the pages are used.
        let free = self.free_bytes();
        require!(size <= free, MEMORY_ALLOCATION, "{size} bytes were asked for; {free} are free");
        // A rounded block also serves later requests of about this size. Its spare pages cost nothing.
        let capacity = if size <= CACHED_BYTES { size.next_power_of_two() } else { size };
        let block = self.reuse(capacity).or_else(|| Block::new(capacity)).or_else(|| {
            self.trim_cache(0);
            Block::new(size)
        });
        let block = block.ok_or_else(|| Error {
            code: MEMORY_ALLOCATION,
            cause: format!("the system refused {size} bytes"),
        })?;
        let start = block.start.as_ptr();
        self.live.insert(start.addr(), (size, block));
        self.live_bytes += size;
        Ok(start)
    }

    pub fn free(&mut self, start: *mut c_void) -> Result {
        let (size, block) = self.live.remove(&start.addr()).ok_or_else(|| Error {
            code: INVALID_VALUE,
            cause: format!("devPtr is {start:p}; expected the start of a live allocation"),
        })?;
        self.live_bytes -= size;
        if block.capacity <= CACHED_BYTES {
            self.trim_cache(CACHED_BYTES - block.capacity);
            self.cached_bytes += block.capacity;
            self.cache.push_back(block);
        }
        Ok(())
    }

    pub fn free_all(&mut self) {
        self.live.clear();
        self.live_bytes = 0;
        self.trim_cache(0);
    }

    /// The bytes from `address` to the end of the allocation that holds it, if one does.
    pub fn room_at(&self, address: usize) -> Option<usize> {
        let (start, (size, _)) = self.live.range(..=address).next_back()?;
        (start + size).checked_sub(address).filter(|&room| room > 0)
    }

    pub fn total_bytes(&mut self) -> usize {
        if self.total_bytes == 0 {
            // SAFETY: `sysconf` only reads.
            let query = |name| unsafe { libc::sysconf(name) } as usize;
            self.total_bytes =
                query(libc::_SC_PHYS_PAGES).saturating_mul(query(libc::_SC_PAGESIZE));
        }
        self.total_bytes
    }

    pub fn free_bytes(&mut self) -> usize {
        self.total_bytes() - self.live_bytes
    }

    /// The newest block of this capacity, which is the likeliest to be in a CPU cache.
    fn reuse(&mut self, capacity: usize) -> Option<Block> {
        let position = self.cache.iter().rposition(|block| block.capacity == capacity)?;
        self.cache.remove(position).inspect(|block| self.cached_bytes -= block.capacity)
    }

    /// Releases the oldest blocks, until at most `bytes` are cached and there is a place for another.
    fn trim_cache(&mut self, bytes: usize) {
        while (self.cached_bytes > bytes || self.cache.len() >= CACHED_BLOCKS)
            && let Some(oldest) = self.cache.pop_front()
        {
            self.cached_bytes -= oldest.capacity;
        }
    }
}

/// Memory from the C allocator, which gets it back when this is dropped.
struct Block {
    start: NonNull<c_void>,
    capacity: usize,
}

// SAFETY: a block is the only owner of its memory, and any thread may free that.
unsafe impl Send for Block {}

impl Block {
    fn new(capacity: usize) -> Option<Self> {
        let alignment = if capacity >= HUGE_PAGE { HUGE_PAGE } else { ALIGNMENT };
        let mut start = ptr::null_mut();
        // SAFETY: the alignment is a power of two, and the advice covers only the new block.
        unsafe {
            if libc::posix_memalign(&mut start, alignment, capacity) != 0 {
                return None;
            }
            if alignment == HUGE_PAGE {
                libc::madvise(start, capacity, libc::MADV_HUGEPAGE);
            }
        }
        Some(Self { start: NonNull::new(start)?, capacity })
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: the memory came from `posix_memalign`, and this is its only owner.
        unsafe { libc::free(self.start.as_ptr()) }
    }
}

/// A child process must not inherit the lock from a thread that it does not have.
extern "C" fn hold_lock_across_fork() {
    thread_local! {
        static HELD: Cell<Option<ManuallyDrop<MutexGuard<'static, Heap>>>> = const { Cell::new(None) };
    }
    extern "C" fn acquire() {
        // A `fork` during `pthread_once` makes the child register these hooks a second time.
        let guard = HELD.take().unwrap_or_else(|| {
            ManuallyDrop::new(HEAP.lock().unwrap_or_else(PoisonError::into_inner))
        });
        HELD.set(Some(guard));
    }
    extern "C" fn release() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }
    // SAFETY: the hooks are in a library that is never unloaded.
    unsafe { libc::pthread_atfork(Some(acquire), Some(release), Some(release)) };
}
