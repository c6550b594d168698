//! Where, when and at what priority Linux runs a thread.

use std::ffi::{c_int, c_ulong};
use std::mem;
use std::time::Duration;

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

const WORD_BITS: usize = c_ulong::BITS as usize;

/// A `cpu_set_t`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct CpuSet([c_ulong; libc::CPU_SETSIZE as usize / WORD_BITS]);

impl CpuSet {
    pub fn of(cpus: impl Iterator<Item = c_int>) -> Self {
        let mut set = Self::default();
        for cpu in cpus.filter(|cpu| (0..libc::CPU_SETSIZE).contains(cpu)).map(|cpu| cpu as usize) {
            set.0[cpu / WORD_BITS] |= 1 << (cpu % WORD_BITS);
        }
        set
    }

    /// The calling thread's, unless the machine has more CPUs than a set holds.
    pub fn current() -> Option<Self> {
        Self::of_thread(0)
    }

    pub fn of_thread(kernel_id: c_int) -> Option<Self> {
        let mut set = Self::default();
        // SAFETY: it writes one set.
        (unsafe {
            libc::sched_getaffinity(kernel_id, size_of::<Self>(), set.0.as_mut_ptr().cast())
        } == 0)
            .then_some(set)
    }

    pub fn union(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    pub fn count(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// # Safety
    /// The thread must not have been detached or joined, unless it is the calling one.
    pub(super) unsafe fn confine(&self, thread: libc::pthread_t) {
        // SAFETY: the caller's promise. A set that the thread may not use is refused.
        unsafe { libc::pthread_setaffinity_np(thread, size_of::<Self>(), self.0.as_ptr().cast()) };
    }

    pub fn confine_self(&self) {
        // SAFETY: it is the calling thread.
        unsafe { self.confine(libc::pthread_self()) }
    }
}

/// This thread's name in `/proc/self/task`.
pub fn kernel_id() -> c_int {
    // SAFETY: it only reads. glibc has had a function for it only since 2.30.
    unsafe { libc::syscall(libc::SYS_gettid) as c_int }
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
        others.0[cpu as usize / WORD_BITS] &= !(1 << (cpu as usize % WORD_BITS));
        others.confine_self();
        allowed.confine_self();
    }
}

/// The time since some moment before this process began.
pub fn clock() -> Duration {
    read(libc::CLOCK_MONOTONIC)
}

/// The time for which this thread has run.
pub fn cpu_time() -> Duration {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

fn read(clock: libc::clockid_t) -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes one time.
    unsafe { libc::clock_gettime(clock, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}
