//! The private thread pool.
//!
//! The caller starts on a job at once and invites the workers to join. It never waits for one that
//! has not arrived, so a sleeping or descheduled worker costs nothing.

mod burst;
mod count;
mod crowding;
mod job;
mod load;
mod mailbox;
mod worker;

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::{self, Mutex};
use std::time::{Duration, Instant};

use burst::Burst;
#[cfg_attr(not(feature = "capi"), expect(unused_imports))]
pub use count::{Limit, num_threads, set_num_threads};
use crowding::{Crowding, WATCHED_WORK, Watch};
use job::Job;
pub use load::Caller;
use worker::Worker;

use super::thread::{self, Priority, ProcessCpus};
use crate::base::allocate::try_box;
use crate::base::lent::Allowance;

static POOL: AtomicPtr<Mutex<Pool>> = AtomicPtr::new(ptr::null_mut());

/// Runs `task(0..count)`, each once, in any order, and returns when all have finished. Their
/// `work` is in units of about one byte streamed through the L2 cache.
///
/// The tasks run on the calling thread alone while the pool is busy, with another caller's job or
/// with the one that this call is part of, and when there is no memory for a thread.
pub fn run(count: usize, work: usize, task: &(dyn Fn(usize) + Sync)) {
    if count <= 1 || !run_shared(count, work, task) {
        (0..count).for_each(task);
    }
}

/// Its frame is large, and a small call has little stack to spare. False if it has run nothing.
#[inline(never)]
fn run_shared(count: usize, work: usize, task: &(dyn Fn(usize) + Sync)) -> bool {
    let Allowance { threads: threads @ 2.., lender } = load::at_hand() else { return false };
    let Some(Ok(mut pool)) = Pool::get().map(Mutex::try_lock) else { return false };
    load::set_busy(true);
    let first = pool.tasks_run;
    pool.tasks_run += count as u64;
    let now = Instant::now();
    // Lent threads spin in any case.
    let linger = pool.burst.begin(now, work).or(lender.map(|_| Duration::ZERO));
    let helpers = pool.recruit(now, if linger.is_some() { threads.min(count) - 1 } else { 0 });
    // Only a trial of all the threads shows whether the crowd has gone.
    let is_watched =
        helpers > 0 && work >= WATCHED_WORK && !load::is_making_way() && !pool.burst.always_shares;
    let (linger, watch) = (linger.unwrap_or_default(), is_watched.then(Watch::start));
    let job = Job::new(first, count, task, &pool.workers[..helpers], linger, watch.as_ref());
    let has_finished = match lender {
        Some(lender) if helpers > 0 => job.lead_on(lender),
        _ => job.lead(work, &pool.cpus),
    };
    pool.burst.end(now..Instant::now(), helpers > 0);
    if let Some((time, lost)) = watch.map(|watch| watch.stop(helpers + 1))
        && let Some((threads, respite)) = pool.crowding.count(helpers + 1, time, lost)
    {
        load::make_way(threads, respite);
    }
    load::set_busy(false);
    drop(pool);
    assert!(has_finished, "a task panicked");
    true
}

/// Locked by the caller whose job is running.
#[derive(Default)]
struct Pool {
    workers: Vec<&'static Worker>,
    /// How many of the first are known not to have been dismissed.
    ready: usize,
    tasks_run: u64,
    burst: Burst,
    crowding: Crowding,
    /// That of the last caller, and so of every worker that has not been dismissed.
    priority: Priority,
    cpus: ProcessCpus,
    /// Who last read those two, and when.
    checked: Option<(usize, Instant)>,
}

impl Pool {
    fn get() -> Option<&'static Mutex<Self>> {
        if POOL.load(Acquire).is_null() && thread::after_fork(forget_pool) {
            // A pool that loses this race has no threads yet, and is only a few bytes.
            let pool = Box::into_raw(try_box(Mutex::default())?);
            let _ = POOL.compare_exchange(ptr::null_mut(), pool, AcqRel, Acquire);
        }
        // SAFETY: a pool is never freed.
        unsafe { POOL.load(Acquire).as_ref() }
    }

    /// Puts up to `wanted` workers first that run at the caller's priority, on the CPUs that the process
    /// has now. Returns how many.
    fn recruit(&mut self, now: Instant, wanted: usize) -> usize {
        if wanted > 0 {
            self.follow_caller(now);
        }
        let wanted = wanted.min(self.cpus.most_threads() - 1);
        let mut next = self.ready;
        while self.ready < wanted && (next < self.workers.len() || self.add_worker().is_some()) {
            if !self.workers[next].mailbox.is_dismissed() {
                self.workers.swap(self.ready, next);
                self.ready += 1;
            }
            next += 1;
        }
        self.ready.min(wanted)
    }

    fn follow_caller(&mut self, now: Instant) {
        // The system calls would add a tenth to each of a burst of short jobs.
        const RECHECK: Duration = Duration::from_millis(1);
        let caller = thread::current_id();
        if self.checked.is_some_and(|(last, then)| last == caller && now - then < RECHECK) {
            return;
        }
        let priority = Priority::current();
        let is_worker = |id| self.workers.iter().any(|worker| worker.thread_id() == id);
        if self.cpus.have_changed(now, &is_worker) || priority != self.priority {
            self.workers.iter().for_each(|worker| worker.mailbox.dismiss());
            self.ready = 0;
        }
        (self.priority, self.checked) = (priority, Some((caller, now)));
    }

    fn add_worker(&mut self) -> Option<()> {
        self.workers.try_reserve(1).ok()?;
        self.workers.push(Box::leak(try_box(Worker::default())?));
        Some(())
    }
}

/// A child process has none of the workers, and may have inherited the lock. It starts a new pool.
extern "C" fn forget_pool() {
    POOL.store(ptr::null_mut(), Relaxed);
    load::forget();
}

#[cfg(test)]
mod tests {
    use std::panic::catch_unwind;
    use std::sync::atomic::AtomicUsize;

    use super::*;

    const MAX: usize = usize::MAX;

    #[test]
    fn every_task_runs_once_also_when_jobs_nest() {
        // Enough threads for three levels of invitations.
        set_num_threads(80).unwrap();
        for count in [0, 1, 2, 3, 7, 1000, 9, 10, 80] {
            let runs: Vec<_> = (0..count * 3).map(|_| AtomicUsize::new(0)).collect();
            run(count, MAX, &|outer| {
                run(3, MAX, &|inner| _ = runs[outer * 3 + inner].fetch_add(1, Relaxed))
            });
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    }

    #[test]
    fn a_panic_in_a_task_reaches_the_caller() {
        assert!(catch_unwind(|| run(64, MAX, &|task| assert_ne!(task, 63))).is_err());
        let total = AtomicUsize::new(0);
        run(64, MAX, &|task| _ = total.fetch_add(task, Relaxed));
        assert_eq!(total.into_inner(), 63 * 64 / 2);
    }
}
