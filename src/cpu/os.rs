//! What the thread pool asks of the operating system.

use std::ptr;

/// Threads started inside inherit a full signal mask, so the program's handlers stay on its own.
pub fn without_signals<R>(start: impl FnOnce() -> R) -> R {
    // SAFETY: the sets are plain data, and the calls change only this thread's mask.
    unsafe {
        let (mut blocked, mut before) = (std::mem::zeroed(), std::mem::zeroed());
        libc::sigfillset(&mut blocked);
        for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
            libc::sigdelset(&mut blocked, fault);
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &blocked, &mut before);
        let result = start();
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        result
    }
}

/// The CPU that this thread is on, or -1 where that is unknown.
pub fn current_cpu() -> i32 {
    #[cfg(target_os = "linux")]
    // SAFETY: it only reads.
    return unsafe { libc::sched_getcpu() };
    #[cfg(not(target_os = "linux"))]
    -1
}

/// Moves this thread off `cpu`, if it is there and may run elsewhere.
///
/// Linux often wakes a thread on its waker's CPU, and leaves it queued there for milliseconds while
/// another is idle. Narrowing its affinity for a moment moves it at once.
pub fn leave_cpu(cpu: i32) {
    #[cfg(target_os = "linux")]
    if (0..libc::CPU_SETSIZE).contains(&cpu) && current_cpu() == cpu {
        let size = size_of::<libc::cpu_set_t>();
        // SAFETY: the sets are plain data, and the calls change only this thread's affinity.
        unsafe {
            let mut allowed = std::mem::zeroed();
            if libc::sched_getaffinity(0, size, &mut allowed) == 0 {
                let mut others = allowed;
                libc::CPU_CLR(cpu as usize, &mut others);
                if libc::sched_setaffinity(0, size, &others) == 0 {
                    libc::sched_setaffinity(0, size, &allowed);
                }
            }
        }
    }
}
