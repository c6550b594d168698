//! Functions that run around every `fork`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

type Hook = Option<unsafe extern "C" fn()>;

pub struct ForkHooks {
    before: Hook,
    in_child: Hook,
    is_registered: AtomicBool,
}

impl ForkHooks {
    pub const fn before(hook: extern "C" fn()) -> Self {
        Self { before: Some(hook), in_child: None, is_registered: AtomicBool::new(false) }
    }

    pub const fn in_child(hook: extern "C" fn()) -> Self {
        Self { before: None, in_child: Some(hook), is_registered: AtomicBool::new(false) }
    }

    /// False if the C library had no memory for them. Two threads may both register, which is
    /// harmless; going on with no hook yet would not be.
    pub fn register(&self) -> bool {
        // SAFETY: the hooks are safe functions, in a library that is never unloaded.
        let register = || unsafe { libc::pthread_atfork(self.before, None, self.in_child) };
        if !self.is_registered.load(Acquire) && register() == 0 {
            self.is_registered.store(true, Release);
        }
        self.is_registered.load(Acquire)
    }
}
