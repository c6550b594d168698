//! Shares work among threads, by cutting a kernel's views into tiles.
//!
//! Work is counted in units of about one byte streamed through the L2 cache.

use std::ops::Range;

use crate::cpu::grid::{Views, tiles_are_disjoint};
use crate::cpu::platform::pool;

/// A job below this much work ends before a second thread could help.
pub const PARALLEL_WORK: usize = 384 << 10;

/// Stands for the work of a job that is always worth waking threads for.
pub const MUCH_WORK: usize = usize::MAX;

/// The work in one task: enough to hide the cost of claiming it.
const TASK_WORK: usize = 96 << 10;

/// A large job is cut into about this many tasks, so that each is a long run through memory.
const MANY_TASKS: usize = 512;

/// Piece `index` of `0..len` when it is cut every `step`.
#[inline(always)]
pub fn piece(index: usize, step: usize, len: usize) -> Range<usize> {
    (index * step).min(len)..((index + 1) * step).min(len)
}

/// `0..len`, cut every `step`.
#[inline(always)]
pub fn pieces(len: usize, step: usize) -> impl Iterator<Item = Range<usize>> {
    let mut start = 0;
    // `step_by` would divide, which shows in a small product.
    std::iter::from_fn(move || {
        let piece = start..len.min(start + step);
        start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}

/// Rows or columns, and how many of them a tile has.
#[derive(Clone, Copy)]
pub struct Cut {
    pub len: usize,
    pub step: usize,
}

impl Cut {
    /// Leaves the views as they are along this axis, whatever their extents.
    pub const NONE: Self = Self { len: 1, step: 1 };

    /// Into tasks, at multiples of `group`. `work` is that of one group.
    fn by_work(len: usize, group: usize, work: usize) -> Self {
        Self { len, step: group * TASK_WORK.div_ceil(work).max(len / group / MANY_TASKS) }
    }

    fn count(self) -> usize {
        self.len.div_ceil(self.step)
    }
}

/// Runs `body` on runs of rows. `work` is that of one row.
#[inline(always)]
pub fn for_rows<V: Views>(
    views: V,
    rows: usize,
    work: usize,
    body: impl Fn(Range<usize>, V) + Sync,
) {
    for_row_groups(views, rows, 1, work, body);
}

/// [`for_rows`], with cuts only at multiples of `group`. `work` is that of one group.
#[inline(always)]
pub fn for_row_groups<V: Views>(
    views: V,
    rows: usize,
    group: usize,
    work: usize,
    body: impl Fn(Range<usize>, V) + Sync,
) {
    if rows.saturating_mul(work) < PARALLEL_WORK * group {
        return body(0..rows, views);
    }
    let (down, work) = (Cut::by_work(rows, group, work), rows.saturating_mul(work) / group);
    for_each_tile(views, down, Cut::NONE, work, &|rows, _, tile| body(rows, tile));
}

/// [`for_row_groups`] for columns.
#[inline(always)]
pub fn for_col_groups<V: Views>(
    views: V,
    cols: usize,
    group: usize,
    work: usize,
    body: impl Fn(Range<usize>, V) + Sync,
) {
    if cols.saturating_mul(work) < PARALLEL_WORK * group {
        return body(0..cols, views);
    }
    let (across, work) = (Cut::by_work(cols, group, work), cols.saturating_mul(work) / group);
    for_each_tile(views, Cut::NONE, across, work, &|_, cols, tile| body(cols, tile));
}

/// Runs `body` on runs of whole rows, or on pieces of one row if rows are long.
#[inline(always)]
pub fn for_tiles<V: Views>(
    views: V,
    [rows, cols]: [usize; 2],
    cell_work: usize,
    body: impl Fn(Range<usize>, Range<usize>, V) + Sync,
) {
    match (rows * cols).saturating_mul(cell_work) {
        0 => {}
        1..PARALLEL_WORK => body(0..rows, 0..cols, views),
        work => {
            let (down, across) = tiling(rows, cols, cell_work);
            for_each_tile(views, down, across, work, &body);
        }
    }
}

fn tiling(rows: usize, cols: usize, cell_work: usize) -> (Cut, Cut) {
    let step = (TASK_WORK / cell_work).max(rows * cols / MANY_TASKS).next_multiple_of(64);
    if cols < 2 * step {
        (Cut::by_work(rows, 1, cols * cell_work), Cut { len: cols, step: cols })
    } else {
        (Cut { len: rows, step: 1 }, Cut { len: cols, step })
    }
}

type TileBody<'a, V> = dyn Fn(Range<usize>, Range<usize>, V) + Sync + 'a;

/// Runs `body(rows, cols, views cut to those)` as a task for each tile. `work` is that of all.
#[inline(never)]
pub fn for_each_tile<V: Views>(
    views: V,
    down: Cut,
    across: Cut,
    work: usize,
    body: &TileBody<'_, V>,
) {
    let (bands, strips) = (down.count(), across.count());
    assert!(bands * strips <= 1 || tiles_are_disjoint(views), "tiles would race");
    let task = |task: usize| {
        let rows = piece(task / strips, down.step, down.len);
        let cols = piece(task % strips, across.step, across.len);
        let band = if bands > 1 { views.cut_rows(rows.clone()) } else { views };
        body(rows, cols.clone(), if strips > 1 { band.cut_cols(cols) } else { band });
    };
    // SAFETY: `body` reaches no views but its tile's, and those share no written cell with another's.
    unsafe { run_unchecked(bands * strips, work, &task) }
}

/// [`pool::run`] for tasks that share views, where what they write is not a tile.
///
/// # Safety
/// No task may touch a cell that another writes. Whatever else `task` holds must be `Sync`.
pub unsafe fn run_unchecked(count: usize, work: usize, task: &dyn Fn(usize)) {
    // SAFETY: the caller's promise.
    let task = unsafe { AssertSync::new(task) };
    pool::run(count, work, &|index| task.get()(index));
}

/// Lets other threads reach a value that holds views.
pub struct AssertSync<T>(T);

// SAFETY: the promise made to `new`.
unsafe impl<T> Sync for AssertSync<T> {}

impl<T> AssertSync<T> {
    /// # Safety
    /// No thread may touch a cell through it that another writes.
    pub unsafe fn new(value: T) -> Self {
        Self(value)
    }

    pub fn get(&self) -> &T {
        &self.0
    }
}
