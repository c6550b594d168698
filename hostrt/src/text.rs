//! Messages that need no heap, and copies of them that last as long as the process.

use std::cell::UnsafeCell;
use std::ffi::c_char;
use std::fmt::{self, Display, Write};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

const TEXT_BYTES: usize = 640;
const INTERNED_TEXTS: usize = 1024;

/// UTF-8 that is cut to fit, with at least one 0 after it.
#[derive(Clone, Copy, PartialEq)]
pub struct Text {
    len: usize,
    bytes: [u8; TEXT_BYTES],
}

impl Text {
    pub const EMPTY: Self = Self { len: 0, bytes: [0; TEXT_BYTES] };

    pub fn new(arguments: fmt::Arguments) -> Self {
        let mut text = Self::EMPTY;
        // An error only means that the rest did not fit.
        let _ = text.write_fmt(arguments);
        text
    }

    /// A C string that is never changed or freed. Equal texts share one; `None` if there is no room.
    pub fn intern(&self) -> Option<*const c_char> {
        // No lock, which a `fork` could catch held. Threads that race may each store a copy.
        static SLOTS: [Slot; INTERNED_TEXTS] = [const { Slot::new() }; INTERNED_TEXTS];
        static CLAIMED: AtomicUsize = AtomicUsize::new(0);
        let claimed = SLOTS.iter().take(CLAIMED.load(Ordering::Relaxed));
        let text = claimed.filter_map(Slot::get).find(|&text| text == self).or_else(|| {
            let slot = SLOTS.get(CLAIMED.fetch_add(1, Ordering::Relaxed))?;
            // SAFETY: the counter gives each slot to one thread, and none reads it until it is ready.
            unsafe { slot.text.get().write(*self) };
            slot.is_ready.store(true, Ordering::Release);
            slot.get()
        })?;
        Some(text.bytes.as_ptr().cast())
    }
}

impl Write for Text {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        let len = piece.floor_char_boundary(TEXT_BYTES - 1 - self.len);
        self.bytes[self.len..][..len].copy_from_slice(&piece.as_bytes()[..len]);
        self.len += len;
        if len == piece.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

impl Display for Text {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(str::from_utf8(&self.bytes[..self.len]).unwrap_or_default())
    }
}

/// Written once. Unlike a `OnceLock` it starts as zeros, so it takes no memory until then.
struct Slot {
    is_ready: AtomicBool,
    text: UnsafeCell<Text>,
}

// SAFETY: the text is written by one thread before `is_ready` is set, and only read after that.
unsafe impl Sync for Slot {}

impl Slot {
    const fn new() -> Self {
        Self { is_ready: AtomicBool::new(false), text: UnsafeCell::new(Text::EMPTY) }
    }

    fn get(&self) -> Option<&Text> {
        // SAFETY: a ready slot is never written again.
        self.is_ready.load(Ordering::Acquire).then(|| unsafe { &*self.text.get() })
    }
}
