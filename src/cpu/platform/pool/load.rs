//! How many cores are free, for work that costs more when it is cut up. It is only a hint.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::count::allowance;
use crate::base::lent::Allowance;

static POOL_IS_BUSY: AtomicBool = AtomicBool::new(false);
static CALLERS: AtomicUsize = AtomicUsize::new(0);

/// A thread that is at such work. A host that has one on each core gains nothing from workers.
pub struct Caller {
    /// The threads that it should use, itself included.
    pub free_threads: usize,
}

impl Caller {
    pub fn enter() -> Self {
        let others = CALLERS.fetch_add(1, Relaxed);
        Self { free_threads: at_hand().threads.saturating_sub(others).max(1) }
    }
}

impl Drop for Caller {
    fn drop(&mut self) {
        CALLERS.fetch_sub(1, Relaxed);
    }
}

/// The threads that a job would get if it started now.
pub fn at_hand() -> Allowance {
    if POOL_IS_BUSY.load(Relaxed) { Allowance { threads: 1, lender: None } } else { allowance() }
}

pub fn set_busy(is_busy: bool) {
    POOL_IS_BUSY.store(is_busy, Relaxed);
}

/// For a child process, which has none of the other threads.
pub fn forget() {
    set_busy(false);
    CALLERS.store(0, Relaxed);
}
