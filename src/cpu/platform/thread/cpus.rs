//! The CPUs that the process may use now.
//!
//! Linux keeps a set for each thread, and none for the process. So they are taken to be those on which
//! any of the program's own threads may run. That follows `taskset -a`, and a child that pins its only
//! thread, but not one pinned thread among others.

use std::ffi::{CStr, c_int};
use std::time::{Duration, Instant};

use super::CpuSet;
use crate::cpu::platform::start_up::start_up;

/// A survey costs a system call for each thread.
const RESURVEY: Duration = Duration::from_millis(100);

pub struct ProcessCpus {
    cpus: Option<CpuSet>,
    /// The CPUs of the caller at the last survey, and when that was.
    surveyed: Option<(CpuSet, Instant)>,
}

impl Default for ProcessCpus {
    fn default() -> Self {
        Self { cpus: start_up().cpus, surveyed: None }
    }
}

impl ProcessCpus {
    /// Looks again. `is_worker` tells the pool's threads from the program's.
    pub fn have_changed(&mut self, now: Instant, is_worker: &dyn Fn(c_int) -> bool) -> bool {
        let Some((own, first)) = CpuSet::current().zip(start_up().cpus) else { return false };
        let cpus = if own.union(first) == own || start_up().is_bound_by_openmp() {
            self.surveyed = None;
            own.union(first)
        } else if self.surveyed.is_some_and(|(last, then)| last == own && now - then < RESURVEY) {
            return false;
        } else {
            self.surveyed = Some((own, now));
            own.union(survey(is_worker))
        };
        self.cpus.replace(cpus) != Some(cpus)
    }

    /// One for each CPU, if the process has lost some since its thread count was settled.
    pub fn most_threads(&self) -> usize {
        match self.cpus.zip(start_up().cpus) {
            Some((now, first)) if now.count() < first.count() => now.count(),
            _ => usize::MAX,
        }
    }

    /// Those that a new worker gets.
    pub(super) fn cpus(&self) -> Option<CpuSet> {
        self.cpus
    }
}

/// `std::fs` would abort when the heap is exhausted.
fn survey(is_worker: &dyn Fn(c_int) -> bool) -> CpuSet {
    // SAFETY: the folder is read only while it is open, and each entry before the next.
    unsafe {
        let folder = libc::opendir(c"/proc/self/task".as_ptr());
        if folder.is_null() {
            return CpuSet::default();
        }
        let cpus = std::iter::from_fn(|| {
            libc::readdir(folder).as_ref().map(|entry| entry.d_name.as_ptr())
        })
        .filter_map(|name| CStr::from_ptr(name).to_str().ok()?.parse().ok())
        .filter(|&thread| !is_worker(thread))
        .filter_map(CpuSet::of_thread)
        .fold(CpuSet::default(), CpuSet::union);
        libc::closedir(folder);
        cpus
    }
}
