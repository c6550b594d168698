//! The device's memory: what is live, what is cached, and the lock around both.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::block::{self, Block};
use crate::cache::Cache;
use crate::capacity;
use crate::error::{INVALID_VALUE, MEMORY_ALLOCATION, Result, error, require};
use crate::table::{Allocation, Table};

/// How far the cache may take the process past its peak, so that small and large temporaries do not
/// evict each other.
const SLACK_BYTES: usize = 1 << 20;

static HEAP: Mutex<Heap> = Mutex::new(Heap::new());

pub struct Heap {
    live: Table,
    cache: Cache,
    live_bytes: usize,
    /// The most that has been live at once.
    peak_bytes: usize,
    /// The bytes of small blocks that were freed and not asked for again, which `malloc` may hold.
    idle_bytes: usize,
    /// 0 until it is first needed.
    total_bytes: usize,
}

impl Heap {
    const fn new() -> Self {
        Self {
            live: Table::new(),
            cache: Cache::new(),
            live_bytes: 0,
            peak_bytes: 0,
            idle_bytes: 0,
            total_bytes: 0,
        }
    }

    pub fn lock() -> MutexGuard<'static, Self> {
        hold_lock_across_fork();
        HEAP.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Null for a size of 0.
    pub fn allocate(&mut self, size: usize) -> Result<*mut c_void> {
        if size == 0 {
            return Ok(ptr::null_mut());
        }
        // The kernel would promise more than it has, and kill the process when the pages are used.
        let free = self.total_bytes() - self.live_bytes;
        require!(size <= free, MEMORY_ALLOCATION, "{size} bytes were asked for; {free} are free");
        let start = self.try_allocate(size).or_else(|| {
            self.cache.trim(0);
            self.try_allocate(size)
        });
        start.ok_or_else(|| error!(MEMORY_ALLOCATION, "the system refused {size} bytes"))
    }

    fn try_allocate(&mut self, size: usize) -> Option<*mut c_void> {
        let block = self.cache.take(size).or_else(|| {
            self.make_room(size);
            Block::new(size)
        })?;
        let start = block.start();
        let small_bytes = if block.is_mapped() { 0 } else { size };
        self.live.insert(Allocation { block, size })?;
        self.live_bytes += size;
        self.peak_bytes = self.peak_bytes.max(self.live_bytes);
        self.idle_bytes = self.idle_bytes.saturating_sub(small_bytes);
        Some(start)
    }

    /// Releases freed memory that, with a new block, would take the process past its peak.
    fn make_room(&mut self, size: usize) {
        if block::is_large(size) && self.idle_bytes > SLACK_BYTES {
            self.cache.release_small();
            block::trim_malloc();
            self.idle_bytes = 0;
        }
        self.cache.trim(self.peak_bytes.saturating_sub(self.live_bytes + size) + SLACK_BYTES);
    }

    pub fn free(&mut self, start: *mut c_void) -> Result {
        let Allocation { block, size } = self.live.remove(start.addr()).ok_or_else(|| {
            error!(INVALID_VALUE, "devPtr is {start:p}; expected the start of a live allocation")
        })?;
        self.live_bytes -= size;
        self.idle_bytes += if block.is_mapped() { 0 } else { size };
        self.cache.put(block);
        Ok(())
    }

    pub fn free_all(&mut self) {
        *self = Self::new();
        block::trim_malloc();
    }

    /// The bytes from `address` to the end of the allocation that holds it, if one does.
    pub fn room_at(&self, address: usize) -> Option<usize> {
        let allocation = self.live.floor(address)?;
        (allocation.address() + allocation.size).checked_sub(address).filter(|&room| room > 0)
    }

    pub fn total_bytes(&mut self) -> usize {
        if self.total_bytes == 0 {
            self.total_bytes = capacity::bytes();
        }
        self.total_bytes
    }

    pub fn free_bytes(&mut self) -> usize {
        let mappable =
            capacity::unmapped_bytes().map_or(usize::MAX, |bytes| bytes + self.cache.bytes());
        mappable.min(self.total_bytes() - self.live_bytes)
    }
}

/// A child process must not inherit the lock from a thread that it does not have.
fn hold_lock_across_fork() {
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    thread_local! {
        static HELD: Cell<Option<ManuallyDrop<MutexGuard<'static, Heap>>>> = const { Cell::new(None) };
    }
    extern "C" fn acquire() {
        // Threads that race to the first call each register the hooks, so these may run twice.
        let guard = HELD.take().unwrap_or_else(|| {
            ManuallyDrop::new(HEAP.lock().unwrap_or_else(PoisonError::into_inner))
        });
        HELD.set(Some(guard));
    }
    extern "C" fn release() {
        drop(HELD.take().map(ManuallyDrop::into_inner));
    }
    // Registering can fail for lack of memory, and then the next call tries again.
    if !REGISTERED.load(Ordering::Acquire)
        // SAFETY: the hooks are in a library that is never unloaded.
        && unsafe { libc::pthread_atfork(Some(acquire), Some(release), Some(release)) } == 0
    {
        REGISTERED.store(true, Ordering::Release);
    }
}
