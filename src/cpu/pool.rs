//! The private thread pool.
//!
//! The caller starts on a job at once and invites the workers to join. It never waits for one that
//! has not arrived, so a sleeping or descheduled worker costs nothing. Each thread starts on its own
//! share of the tasks, which keeps a matrix in one cache from call to call, and then helps the rest.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicI32, AtomicPtr, AtomicU8, AtomicUsize};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::os::{self, FloatMode, ForkHooks};
use crate::environment;
use crate::error::{Result, require};

const MAX_THREADS: usize = 1024;

/// Work is counted in units of about one byte streamed through the L2 cache.
/// A job below this many units ends before a second thread could help.
pub const PARALLEL_WORK: usize = 384 << 10;

/// The work in one task: enough to hide the cost of claiming it.
const TASK_WORK: usize = 96 << 10;

/// A large job is cut into about this many tasks, so that each is a long run through memory.
const MANY_TASKS: usize = 512;

/// How long a worker stays awake for the next job. Waking one takes about a quarter of this.
const LINGER: Duration = Duration::from_micros(200);

/// 0 until the default has been worked out.
static THREADS: AtomicUsize = AtomicUsize::new(0);
static POOL: AtomicPtr<Pool> = AtomicPtr::new(ptr::null_mut());

/// Sets how many threads a large call may use, the caller included. 0 restores the default.
///
/// The default is `REKERN_NUM_THREADS`, else `OMP_NUM_THREADS`, else the CPUs that the process may
/// use. No result depends on the count, except in the last bits of a matrix product.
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
        .unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from))
        .min(MAX_THREADS)
}

/// Covers `0..len` with ranges, in parallel if `len` items of `work` each are worth it.
#[inline(always)]
pub fn for_ranges(len: usize, work: usize, body: impl Fn(Range<usize>) + Sync) {
    if len.saturating_mul(work) < PARALLEL_WORK {
        body(0..len);
    } else {
        split_ranges(len, work, &body);
    }
}

fn split_ranges(len: usize, work: usize, body: &(dyn Fn(Range<usize>) + Sync)) {
    let step = TASK_WORK.div_ceil(work).max(len / MANY_TASKS);
    run(len.div_ceil(step), &|task| body(piece(task, step, len)));
}

/// Covers `rows × cols` with tiles: runs of whole rows, or pieces of one row if rows are long.
#[inline(always)]
pub fn for_tiles(
    rows: usize,
    cols: usize,
    cell_work: usize,
    body: impl Fn(Range<usize>, Range<usize>) + Sync,
) {
    match (rows * cols).saturating_mul(cell_work) {
        0 => {}
        1..PARALLEL_WORK => body(0..rows, 0..cols),
        _ => split_tiles(rows, cols, cell_work, &body),
    }
}

type TileBody<'a> = dyn Fn(Range<usize>, Range<usize>) + Sync + 'a;

fn split_tiles(rows: usize, cols: usize, cell_work: usize, body: &TileBody<'_>) {
    let step = (TASK_WORK / cell_work).max(rows * cols / MANY_TASKS).next_multiple_of(64);
    if cols < 2 * step {
        return split_ranges(rows, cols * cell_work, &|rows| body(rows, 0..cols));
    }
    let pieces = cols.div_ceil(step);
    run(rows * pieces, &|task| {
        let row = task / pieces;
        body(row..row + 1, piece(task % pieces, step, cols));
    });
}

/// Piece `index` of `0..len` when it is cut every `step`.
#[inline(always)]
pub fn piece(index: usize, step: usize, len: usize) -> Range<usize> {
    (index * step).min(len)..((index + 1) * step).min(len)
}

/// Runs `task(0..count)`, each once, in any order, and returns when all have finished.
///
/// While the pool is busy, with another caller's job or with the one that this call is part of, the
/// tasks run on the calling thread.
pub fn run(count: usize, task: &(dyn Fn(usize) + Sync)) {
    if count > 1 && num_threads() > 1 {
        let pool = Pool::get();
        if let Ok(mut workers) = pool.workers.try_lock() {
            let finished = pool.lead(&mut workers, count, task);
            drop(workers);
            return assert!(finished, "a task panicked");
        }
    }
    (0..count).for_each(task);
}

struct Pool {
    /// Locked by the caller whose job is running.
    workers: Mutex<Vec<Worker>>,
}

struct Worker {
    thread: Thread,
    seat: &'static Seat,
}

/// Where a caller and one worker meet.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    state: AtomicU8,
    job: AtomicPtr<()>,
    /// The CPU that the last invitation came from.
    callers_cpu: AtomicI32,
    next_task: Cursor,
}

const IDLE: u8 = 0;
const INVITED: u8 = 1;
const WORKING: u8 = 2;

/// The next unclaimed task of one thread's share, on a cache line of its own.
#[derive(Default)]
#[repr(align(128))]
struct Cursor(AtomicUsize);

struct Job<'a> {
    task: &'a (dyn Fn(usize) + Sync),
    count: usize,
    helpers: &'a [Worker],
    callers_next_task: Cursor,
    panicked: AtomicBool,
    /// The caller's, so that no bit depends on which thread takes a task.
    float_mode: FloatMode,
}

impl Pool {
    fn get() -> &'static Self {
        if POOL.load(Acquire).is_null() {
            static HOOKS: ForkHooks = ForkHooks::in_child(forget_pool);
            HOOKS.register();
            // A pool that loses this race has no threads yet, and is only a few bytes.
            let pool = Box::into_raw(Box::new(Self { workers: Mutex::default() }));
            let _ = POOL.compare_exchange(ptr::null_mut(), pool, AcqRel, Acquire);
        }
        // SAFETY: a pool is never freed, and `POOL` is cleared only in a child that has one thread.
        unsafe { &*POOL.load(Acquire) }
    }

    /// Returns whether every task finished without a panic.
    fn lead(&self, workers: &mut Vec<Worker>, count: usize, task: &(dyn Fn(usize) + Sync)) -> bool {
        let wanted = num_threads().min(count) - 1;
        // If a thread cannot start, the job goes on with those that did.
        while workers.len() < wanted
            && let Some(worker) = Worker::start(workers.len() + 1)
        {
            workers.push(worker);
        }
        let helpers = &workers[..wanted.min(workers.len())];
        let (callers_next_task, panicked) = Default::default();
        let float_mode = FloatMode::current();
        let job = Job { task, count, helpers, callers_next_task, panicked, float_mode };
        for (share, worker) in (1..).zip(helpers) {
            worker.seat.next_task.0.store(job.share_start(share), Relaxed);
        }
        let cpu = os::current_cpu();
        for worker in helpers {
            worker.seat.callers_cpu.store(cpu, Relaxed);
            worker.seat.job.store(ptr::from_ref(&job).cast_mut().cast(), Relaxed);
            worker.seat.state.store(INVITED, Release);
            worker.thread.unpark();
        }
        job.work(0);
        for Worker { seat, .. } in helpers {
            if seat.state.compare_exchange(INVITED, IDLE, Acquire, Acquire).is_err() {
                while !spin_until(|| seat.state.load(Acquire) == IDLE) {}
            }
        }
        !job.panicked.load(Relaxed)
    }
}

impl Job<'_> {
    fn share_start(&self, share: usize) -> usize {
        (share * self.count).div_ceil(self.helpers.len() + 1)
    }

    fn work(&self, own_share: usize) {
        let claim_all = || {
            for share in (own_share..=self.helpers.len()).chain(0..own_share) {
                let Cursor(next) = match share.checked_sub(1) {
                    None => &self.callers_next_task,
                    Some(helper) => &self.helpers[helper].seat.next_task,
                };
                let end = self.share_start(share + 1);
                while let task = next.fetch_add(1, Relaxed)
                    && task < end
                {
                    (self.task)(task);
                }
            }
        };
        if catch_unwind(AssertUnwindSafe(claim_all)).is_err() {
            self.panicked.store(true, Relaxed);
        }
    }
}

impl Worker {
    fn start(share: usize) -> Option<Self> {
        let seat = Box::into_raw(Box::<Seat>::default());
        // SAFETY: the seat is freed only below, when no thread has it.
        let shared: &'static Seat = unsafe { &*seat };
        let builder = thread::Builder::new().name("rekern".into());
        let started = os::without_signals(|| builder.spawn(move || serve(shared, share)));
        let Ok(handle) = started else {
            // SAFETY: the thread did not start, so nothing refers to the seat.
            drop(unsafe { Box::from_raw(seat) });
            return None;
        };
        Some(Self { thread: handle.thread().clone(), seat: shared })
    }
}

fn serve(seat: &Seat, share: usize) {
    loop {
        let idle_since = Instant::now();
        while !spin_until(|| seat.state.load(Relaxed) == INVITED) {
            if idle_since.elapsed() > LINGER {
                thread::park();
                break;
            }
        }
        os::leave_cpu(seat.callers_cpu.load(Relaxed));
        if seat.state.compare_exchange(INVITED, WORKING, Acquire, Relaxed).is_ok() {
            // SAFETY: the caller keeps its job alive until it sees this seat idle. It cannot unwind
            // before that, as `work` catches panics.
            let job = unsafe { &*seat.job.load(Relaxed).cast::<Job<'_>>() };
            job.float_mode.adopt();
            job.work(share);
            seat.state.store(IDLE, Release);
        }
    }
}

/// Polls for about a microsecond, then offers the core to any thread that is waiting for it.
fn spin_until(ready: impl Fn() -> bool) -> bool {
    for _ in 0..64 {
        if ready() {
            return true;
        }
        std::hint::spin_loop();
    }
    thread::yield_now();
    false
}

/// A child process has none of the workers, and may have inherited the lock. It starts a new pool.
extern "C" fn forget_pool() {
    POOL.store(ptr::null_mut(), Relaxed);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once_also_when_jobs_nest() {
        set_num_threads(5).unwrap();
        for count in [0, 1, 2, 3, 7, 1000] {
            let runs: Vec<_> = (0..count * 3).map(|_| AtomicUsize::new(0)).collect();
            run(count, &|outer| run(3, &|inner| _ = runs[outer * 3 + inner].fetch_add(1, Relaxed)));
            assert!(runs.iter().all(|runs| runs.load(Relaxed) == 1));
        }
    }

    #[test]
    fn a_panic_in_a_task_reaches_the_caller() {
        assert!(catch_unwind(|| run(64, &|task| assert_ne!(task, 63))).is_err());
        let total = AtomicUsize::new(0);
        run(64, &|task| _ = total.fetch_add(task, Relaxed));
        assert_eq!(total.into_inner(), 63 * 64 / 2);
    }
}
