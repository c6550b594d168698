//! How many threads a call may use.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::environment;
use crate::base::error::{Result, require};
use crate::cpu::platform::start_up::start_up;

const MAX_THREADS: usize = 1024;

/// 0 until the default has been worked out.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// Sets how many threads a large call may use, the caller included. 0 restores the default.
///
/// The default is `REKERN_NUM_THREADS`, else `OMP_NUM_THREADS`, else the CPUs that the process was
/// started with. No result depends on the count.
pub fn set_num_threads(count: usize) -> Result<()> {
    require!(
        count <= MAX_THREADS,
        Argument,
        "count is {count}; expected at most {MAX_THREADS} threads"
    );
    THREADS.store(count, Relaxed);
    Ok(())
}

/// How many threads a large call may use, the caller included.
pub fn num_threads() -> usize {
    match THREADS.load(Relaxed) {
        0 => {
            let default = default_threads();
            THREADS.compare_exchange(0, default, Relaxed, Relaxed).err().unwrap_or(default)
        }
        count => count,
    }
}

#[cold]
fn default_threads() -> usize {
    // OpenMP allows a list, whose first entry is for the outermost level.
    let count = |value: &str| value.split(',').next()?.trim().parse().ok();
    [c"REKERN_NUM_THREADS", c"OMP_NUM_THREADS"]
        .into_iter()
        .find_map(|name| {
            environment::setting(name, &"a number of threads", count).filter(|&n| n > 0)
        })
        .unwrap_or_else(|| start_up().parallelism)
        .min(MAX_THREADS)
}
