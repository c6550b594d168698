//! The engine for reductions along a row.

use std::ops::{Add, Range, Sub};

use super::grid::Row;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::vector::{At, Simd, Vector, each, for_vectors};

/// Independent accumulators, enough to hide the latency of an addition.
const WAYS: usize = 4;

/// The terms that one accumulator takes before it is added to the compensated total. This bounds the
/// error of a sum by 12 ε · Σ|terms| at any length.
const RUN: usize = 12;

/// Half of a shorter row is over before the hardware has learnt to prefetch it.
const TWO_PLACES_BYTES: usize = 32 << 10;

/// The most pieces that threads share one row in.
const MAX_PIECES: usize = 64;

/// A running sum, with the rounding error of each addition kept beside it.
#[derive(Clone, Copy)]
pub struct Compensated<V> {
    pub sum: V,
    pub error: V,
}

impl<V: Copy + Add<Output = V> + Sub<Output = V>> Compensated<V> {
    #[inline(always)]
    pub fn plus(self, term: V) -> Self {
        let sum = self.sum + term;
        let taken = sum - self.sum;
        Self { sum, error: self.error + ((self.sum - (sum - taken)) + (term - taken)) }
    }
}

impl<T: Real, S: Simd> Compensated<Vector<T, S>> {
    #[inline(always)]
    pub fn total(self) -> Vector<T, S> {
        // An infinite sum makes the error NaN.
        self.error.eq(self.error).select(self.sum + self.error, self.sum)
    }
}

/// Adds a power of two of vectors as a balanced tree.
#[inline(always)]
fn tree_sum<T: Real, S: Simd, const N: usize>(mut terms: [Vector<T, S>; N]) -> Vector<T, S> {
    for level in (0..N.ilog2()).rev() {
        for term in 0..1 << level {
            terms[term] = terms[term] + terms[term + (1 << level)];
        }
    }
    terms[0]
}

/// Σ `term(rows, at)` along rows of one length. The lanes beyond the end do not count.
#[inline(always)]
pub fn sum<T: Real, S: Simd, const N: usize>(
    simd: S,
    rows: [Row<T>; N],
    term: impl Fn([Row<T>; N], At<T, S>) -> Vector<T, S>,
) -> T {
    sum_in::<WAYS, 1, T, S, N>(simd, rows, term)
}

/// [`sum`] of a term so cheap that memory sets the pace. Long rows are read at two places at once,
/// which keeps more cache lines under way; a prefetch instruction only slows them.
#[inline(always)]
pub fn light_sum<T: Real, S: Simd, const N: usize>(
    simd: S,
    rows: [Row<T>; N],
    term: impl Fn([Row<T>; N], At<T, S>) -> Vector<T, S>,
) -> T {
    if rows[0].len() < TWO_PLACES_BYTES / size_of::<T>() {
        sum(simd, rows, term)
    } else {
        sum_in::<WAYS, 2, T, S, N>(simd, rows, term)
    }
}

/// [`sum`] with a power of two of accumulators, which are shared among `PLACES` stretches of the rows.
/// A costly term needs its registers, and hides an addition.
#[inline(always)]
pub fn sum_in<const WAYS: usize, const PLACES: usize, T: Real, S: Simd, const N: usize>(
    simd: S,
    rows: [Row<T>; N],
    term: impl Fn([Row<T>; N], At<T, S>) -> Vector<T, S>,
) -> T {
    let (len, lanes, zero) = (rows[0].len(), Vector::<T, S>::LANES, Vector::zero(simd));
    let (rows, step) = (each(rows, |row| row.first(len)), WAYS * lanes);
    let (mut index, mut sum) = (0, zero);
    let mut total = Compensated { sum: zero, error: zero };
    while index + step <= len {
        let (end, mut ways) = (len.min(index + RUN * step), [zero; WAYS]);
        while index + step <= end {
            for place in 0..PLACES {
                let start = (place * (len / step * step) + index) / PLACES;
                // A part has its bounds checked once.
                let parts = each(rows, |row| row.slice(start..start + step / PLACES));
                for vector in 0..WAYS / PLACES {
                    let sum = &mut ways[vector * PLACES + place];
                    *sum = *sum + term(parts, At::full(simd, vector * lanes));
                }
            }
            index += step;
        }
        sum = tree_sum(ways);
        if len >= (RUN + 1) * step {
            total = total.plus(sum);
        }
    }
    let mut rest = zero;
    for_vectors!(at: T, simd, index..len => rest = rest + at.padded(term(rows, at), 0.0));
    (if len >= (RUN + 1) * step { total.total() } else { sum } + rest).sum_lanes()
}

/// Combines the cells of a row lane by lane, in no particular order. `identity` pads the tail.
#[inline(always)]
pub fn lanewise<T: Real, S: Simd>(
    simd: S,
    row: Row<T>,
    identity: f64,
    combine: impl Fn(Vector<T, S>, Vector<T, S>) -> Vector<T, S>,
) -> Vector<T, S> {
    let lanes = Vector::<T, S>::LANES;
    let mut result = Vector::splat(simd, T::of(identity));
    let mut index = 0;
    if row.len() >= WAYS * lanes {
        let mut ways = [result; WAYS];
        while index + WAYS * lanes <= row.len() {
            let cells = row.slice(index..index + WAYS * lanes);
            for (way, so_far) in ways.iter_mut().enumerate() {
                *so_far = combine(*so_far, cells.load(At::full(simd, way * lanes)));
            }
            index += WAYS * lanes;
        }
        result = combine(combine(ways[0], ways[1]), combine(ways[2], ways[3]));
    }
    for_vectors!(at: T, simd, index..row.len() => result = combine(result, at.padded(row.load(at), identity)));
    result
}

/// The greatest cell, skipping NaN, or -inf if there is none.
#[inline(always)]
pub fn max<T: Real, S: Simd>(simd: S, row: Row<T>) -> T {
    lanewise(
        simd,
        row,
        f64::NEG_INFINITY,
        #[inline(always)]
        |a, b| a.raise_to(b),
    )
    .max_lane()
}

/// Whether one row is enough to share between threads. `work` is that of a cell, in operands streamed.
#[inline(always)]
pub fn is_long<T>(len: usize, work: usize) -> bool {
    len.saturating_mul(work * size_of::<T>()) >= PARALLEL_WORK
}

/// Reduces `0..len` with `piece`. A long row is cut by its length alone, and the pieces' results are
/// joined as a tree, the earlier on the left, so the result is the same for any number of threads.
#[inline(always)]
pub fn along<T>(
    len: usize,
    work: usize,
    join: impl Fn(f64, f64) -> f64,
    piece: impl Fn(Range<usize>) -> f64 + Sync,
) -> f64 {
    if is_long::<T>(len, work) {
        in_pieces(len, PARALLEL_WORK / 4 / (work * size_of::<T>()), &join, &piece)
    } else {
        piece(0..len)
    }
}

fn in_pieces(
    len: usize,
    shortest: usize,
    join: &dyn Fn(f64, f64) -> f64,
    piece: &(dyn Fn(Range<usize>) -> f64 + Sync),
) -> f64 {
    let step = shortest.max(len.div_ceil(MAX_PIECES)).next_multiple_of(64);
    let (count, mut cells) = (len.div_ceil(step), [0.0; MAX_PIECES]);
    let results = Row::over(&mut cells);
    pool::run(count, &|index| results.set(index, piece(pool::piece(index, step, len))));
    for gap in (0..MAX_PIECES.ilog2()).map(|level| 1 << level) {
        for right in (gap..count).step_by(2 * gap) {
            results.set(right - gap, join(results.get(right - gap), results.get(right)));
        }
    }
    results.get(0)
}

/// Visits rows that can each be shared out by [`along`]. If there are many, threads take whole rows
/// instead, and meet only once. The pieces are the same either way, so no bit changes.
#[inline(always)]
pub fn for_long_rows(rows: usize, visit: impl Fn(usize) + Sync) {
    if rows == 1 { visit(0) } else { for_several(rows, &visit) }
}

fn for_several(rows: usize, visit: &(dyn Fn(usize) + Sync)) {
    if rows < 4 * pool::num_threads() { (0..rows).for_each(visit) } else { pool::run(rows, visit) }
}

/// The work of a row, from that of a cell. It has a fixed part: reductions end in a chain of shuffles.
#[inline(always)]
pub fn row_work<T>(len: usize, work: usize) -> usize {
    len.saturating_add(16).saturating_mul(work * size_of::<T>())
}

/// Runs `$body` for each row of `$grid`, vectorised and in parallel. `$work` is that of one cell, in
/// operands streamed.
macro_rules! for_rows {
    ($grid:ident: $type:ty, $work:expr, |$simd:ident, $row:ident| $body:expr) => {{
        let work = $crate::cpu::fold::row_work::<$type>($grid.cols(), $work);
        $crate::cpu::pool::for_ranges($grid.rows(), work, |rows| {
            $crate::cpu::isa::with_simd!(|$simd| for $row in rows {
                $body;
            })
        });
    }};
}

/// Reduces each row of `$grid` to an `f64` and runs `$finish` with it. `$piece` reduces some columns of
/// a row. Threads share the rows or, if they are long, each row: see [`along`].
macro_rules! reduce_rows {
    (
        $grid:ident: $type:ty, $work:expr, |$row:ident|
        piece: |$simd:ident, $cols:ident| $piece:expr,
        join: $join:expr,
        finish: |$value:ident| $finish:expr $(,)?
    ) => {
        if $grid.rows() == 1 || $crate::cpu::fold::is_long::<$type>($grid.cols(), $work) {
            $crate::cpu::fold::for_long_rows($grid.rows(), #[inline(always)] move |$row| {
                let $value = $crate::cpu::fold::along::<$type>($grid.cols(), $work, $join, move |$cols| {
                    $crate::cpu::isa::with_simd!(move |$simd| $piece)
                });
                $finish
            })
        } else {
            $crate::cpu::fold::for_rows!($grid: $type, $work, |$simd, $row| {
                let $cols = 0..$grid.cols();
                let $value: f64 = $piece;
                $finish
            })
        }
    };
}

pub(crate) use {for_rows, reduce_rows};
