//! How many cores are free. It is only a hint, so nothing orders its changes.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use super::count::allowance;
use crate::base::lent::Allowance;
use crate::cpu::platform::thread;

static POOL_IS_BUSY: AtomicBool = AtomicBool::new(false);
static CALLERS: AtomicUsize = AtomicUsize::new(0);

/// What other processes leave, and until when, in nanoseconds.
static LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);
static UNTIL: AtomicU64 = AtomicU64::new(0);

/// A thread at work that costs more when it is cut up. A host that has one on each core gains nothing from workers.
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
    if POOL_IS_BUSY.load(Relaxed) {
        return Allowance { threads: 1, lender: None };
    }
    if is_making_way() && thread::clock().as_nanos() >= UNTIL.load(Relaxed).into() {
        LEFT.store(usize::MAX, Relaxed);
    }
    let allowance = allowance();
    Allowance { threads: allowance.threads.min(LEFT.load(Relaxed)), ..allowance }
}

/// Uses no more than so many threads for a time.
pub fn make_way(threads: usize, time: Duration) {
    UNTIL.store((thread::clock() + time).as_nanos() as u64, Relaxed);
    LEFT.store(threads, Relaxed);
}

pub fn is_making_way() -> bool {
    LEFT.load(Relaxed) < usize::MAX
}

pub fn set_busy(is_busy: bool) {
    POOL_IS_BUSY.store(is_busy, Relaxed);
}

/// For a child process, which has none of the other threads.
pub fn forget() {
    set_busy(false);
    CALLERS.store(0, Relaxed);
    LEFT.store(usize::MAX, Relaxed);
}
