//! The hand-over of a job between one caller and one worker. `capi-tests/tests/mailbox.rs` checks every
//! interleaving of it with loom.

use std::sync::PoisonError;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::time::Duration;

// That test supplies its own.
use super::sync::atomic::{AtomicPtr, AtomicU8};
use super::sync::{Condvar, Mutex};

/// No thread serves the mailbox.
const CLOSED: u8 = 0;
const IDLE: u8 = 1;
const ASLEEP: u8 = 2;
const INVITED: u8 = 3;
const WORKING: u8 = 4;
/// Its thread is to end, and has not noticed yet.
const DISMISSED: u8 = 5;

#[derive(Default)]
pub struct Mailbox {
    state: AtomicU8,
    job: AtomicPtr<()>,
    /// Held from a worker's last look at the state until it waits.
    falling_asleep: Mutex<()>,
    alarm: Condvar,
}

/// The caller's side. There is one caller at a time.
impl Mailbox {
    /// Offers `job`, unless dismissed. If no thread is serving, `spawn` starts one and says if it could.
    pub fn invite(&self, job: *const (), spawn: impl FnOnce() -> bool) {
        self.job.store(job.cast_mut(), Relaxed);
        match self.state.swap(INVITED, AcqRel) {
            ASLEEP => self.wake(),
            CLOSED if !spawn() => self.state.store(CLOSED, Relaxed),
            _ => {}
        }
    }

    /// Starts a thread on a closed mailbox, without a job for it.
    pub fn open(&self, spawn: impl FnOnce() -> bool) {
        if self.state.compare_exchange(CLOSED, IDLE, AcqRel, Relaxed).is_ok() && !spawn() {
            self.state.store(CLOSED, Relaxed);
        }
    }

    /// Takes the invitation back. False while the worker has the job, which must then stay alive.
    pub fn withdraw(&self) -> bool {
        match self.state.load(Acquire) {
            INVITED => self.state.compare_exchange(INVITED, IDLE, Relaxed, Relaxed).is_ok(),
            state => state != WORKING,
        }
    }

    /// Asks the thread, if there is one, to end. No invitation may be out.
    pub fn dismiss(&self) {
        let unless_closed = |state| (state != CLOSED).then_some(DISMISSED);
        if self.state.fetch_update(Relaxed, Relaxed, unless_closed) == Ok(ASLEEP) {
            self.wake();
        }
    }

    pub fn is_closed(&self) -> bool {
        self.state.load(Relaxed) == CLOSED
    }

    pub fn is_awake(&self) -> bool {
        self.state.load(Relaxed) == IDLE
    }

    pub fn is_dismissed(&self) -> bool {
        self.state.load(Relaxed) == DISMISSED
    }

    fn wake(&self) {
        drop(self.falling_asleep.lock());
        self.alarm.notify_one();
    }
}

/// The worker's side.
impl Mailbox {
    /// Runs `work` on each job, until it is dismissed or has slept for `timeout`. Before it sleeps,
    /// `linger` may poll for a while whether there is news.
    pub fn serve(
        &self,
        timeout: Duration,
        linger: impl Fn(&dyn Fn() -> bool),
        work: impl Fn(*const ()),
    ) {
        let moves = |from, to| self.state.compare_exchange(from, to, AcqRel, Relaxed).is_ok();
        loop {
            linger(&|| self.state.load(Relaxed) != IDLE);
            if moves(INVITED, WORKING) {
                work(self.job.load(Relaxed));
                self.state.store(IDLE, Release);
            } else if moves(IDLE, ASLEEP) {
                self.sleep(timeout);
                if moves(ASLEEP, CLOSED) {
                    return;
                }
            } else if moves(DISMISSED, CLOSED) {
                return;
            }
        }
    }

    fn sleep(&self, timeout: Duration) {
        let guard = self.falling_asleep.lock().unwrap_or_else(PoisonError::into_inner);
        if self.state.load(Relaxed) == ASLEEP {
            drop(self.alarm.wait_timeout(guard, timeout));
        }
    }
}
