//! Where and at what priority Linux runs a thread.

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
        (unsafe { libc::sched_getaffinity(0, size_of::<Self>(), &mut set.0) } == 0).then_some(set)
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
