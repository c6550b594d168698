//! Blocks of working memory, which a worker gets without `malloc`.
//!
//! glibc gives each thread that allocates an arena, with 64 MB of address space, and schedulers limit
//! a job by its address space. So a worker maps a small room of its own.

use std::alloc::{self, Layout};
use std::ptr::NonNull;

#[cfg(unix)]
pub use worker::Room;
#[cfg(target_os = "linux")]
pub use worker::prepare;

/// Elsewhere, threads that allocate cost no more.
#[cfg(not(unix))]
#[derive(Default)]
pub struct Room;

#[cfg(not(unix))]
impl Room {
    pub fn provide(&self, body: impl FnOnce()) {
        body();
    }
}

pub const LINE_BYTES: usize = 64;

/// What `malloc` gives.
const ALIGN: usize = 16;

/// Uninitialised bytes that start on a cache line. It stays on the thread that made it.
pub struct Block {
    start: NonNull<u8>,
    /// What was allocated, with room to reach a line: `malloc` is quicker than `posix_memalign`.
    layout: Layout,
}

impl Block {
    pub fn new(bytes: usize) -> Option<Self> {
        // With no more slack than this, a memory checker sees an overrun of one block in four.
        let size = bytes.checked_next_multiple_of(ALIGN)?.checked_add(LINE_BYTES - ALIGN)?;
        let layout = Layout::from_size_align(size, ALIGN).ok()?;
        #[cfg(unix)]
        if let Some(room) = worker::room() {
            return room.lend(layout.size()).map(|start| Self { start, layout });
        }
        // SAFETY: the layout is not empty.
        NonNull::new(unsafe { alloc::alloc(layout) }).map(|start| Self { start, layout })
    }

    pub fn as_ptr(&self) -> *mut u8 {
        self.start.as_ptr().wrapping_add(self.start.addr().get().wrapping_neg() % LINE_BYTES)
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        #[cfg(unix)]
        if let Some(room) = worker::room() {
            // SAFETY: this thread's room lent it.
            return unsafe { room.take_back(self.start, self.layout.size()) };
        }
        // SAFETY: it was allocated with this layout.
        unsafe { alloc::dealloc(self.start.as_ptr(), self.layout) }
    }
}

#[cfg(unix)]
mod worker {
    use std::cell::Cell;
    use std::ptr::{self, NonNull};
    use std::sync::OnceLock;

    /// Enough for the packed factors of a product. With the stack, a worker stays below 4 MB.
    const ROOM_BYTES: usize = 3 << 19;

    /// Leads to a worker's room. In a library that was opened late, a thread-local variable would be
    /// allocated on first use, and so is the value of any key after the first 32.
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();

    pub fn prepare() -> Option<libc::pthread_key_t> {
        let mut key = 0;
        *KEY.get_or_init(|| {
            // SAFETY: it writes one key.
            (unsafe { libc::pthread_key_create(&mut key, None) } == 0).then_some(key)
        })
    }

    /// Lends blocks from one end, as a stack does.
    #[derive(Default)]
    pub struct Room {
        start: Cell<Option<NonNull<u8>>>,
        used: Cell<usize>,
        blocks: Cell<usize>,
    }

    // SAFETY: between two calls of `provide` it has lent nothing.
    unsafe impl Send for Room {}

    impl Drop for Room {
        fn drop(&mut self) {
            if let Some(start) = self.start.get() {
                // SAFETY: no block is left.
                unsafe { libc::munmap(start.as_ptr().cast(), ROOM_BYTES) };
            }
        }
    }

    /// That of this thread, if it is a worker.
    pub fn room<'a>() -> Option<&'a Room> {
        // SAFETY: the value is null or a room that outlives the worker's tasks.
        unsafe { libc::pthread_getspecific((*KEY.get()?)?).cast::<Room>().as_ref() }
    }

    impl Room {
        /// Runs `body`, which must not unwind, with its blocks from this room.
        pub fn provide(&self, body: impl FnOnce()) {
            let Some(key) = prepare() else { return body() };
            // SAFETY: the key leads to the room only while that is borrowed.
            unsafe {
                libc::pthread_setspecific(key, ptr::from_ref(self).cast());
                body();
                libc::pthread_setspecific(key, ptr::null());
            }
        }

        /// What does not fit is mapped by itself.
        pub fn lend(&self, bytes: usize) -> Option<NonNull<u8>> {
            let used = self.used.get();
            if bytes > ROOM_BYTES - used {
                return map(bytes);
            }
            let start = self.start.get().or_else(|| map(ROOM_BYTES))?;
            self.start.set(Some(start));
            self.used.set(used + bytes);
            self.blocks.update(|blocks| blocks + 1);
            NonNull::new(start.as_ptr().wrapping_add(used))
        }

        /// # Safety
        /// The block must be from `lend`, and no longer in use.
        pub unsafe fn take_back(&self, block: NonNull<u8>, bytes: usize) {
            let offset =
                self.start.get().map(|start| block.addr().get().wrapping_sub(start.addr().get()));
            let Some(offset @ ..ROOM_BYTES) = offset else {
                // SAFETY: the caller's promise.
                unsafe { libc::munmap(block.as_ptr().cast(), bytes) };
                return;
            };
            self.blocks.update(|blocks| blocks - 1);
            if self.blocks.get() == 0 {
                self.used.set(0);
            } else if offset + bytes == self.used.get() {
                self.used.set(offset);
            }
        }
    }

    fn map(bytes: usize) -> Option<NonNull<u8>> {
        let (access, kind) =
            (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: the mapping is new.
        let memory = unsafe { libc::mmap(ptr::null_mut(), bytes, access, kind, -1, 0) };
        NonNull::new(memory.cast()).filter(|_| memory != libc::MAP_FAILED)
    }

    #[cfg(test)]
    mod tests {
        use super::super::Block;
        use super::*;

        #[test]
        fn blocks_never_share_bytes_and_the_room_is_used_again() {
            Room::default().provide(|| {
                let sizes = [100, ROOM_BYTES / 2, ROOM_BYTES, 7, ROOM_BYTES / 2];
                let mut blocks: Vec<_> =
                    sizes.map(|bytes| (Block::new(bytes).unwrap(), bytes)).into();
                let first = blocks[0].0.as_ptr();
                blocks.swap_remove(1);
                blocks.push((Block::new(1000).unwrap(), 1000));
                blocks.sort_by_key(|(block, _)| block.as_ptr());
                assert!(blocks.is_sorted_by(
                    |(a, bytes), (b, _)| a.as_ptr().wrapping_add(*bytes) <= b.as_ptr()
                ));
                drop(blocks);
                assert_eq!(Block::new(ROOM_BYTES / 2).unwrap().as_ptr(), first);
            });
        }
    }
}
