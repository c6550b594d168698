//! What threads ask of the operating system.

use std::ffi::c_int;
use std::ptr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

type Hook = Option<unsafe extern "C" fn()>;

/// Functions that run around every `fork`.
pub struct ForkHooks {
    before: Hook,
    in_child: Hook,
    is_registered: AtomicBool,
}

impl ForkHooks {
    pub const fn before(hook: extern "C" fn()) -> Self {
        Self { before: Some(hook), in_child: None, is_registered: AtomicBool::new(false) }
    }

    pub const fn in_child(hook: extern "C" fn()) -> Self {
        Self { before: None, in_child: Some(hook), is_registered: AtomicBool::new(false) }
    }

    /// Two threads may both register, which is harmless; going on with no hook yet would not be.
    pub fn register(&self) {
        if !self.is_registered.load(Acquire) {
            // SAFETY: the hooks are safe functions, in a library that is never unloaded.
            unsafe { libc::pthread_atfork(self.before, None, self.in_child) };
            self.is_registered.store(true, Release);
        }
    }
}

/// A thread's rounding and its treatment of subnormal numbers: room for any C library's `fenv_t`.
#[repr(C)]
pub struct FloatMode([u64; 8]);

impl FloatMode {
    pub fn current() -> Self {
        // Declared in here, where cbindgen does not look.
        unsafe extern "C" {
            fn fegetenv(mode: *mut FloatMode) -> c_int;
        }
        let mut mode = Self([0; 8]);
        // SAFETY: it writes one `fenv_t`.
        unsafe { fegetenv(&mut mode) };
        mode
    }

    pub fn adopt(&self) {
        unsafe extern "C" {
            fn fesetenv(mode: *const FloatMode) -> c_int;
        }
        // SAFETY: it came from a thread that runs the same kernels in this mode.
        unsafe { fesetenv(self) };
    }
}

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
