//! The pool's hand-over, in every interleaving that loom finds. It fails on a data race or a deadlock.

#[path = "../../src/cpu/platform/pool/mailbox.rs"]
mod mailbox;

use std::cell::RefCell;
use std::time::Duration;

use loom::cell::UnsafeCell;
use loom::thread::{self, JoinHandle};
use mailbox::Mailbox;

/// What `mailbox` takes from `std::sync` in the library.
mod sync {
    use std::time::Duration;

    pub use loom::sync::{Mutex, MutexGuard, atomic};

    /// loom has no clock, so a wait times out at once or never.
    #[derive(Default)]
    pub struct Condvar(loom::sync::Condvar);

    impl Condvar {
        pub fn notify_one(&self) {
            self.0.notify_one();
        }

        pub fn wait_timeout<'a>(
            &self,
            guard: MutexGuard<'a, ()>,
            timeout: Duration,
        ) -> MutexGuard<'a, ()> {
            if timeout.is_zero() { guard } else { self.0.wait(guard).unwrap() }
        }
    }
}

/// How often a worker has run it.
type Job = UnsafeCell<usize>;

struct Caller {
    mailbox: loom::sync::Arc<Mailbox>,
    timeout: Duration,
    threads: RefCell<Vec<JoinHandle<()>>>,
}

impl Caller {
    fn spawn(&self) -> bool {
        let (mailbox, timeout) = (self.mailbox.clone(), self.timeout);
        // SAFETY: the caller keeps the job until it has withdrawn it, and loom checks the access.
        let work = |job: *const ()| unsafe { (*job.cast::<Job>()).with_mut(|runs| *runs += 1) };
        let serve = move || mailbox.serve(timeout, |has_news| _ = has_news(), work);
        self.threads.borrow_mut().push(thread::spawn(serve));
        true
    }

    fn invite(&self, job: &Job) {
        self.mailbox.invite(std::ptr::from_ref(job).cast(), || self.spawn());
    }

    /// Offers a job, and reuses its memory as soon as it has it back. Returns how often it ran.
    fn run(&self, job: &Job) -> usize {
        self.invite(job);
        while !self.mailbox.withdraw() {
            thread::yield_now();
        }
        // SAFETY: loom checks that no worker still has it.
        job.with_mut(|runs| unsafe { runs.replace(0) })
    }
}

/// Every thread must end, with sleeps that time out and with sleeps that do not.
fn model(scenario: fn(&Caller, &Job)) {
    for timeout in [Duration::ZERO, Duration::MAX] {
        let mut builder = loom::model::Builder::new();
        builder.preemption_bound = Some(4);
        builder.check(move || {
            let caller =
                Caller { mailbox: Default::default(), timeout, threads: Default::default() };
            let job = Job::new(0);
            scenario(&caller, &job);
            caller.mailbox.dismiss();
            caller.threads.take().into_iter().for_each(|thread| thread.join().unwrap());
            assert!(!caller.mailbox.is_dismissed());
        });
    }
}

#[test]
fn a_withdrawn_job_is_never_touched_again() {
    model(|caller, job| assert!(caller.run(job) <= 1 && caller.run(job) <= 1));
}

#[test]
fn an_invitation_is_never_lost_on_a_worker_that_falls_asleep_or_ends() {
    model(|caller, job| {
        caller.run(job);
        caller.invite(job);
        // With the invitation out, the worker ends only after it has taken it.
        if caller.timeout.is_zero() {
            caller.threads.take().into_iter().for_each(|thread| thread.join().unwrap());
            // SAFETY: the workers have ended.
            assert_eq!(job.with(|runs| unsafe { *runs }), 1);
        }
        while !caller.mailbox.withdraw() {
            thread::yield_now();
        }
    });
}

#[test]
fn a_thread_that_did_not_start_is_tried_again() {
    model(|caller, job| {
        caller.mailbox.invite(std::ptr::null(), || false);
        assert!(caller.mailbox.withdraw());
        caller.run(job);
        assert_eq!(caller.threads.borrow().len(), 1);
    });
}

#[test]
fn a_thread_may_start_before_its_first_job() {
    model(|caller, job| {
        assert!(caller.mailbox.is_closed() && !caller.mailbox.is_awake());
        caller.mailbox.open(|| caller.spawn());
        assert!(caller.run(job) <= 1);
    });
}
