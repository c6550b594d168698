//! The tasks of one parallel call.
//!
//! Each thread starts on its own share of them, which keeps a matrix in one cache from call to call,
//! and then helps with the others.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use super::worker::{Worker, spin_until};
use crate::cpu::platform::float_mode::FloatMode;
use crate::cpu::platform::thread;

/// The next unclaimed task of one thread's share, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
pub struct Cursor(AtomicUsize);

pub struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
    helpers: &'a [&'static Worker],
    callers_next_task: Cursor,
    has_panicked: AtomicBool,
    /// The caller's, so that no bit depends on which thread takes a task.
    pub float_mode: FloatMode,
}

impl<'a> Job<'a> {
    pub fn new(
        count: usize,
        task: &'a (dyn Fn(usize) + Sync),
        helpers: &'a [&'static Worker],
    ) -> Self {
        let (callers_next_task, has_panicked) = Default::default();
        let float_mode = FloatMode::current();
        Self { task, count, helpers, callers_next_task, has_panicked, float_mode }
    }

    /// Runs the job with whichever helpers come. Returns whether every task ended without a panic.
    pub fn lead(&self) -> bool {
        for (share, helper) in (1..).zip(self.helpers) {
            helper.next_task.0.store(self.share_start(share), Relaxed);
        }
        let cpu = thread::current_cpu();
        for (share, helper) in (1..).zip(self.helpers) {
            // SAFETY: the invitation is withdrawn below, and `work` cannot unwind past that.
            unsafe { helper.invite(self, share, cpu) };
        }
        self.work(0);
        for helper in self.helpers {
            while !spin_until(&|| helper.mailbox.withdraw()) {}
        }
        !self.has_panicked.load(Relaxed)
    }

    pub fn work(&self, own_share: usize) {
        let claim_all = || {
            for share in (own_share..=self.helpers.len()).chain(0..own_share) {
                let Cursor(next) = match share.checked_sub(1) {
                    None => &self.callers_next_task,
                    Some(helper) => &self.helpers[helper].next_task,
                };
                let end = self.share_start(share + 1);
                while let task = next.fetch_add(1, Relaxed)
                    && task < end
                {
                    (self.task)(task);
                }
            }
        };
        if catch_unwind(AssertUnwindSafe(claim_all)).is_err() {
            self.has_panicked.store(true, Relaxed);
        }
    }

    fn share_start(&self, share: usize) -> usize {
        (share * self.count).div_ceil(self.helpers.len() + 1)
    }
}
