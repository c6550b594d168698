//! What the pool asks of the operating system. `std::thread` would abort when the heap is exhausted.

use std::ffi::c_void;
use std::{mem, ptr};

#[cfg(target_os = "linux")]
pub use linux::CpuSet;
#[cfg(target_os = "linux")]
pub use linux::{Priority, current_cpu, leave_cpu};
#[cfg(not(target_os = "linux"))]
pub use other::{Priority, current_cpu, leave_cpu};

use super::start_up::start_up;

/// Far more than a task needs: the last thread to end runs the program's `atexit` functions.
const STACK_BYTES: usize = 2 << 20;

/// Tells the calling thread from others that are alive.
pub fn current_id() -> usize {
    // SAFETY: it only reads.
    unsafe { libc::pthread_self() as usize }
}

pub trait Run: Sync {
    fn run(&self);
}

/// Starts a detached thread on the process's CPUs, with the caller's priority. It blocks every signal
/// but faults, so that the program's handlers stay on its own threads. False if it cannot start.
pub fn spawn<R: Run>(body: &'static R) -> bool {
    extern "C" fn start<R: Run>(body: *mut c_void) -> *mut c_void {
        // SAFETY: the name is short enough, and `spawn` passed a static reference.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::pthread_setname_np(libc::pthread_self(), c"rekern".as_ptr());
            (*body.cast::<R>()).run();
        }
        ptr::null_mut()
    }
    let stack = (STACK_BYTES + start_up().tls_bytes).next_multiple_of(64 << 10);
    // SAFETY: each object is initialised before its use, and the caller's signal mask is restored.
    unsafe {
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut blocked, fault);
        }
        let (mut thread, mut attributes) = (mem::zeroed(), mem::zeroed());
        libc::pthread_attr_init(&mut attributes);
        libc::pthread_attr_setstacksize(&mut attributes, stack);
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        let body = ptr::from_ref(body).cast_mut().cast();
        let has_started = libc::pthread_create(&mut thread, &attributes, start::<R>, body) == 0;
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        libc::pthread_attr_destroy(&mut attributes);
        if has_started {
            #[cfg(target_os = "linux")]
            start_up().cpus.inspect(|cpus| cpus.confine(thread));
            libc::pthread_detach(thread);
        }
        has_started
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ffi::c_int;
    use std::mem;

    /// How the calling thread is scheduled. A thread inherits this, and may be unable to raise it.
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Priority {
        policy: c_int,
        level: c_int,
    }

    impl Priority {
        pub fn current() -> Self {
            // SAFETY: these only read the calling thread's settings.
            unsafe {
                let (policy, mut real_time) = (libc::sched_getscheduler(0), mem::zeroed());
                if [libc::SCHED_FIFO, libc::SCHED_RR].contains(&policy) {
                    libc::sched_getparam(0, &mut real_time);
                    return Self { policy, level: real_time.sched_priority };
                }
                Self { policy, level: libc::getpriority(libc::PRIO_PROCESS, 0) }
            }
        }
    }

    #[derive(Clone, Copy)]
    pub struct CpuSet(libc::cpu_set_t);

    impl CpuSet {
        pub fn of(cpus: impl Iterator<Item = c_int>) -> Self {
            // SAFETY: zeros are the empty set, and each CPU is within it.
            unsafe {
                let mut set = mem::zeroed();
                (cpus.filter(|cpu| (0..libc::CPU_SETSIZE).contains(cpu)))
                    .for_each(|cpu| libc::CPU_SET(cpu as usize, &mut set));
                Self(set)
            }
        }

        /// The calling thread's, unless the machine has more CPUs than a set holds.
        pub fn current() -> Option<Self> {
            let mut set = Self::of([].into_iter());
            // SAFETY: it writes one set.
            (unsafe { libc::sched_getaffinity(0, size_of::<Self>(), &mut set.0) } == 0)
                .then_some(set)
        }

        /// # Safety
        /// The thread must not have been detached or joined, unless it is the calling one.
        pub(super) unsafe fn confine(&self, thread: libc::pthread_t) {
            // SAFETY: the caller's promise. A set that the thread may not use is refused.
            unsafe { libc::pthread_setaffinity_np(thread, size_of::<Self>(), &self.0) };
        }

        pub fn confine_self(&self) {
            // SAFETY: it is the calling thread.
            unsafe { self.confine(libc::pthread_self()) }
        }
    }

    /// The CPU that this thread is on, or -1 where that is unknown.
    pub fn current_cpu() -> i32 {
        // SAFETY: it only reads.
        unsafe { libc::sched_getcpu() }
    }

    /// Moves this thread off `cpu`, if it is there and may run elsewhere.
    ///
    /// Linux often wakes a thread on its waker's CPU, and leaves it queued there for milliseconds while
    /// another is idle. Restricting its affinity for a moment moves it at once.
    pub fn leave_cpu(cpu: i32) {
        if (0..libc::CPU_SETSIZE).contains(&cpu)
            && current_cpu() == cpu
            && let Some(allowed) = CpuSet::current()
        {
            let mut others = allowed;
            // SAFETY: the CPU is within the set.
            unsafe { libc::CPU_CLR(cpu as usize, &mut others.0) };
            others.confine_self();
            allowed.confine_self();
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod other {
    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Priority;

    impl Priority {
        pub fn current() -> Self {
            Self
        }
    }

    pub fn current_cpu() -> i32 {
        -1
    }

    pub fn leave_cpu(_: i32) {}
}
