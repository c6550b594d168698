//! An error's text, which has room also when the heap is exhausted.

use std::cell::UnsafeCell;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::allocate::try_box;
use super::text::Text;

/// A `Box<Text>` that falls back on a static reserve, as C++ exceptions do.
pub struct Message(NonNull<Text>);

// SAFETY: like a box, a message is the only owner of its text.
unsafe impl Send for Message {}
// SAFETY: likewise.
unsafe impl Sync for Message {}

struct Slot {
    is_taken: AtomicBool,
    text: UnsafeCell<Text>,
}

// SAFETY: only the message that has taken a slot touches its text.
unsafe impl Sync for Slot {}

static RESERVE: [Slot; 32] =
    [const { Slot { is_taken: AtomicBool::new(false), text: UnsafeCell::new(Text::EMPTY) } }; 32];

impl Message {
    /// `None` if the heap and the reserve are both exhausted.
    pub fn new(text: &Text) -> Option<Self> {
        let from_reserve = || {
            let slot = RESERVE.iter().find(|slot| !slot.is_taken.swap(true, Acquire))?;
            NonNull::new(slot.text.get())
        };
        let from_heap = try_box(Text::EMPTY).map(|text| NonNull::from(Box::leak(text)));
        let mut message = Self(from_heap.or_else(from_reserve)?);
        *message = *text;
        Some(message)
    }
}

impl Deref for Message {
    type Target = Text;

    fn deref(&self) -> &Text {
        // SAFETY: the text is this message's own.
        unsafe { self.0.as_ref() }
    }
}

impl DerefMut for Message {
    fn deref_mut(&mut self) -> &mut Text {
        // SAFETY: the text is this message's own.
        unsafe { self.0.as_mut() }
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        match RESERVE.iter().find(|slot| slot.text.get() == self.0.as_ptr()) {
            Some(slot) => slot.is_taken.store(false, Release),
            // SAFETY: what is not in the reserve came from a box.
            None => drop(unsafe { Box::from_raw(self.0.as_ptr()) }),
        }
    }
}
