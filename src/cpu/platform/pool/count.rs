//! How many threads a call may use.

use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::base::environment;
use crate::base::error::{Result, require};
use crate::base::lent::Allowance;
use crate::cpu::platform::start_up::start_up;

const MAX_THREADS: usize = 1024;

/// 0 until the default has been worked out.
static THREADS: AtomicUsize = AtomicUsize::new(0);
/// Whether the count was set for rekern in particular.
static IS_CHOSEN: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// That of the [`Limit`] that this thread holds.
    static LIMIT: Cell<Option<Allowance>> = const { Cell::new(None) };
}

/// Replaces the default threads for the calls of one thread, while it is held.
pub struct Limit(());

impl Limit {
    /// `limit` is not asked if the user has chosen a count.
    #[cfg_attr(not(feature = "capi"), expect(dead_code))]
    pub fn by_default(limit: &dyn Fn() -> Option<Allowance>) -> Self {
        // Whether there is a choice is known once the count is.
        num_threads();
        if !IS_CHOSEN.load(Relaxed) {
            let most = start_up().parallelism.min(MAX_THREADS);
            LIMIT.set(limit().map(|limit| Allowance { threads: limit.threads.min(most), ..limit }));
        }
        Self(())
    }
}

impl Drop for Limit {
    fn drop(&mut self) {
        LIMIT.set(None);
    }
}

/// What this thread's call may use. A worker must not ask: its first use of a thread-local variable
/// may allocate.
pub fn allowance() -> Allowance {
    LIMIT.get().unwrap_or_else(|| Allowance { threads: num_threads(), lender: None })
}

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
    IS_CHOSEN.store(count > 0, Relaxed);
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
    let setting =
        |name| environment::setting(name, &"a number of threads", count).filter(|&n| n > 0);
    let chosen = setting(c"REKERN_NUM_THREADS").inspect(|_| IS_CHOSEN.store(true, Relaxed));
    chosen
        .or_else(|| setting(c"OMP_NUM_THREADS"))
        .unwrap_or(start_up().parallelism)
        .min(MAX_THREADS)
}
