//! Parallel loops in which each thread has scratch memory of its own.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::parallel::{self, PARALLEL_WORK};
use crate::base::allocate::out_of_memory;
use crate::base::error::Result;
use crate::cpu::grid::RowMut;
use crate::cpu::platform::pool;
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;

/// A small call finds this much on the stack.
const STACK_BYTES: usize = 4096;

/// Cells that fill whole cache lines in either type.
pub const LINE: usize = 16;

/// Lends `body` cells that start on a cache line.
///
/// # Safety
/// `body` may read no cell that it has not written.
pub unsafe fn with<T: Real>(
    cells: usize,
    mut body: impl FnMut(RowMut<T>) -> Result<()>,
) -> Result<()> {
    // A large call leaves the stack to its products.
    let is_small = cells <= STACK_BYTES / size_of::<T>();
    let lend = if is_small { lend::<T, STACK_BYTES> } else { lend::<T, 0> };
    // SAFETY: the caller's promise.
    unsafe { lend(cells, &mut body) }
}

/// [`with`] for a call that is never small, and has no stack to spare.
///
/// # Safety
/// As for [`with`].
pub unsafe fn with_heap<T: Real>(
    cells: usize,
    mut body: impl FnMut(RowMut<T>) -> Result<()>,
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { lend::<T, 0>(cells, &mut body) }
}

#[inline(never)]
unsafe fn lend<T: Real, const STACK: usize>(
    cells: usize,
    body: &mut dyn FnMut(RowMut<T>) -> Result<()>,
) -> Result<()> {
    let mut scratch = Scratch::<T, STACK>::new();
    let room = scratch.best_effort(cells).get_mut(..cells);
    let room = room.ok_or_else(|| out_of_memory::<T>(cells))?;
    // SAFETY: the caller's promise.
    body(unsafe { RowMut::over_uninit(room) })
}

/// How many threads `len` items of `work` each can keep busy.
pub fn threads_for(len: usize, work: usize) -> usize {
    match (len.saturating_mul(work) / (PARALLEL_WORK / 2)).min(len) {
        0 | 1 => 1,
        worth => worth.min(pool::num_threads()),
    }
}

/// Part `index` of `0..len` when it is cut into `parts` of nearly one length.
pub fn share(index: usize, parts: usize, len: usize) -> Range<usize> {
    let start = |index: usize| index * (len / parts) + index.min(len % parts);
    start(index)..start(index + 1)
}

type Body<'a, T> = dyn Fn(Range<usize>, RowMut<T>) -> Result<()> + 'a;

/// Covers `0..len` with ranges, each with `cells` of scratch that an earlier range may have used. All
/// of it is allocated before the first range runs.
///
/// # Safety
/// No item may touch a cell that another writes, or read scratch that its range has not written.
pub unsafe fn for_items<T: Real>(
    len: usize,
    work: usize,
    cells: usize,
    body: &Body<'_, T>,
) -> Result<()> {
    if len == 0 {
        return Ok(());
    }
    let (threads, pitch) = (threads_for(len, work), cells.div_ceil(LINE).saturating_mul(LINE));
    let run = |all: RowMut<T>| {
        if threads == 1 {
            return body(0..len, all.first(cells));
        }
        let step = (PARALLEL_WORK / 4).div_ceil(work).max(len / (32 * threads));
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        let task = |thread| {
            let own = all.slice(thread * pitch..thread * pitch + cells);
            while let items = parallel::piece(next.fetch_add(1, Relaxed), step, len)
                && !items.is_empty()
            {
                if let Err(error) = body(items, own) {
                    failure.get_or_init(|| error);
                }
            }
        };
        // SAFETY: each task has its own scratch and its own items; the caller promises the rest.
        unsafe { parallel::run_unchecked(threads, len.saturating_mul(work), &task) };
        failure.into_inner().map_or(Ok(()), Err)
    };
    // SAFETY: the caller's promise.
    unsafe { with(pitch.saturating_mul(threads), run) }
}
