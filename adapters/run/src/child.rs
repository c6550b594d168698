//! Runs a command so that whoever started this process can hardly tell that it is in between.

use std::ffi::c_int;
use std::io;
use std::mem::zeroed;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::ptr::null_mut;

use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

const FORWARDED: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// Waits for the command, and passes on the signals that another process sends meanwhile. Those of a
/// terminal reach the command by themselves.
pub fn run(command: &mut Command) -> io::Result<ExitStatus> {
    let awaited = set_of(FORWARDED.into_iter().chain([SIGCHLD]));
    // SAFETY: each call is given its own objects, and those between fork and exec are safe in a signal handler.
    unsafe {
        let mut inherited = zeroed();
        libc::sigprocmask(libc::SIG_BLOCK, &awaited, &mut inherited);
        let actions = [
            (SIGCHLD, libc::signal(SIGCHLD, libc::SIG_DFL)),
            (SIGPIPE, libc::signal(SIGPIPE, libc::SIG_IGN)),
        ];
        command.pre_exec(move || {
            actions.into_iter().for_each(|(signal, action)| _ = libc::signal(signal, action));
            libc::sigprocmask(libc::SIG_SETMASK, &inherited, null_mut());
            Ok(())
        });
        let mut child = command.spawn()?;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let mut info: libc::siginfo_t = zeroed();
            let signal = libc::sigwaitinfo(&awaited, &mut info);
            if FORWARDED.contains(&signal) && info.si_code != libc::SI_KERNEL {
                libc::kill(child.id() as libc::pid_t, signal);
            }
        }
    }
}

/// Returns the command's status, or dies of the signal that it died of.
pub fn end_like(status: ExitStatus) -> c_int {
    let Some(signal) = status.signal() else { return status.code().unwrap_or(1) };
    // SAFETY: each call is given its own objects.
    unsafe {
        // A core of this process would overwrite the command's.
        libc::setrlimit(libc::RLIMIT_CORE, &zeroed());
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
        libc::sigprocmask(libc::SIG_UNBLOCK, &set_of([signal].into_iter()), null_mut());
    }
    128 + signal
}

fn set_of(signals: impl Iterator<Item = c_int>) -> libc::sigset_t {
    // SAFETY: zeros are the empty set.
    unsafe {
        let mut set = zeroed();
        signals.for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        set
    }
}
