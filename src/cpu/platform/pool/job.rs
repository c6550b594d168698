//! The tasks of one parallel call.
//!
//! Each thread starts on its own share of them, which keeps a matrix in one cache from call to call,
//! and then helps with the others. Invitations spread down a tree, so no thread wakes more than
//! [`FAN_OUT`] others or waits for more, however many there are.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use super::crowding::Watch;
use super::worker::{Worker, spin_until};
use crate::base::lent::Lender;
use crate::cpu::platform::float_mode::FloatMode;
use crate::cpu::platform::thread::{self, ProcessCpus};

/// Two levels reach 73 threads.
const FAN_OUT: usize = 8;

/// About 25 µs, which it takes to start a thread.
const STARTING_WORK: usize = 2 << 20;

/// One past the last claimed task of a thread's share, on a cache line of its own. Tasks are numbered
/// on from job to job, so a new job need not reset it.
#[derive(Default)]
#[repr(align(128))]
pub struct Cursor(AtomicU64);

impl Cursor {
    /// It only reads a share that is used up, so idle threads do not fight over the cache line.
    fn claim(&self, start: u64, end: u64) -> Option<u64> {
        let advance = |next: u64| (next.max(start) < end).then(|| next.max(start) + 1);
        self.0.fetch_update(Relaxed, Relaxed, advance).ok().map(|next| next.max(start))
    }
}

pub struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    /// The tasks of all earlier jobs.
    first: u64,
    count: usize,
    /// Share 0 is the caller's, and share `k + 1` is helper `k`'s.
    helpers: &'a [&'static Worker],
    callers_next_task: Cursor,
    has_panicked: AtomicBool,
    watch: Option<&'a Watch>,
    /// The caller's, so that no bit depends on which thread takes a task.
    pub float_mode: FloatMode,
    /// How long its workers stay awake afterwards.
    pub linger: Duration,
}

impl<'a> Job<'a> {
    pub fn new(
        first: u64,
        count: usize,
        task: &'a (dyn Fn(usize) + Sync),
        helpers: &'a [&'static Worker],
        linger: Duration,
        watch: Option<&'a Watch>,
    ) -> Self {
        let (callers_next_task, has_panicked) = Default::default();
        let float_mode = FloatMode::current();
        Self {
            task,
            first,
            count,
            helpers,
            callers_next_task,
            has_panicked,
            watch,
            float_mode,
            linger,
        }
    }

    fn watch(&self, part: &dyn Fn()) {
        self.watch.map_or_else(part, |watch| watch.over(part));
    }

    /// Runs the job with whichever helpers come. Returns whether every task ended without a panic.
    pub fn lead(&self, work: usize, cpus: &ProcessCpus) -> bool {
        // Only this thread starts others, as that allocates. Starting n costs it n times
        // `STARTING_WORK`, and leaves it one nth of the job.
        let closed = self.helpers.iter().skip(FAN_OUT).filter(|helper| helper.mailbox.is_closed());
        closed.take(FAN_OUT + (work / STARTING_WORK).isqrt()).for_each(|helper| helper.start(cpus));
        self.join(0, Some(cpus));
        !self.has_panicked.load(Relaxed)
    }

    /// [`Self::lead`] on lent threads. Each takes a helper's place, and is left as it was found.
    #[inline(never)]
    pub fn lead_on(&self, lender: Lender) -> bool {
        lender.fork(self.helpers.len() + 1, &|share| match share.checked_sub(1) {
            None => self.watch(&|| self.work(0)),
            Some(helper) => {
                let Some(helper) = self.helpers.get(helper) else { return };
                let own_mode = FloatMode::current();
                self.float_mode.adopt();
                helper.in_room(|| self.watch(&|| self.work(share)));
                own_mode.adopt();
            }
        });
        !self.has_panicked.load(Relaxed)
    }

    /// Invites the helpers below `share`, works, and returns when all of those have left.
    pub fn join(&self, share: usize, start_on: Option<&ProcessCpus>) {
        let skipped = self.helpers.len().min(share * FAN_OUT);
        let below = (skipped + 1..).zip(&self.helpers[skipped..]).take(FAN_OUT);
        let cpu = thread::current_cpu();
        let any_is_asleep = below.clone().any(|(_, helper)| !helper.mailbox.is_awake());
        for (share, helper) in below.clone() {
            // SAFETY: the invitation is withdrawn below, and `work` cannot unwind past that. This
            // thread is the caller, or is awaited in the same way.
            unsafe { helper.invite(self, share, cpu, start_on) };
        }
        self.watch(&|| {
            if any_is_asleep {
                // It may have woken on this CPU, which it can leave only once it runs. Nothing here
                // blocks, so that would take a time slice.
                std::thread::yield_now();
            }
            self.work(share);
            for (_, helper) in below.clone() {
                while !spin_until(&|| helper.mailbox.withdraw()) {}
            }
        });
    }

    fn work(&self, own_share: usize) {
        let claim_all = || {
            for share in (own_share..=self.helpers.len()).chain(0..own_share) {
                let cursor = match share.checked_sub(1) {
                    None => &self.callers_next_task,
                    Some(helper) => &self.helpers[helper].next_task,
                };
                let (start, end) = (self.share_start(share), self.share_start(share + 1));
                while let Some(task) = cursor.claim(start, end) {
                    (self.task)((task - self.first) as usize);
                }
            }
        };
        if catch_unwind(AssertUnwindSafe(claim_all)).is_err() {
            self.has_panicked.store(true, Relaxed);
        }
    }

    fn share_start(&self, share: usize) -> u64 {
        self.first + (share * self.count).div_ceil(self.helpers.len() + 1) as u64
    }
}
