//! Parallel loops in which each thread has scratch memory of its own.

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::cpu::grid::Row;
use crate::cpu::pool::{self, PARALLEL_WORK};
use crate::cpu::real::Real;
use crate::cpu::scratch::{Heap, Stack};
use crate::error::Result;

/// A small call finds this many cells on the stack.
const STACK_CELLS: usize = 2048;

/// Cells that fill whole cache lines in either type.
pub const LINE: usize = 16;

/// Lends `body` zeroed cells that start on a cache line.
pub fn with<T: Real>(cells: usize, body: impl FnOnce(Row<T>) -> Result<()>) -> Result<()> {
    let (mut stack, mut heap) = (Stack::<T, STACK_CELLS>::new(), None);
    body(Row::over(match cells {
        ..=STACK_CELLS => stack.zeroed(cells),
        _ => &mut heap.insert(Heap::zeroed(cells)?).cells()[..cells],
    }))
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

type Body<'a, T> = dyn Fn(Range<usize>, Row<T>) -> Result<()> + Sync + 'a;

/// Covers `0..len` with ranges, each with `cells` of scratch that an earlier range may have used.
///
/// All of it is allocated before the first range runs.
pub fn for_ranges<T: Real>(
    len: usize,
    work: usize,
    cells: usize,
    body: &Body<'_, T>,
) -> Result<()> {
    if len == 0 {
        return Ok(());
    }
    let (threads, pitch) = (threads_for(len, work), cells.div_ceil(LINE).saturating_mul(LINE));
    with(pitch.saturating_mul(threads), |all| {
        if threads == 1 {
            return body(0..len, all.first(cells));
        }
        let step = (PARALLEL_WORK / 4).div_ceil(work);
        let (next, failure) = (AtomicUsize::new(0), OnceLock::new());
        pool::run(threads, &|thread| {
            let own = all.slice(thread * pitch..thread * pitch + cells);
            while let items = pool::piece(next.fetch_add(1, Relaxed), step, len)
                && !items.is_empty()
            {
                if let Err(error) = body(items, own) {
                    failure.get_or_init(|| error);
                }
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    })
}

/// Runs `body(0..parts)`, each part on a thread of its own if there is one.
pub fn for_parts<T: Real>(
    parts: usize,
    cells: usize,
    body: impl Fn(usize, Row<T>) -> Result<()> + Sync,
) -> Result<()> {
    for_ranges(parts, PARALLEL_WORK, cells, &|mut parts, own| {
        parts.try_for_each(|part| body(part, own))
    })
}
