//! POSIX threads. `std::thread` would abort when the heap is exhausted.

use std::ffi::c_void;
use std::{mem, ptr};

use super::{ProcessCpus, Run, STACK_BYTES};
use crate::cpu::platform::room::Room;
use crate::cpu::platform::start_up::start_up;

/// Tells the calling thread from others that are alive.
pub fn current_id() -> usize {
    // SAFETY: it only reads.
    unsafe { libc::pthread_self() as usize }
}

/// Starts a detached thread on the process's CPUs, with the caller's priority. It blocks every signal
/// but faults, so that the program's handlers stay on its own threads. False if it cannot start.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub fn spawn<R: Run>(body: &'static R, cpus: &ProcessCpus) -> bool {
    extern "C" fn start<R: Run>(body: *mut c_void) -> *mut c_void {
        // SAFETY: the name is short enough, and `spawn` passed a static reference.
        unsafe {
            #[cfg(target_os = "linux")]
            libc::pthread_setname_np(libc::pthread_self(), c"rekern".as_ptr());
            Room::default().provide(|| (*body.cast::<R>()).run());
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
            cpus.cpus().inspect(|cpus| cpus.confine(thread));
            libc::pthread_detach(thread);
        }
        has_started
    }
}

/// Has every child process start with `hook`. It does no harm to ask twice. False if it cannot.
pub fn after_fork(hook: extern "C" fn()) -> bool {
    // SAFETY: the hook is a safe function, in a library that is never unloaded.
    unsafe { libc::pthread_atfork(None, None, Some(hook)) == 0 }
}
