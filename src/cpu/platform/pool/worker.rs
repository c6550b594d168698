//! One place in the pool. Its thread starts when it is first invited, and ends when it has had no work
//! for a while, so that it never keeps a process alive.

use std::cell::Cell;
use std::ptr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use super::job::{Cursor, Job};
use super::mailbox::Mailbox;
use crate::cpu::platform::room::Room;
use crate::cpu::platform::thread::{self, ProcessCpus, Run};

/// How long a worker sleeps before it ends.
const TIMEOUT: Duration = Duration::from_millis(500);

#[derive(Default)]
#[repr(align(128))]
pub struct Worker {
    pub mailbox: Mailbox,
    share: AtomicUsize,
    callers_cpu: AtomicI32,
    thread_id: AtomicI32,
    pub next_task: Cursor,
    /// For a lent thread that takes its place.
    room: Mutex<Room>,
}

impl Worker {
    /// The kernel's number for its latest thread.
    pub fn thread_id(&self) -> i32 {
        self.thread_id.load(Relaxed)
    }

    pub fn in_room(&self, body: impl FnOnce()) {
        self.room.lock().unwrap_or_else(PoisonError::into_inner).provide(body);
    }

    pub fn start(&'static self, cpus: &ProcessCpus) {
        self.mailbox.open(|| thread::spawn(self, cpus));
    }

    /// If it has no thread and gets none, the others take its share.
    ///
    /// # Safety
    /// The job must live until the invitation has been withdrawn from the mailbox.
    pub unsafe fn invite(
        &'static self,
        job: &Job<'_>,
        share: usize,
        callers_cpu: i32,
        start_on: Option<&ProcessCpus>,
    ) {
        self.share.store(share, Relaxed);
        self.callers_cpu.store(callers_cpu, Relaxed);
        self.mailbox.invite(ptr::from_ref(job).cast(), || {
            start_on.is_some_and(|cpus| thread::spawn(self, cpus))
        });
    }
}

impl Run for Worker {
    fn run(&self) {
        self.thread_id.store(thread::kernel_id(), Relaxed);
        // One that has come too late for a job waits a little for the next.
        let patience = Cell::new(None);
        let linger = |has_news: &dyn Fn() -> bool| {
            let (start, patience) =
                (Instant::now(), patience.take().unwrap_or(Duration::from_micros(20)));
            let avoid_caller = || thread::leave_cpu(self.callers_cpu.load(Relaxed));
            avoid_caller();
            while !spin_until(has_news) && start.elapsed() < patience {}
            avoid_caller();
        };
        self.mailbox.serve(TIMEOUT, linger, |job| {
            // SAFETY: the promise made to `invite`.
            let job = unsafe { &*job.cast::<Job<'_>>() };
            job.float_mode.adopt();
            patience.set(Some(job.linger));
            job.join(self.share.load(Relaxed), None);
        });
    }
}

/// Polls for about a microsecond, then offers the core to any thread that is waiting for it.
pub fn spin_until(is_ready: &dyn Fn() -> bool) -> bool {
    for _ in 0..64 {
        if is_ready() {
            return true;
        }
        std::hint::spin_loop();
    }
    std::thread::yield_now();
    false
}
