//! Copies of messages that last as long as the process.

use std::cell::UnsafeCell;
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use crate::shared::text::Text;

const INTERNED_TEXTS: usize = 1024;

/// A C string that is never changed or freed. Equal texts share one; `None` if there is no room.
pub fn intern(wanted: &Text) -> Option<*const c_char> {
    // No lock, which a `fork` could catch held. Threads that race may each store a copy.
    static SLOTS: [Slot; INTERNED_TEXTS] = [const { Slot::new() }; INTERNED_TEXTS];
    static CLAIMED: AtomicUsize = AtomicUsize::new(0);
    let claimed = SLOTS.iter().take(CLAIMED.load(Ordering::Relaxed));
    let text = claimed.filter_map(Slot::get).find(|&text| text == wanted).or_else(|| {
        let slot = SLOTS.get(CLAIMED.fetch_add(1, Ordering::Relaxed))?;
        // SAFETY: the counter gives each slot to one thread, and none reads it until it is ready.
        unsafe { slot.text.get().write(*wanted) };
        slot.is_ready.store(true, Ordering::Release);
        slot.get()
    })?;
    Some(text.as_c_str().as_ptr())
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
