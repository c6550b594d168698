//! What the pool asks of the operating system.

#[cfg(target_os = "linux")]
mod cpus;
#[cfg(target_os = "linux")]
mod linux;
#[cfg_attr(unix, path = "posix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

#[cfg(target_os = "linux")]
pub use cpus::ProcessCpus;
#[cfg(target_os = "linux")]
pub use linux::{CpuSet, Priority, clock, cpu_time, current_cpu, kernel_id, leave_cpu};
#[cfg(not(target_os = "linux"))]
pub use other::{Priority, ProcessCpus, clock, cpu_time, current_cpu, kernel_id, leave_cpu};
pub use system::{after_fork, current_id, spawn};

/// Far more than a task needs: the last thread to end runs the program's `atexit` functions.
const STACK_BYTES: usize = 2 << 20;

pub trait Run: Sync {
    fn run(&self);
}

#[cfg(not(target_os = "linux"))]
mod other {
    use std::time::{Duration, Instant};

    #[derive(Clone, Copy, Default, PartialEq, Eq)]
    pub struct Priority;

    impl Priority {
        pub fn current() -> Self {
            Self
        }
    }

    #[derive(Default)]
    pub struct ProcessCpus;

    impl ProcessCpus {
        pub fn have_changed(&mut self, _: Instant, _: &dyn Fn(i32) -> bool) -> bool {
            false
        }

        pub fn most_threads(&self) -> usize {
            usize::MAX
        }
    }

    pub fn kernel_id() -> i32 {
        0
    }

    pub fn current_cpu() -> i32 {
        -1
    }

    pub fn leave_cpu(_: i32) {}

    pub fn clock() -> Duration {
        Duration::ZERO
    }

    pub fn cpu_time() -> Duration {
        Duration::ZERO
    }
}
