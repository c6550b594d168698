//! Folds along one row, on one thread or on several, and sums of vectors that come one by one.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::parallel::{self, Cut, PARALLEL_WORK};
use crate::cpu::grid::{Row, Views, Whole};
use crate::cpu::platform::pool;
use crate::cpu::simd::{At, Compensated, Real, Simd, Vector, for_vectors};

/// Independent accumulators, enough to hide the latency of an addition.
pub const WAYS: usize = 4;

/// The terms that one accumulator takes before it is added to the compensated total. This bounds the
/// error of a sum by 12 ε · Σ|terms| at any length.
const RUN: usize = 12;

/// The terms that one cell may take by plain additions, and stay within 12 ε · Σ|terms|.
pub const PLAIN_ADDITIONS: usize = 24;

/// The most pieces that threads share one row in.
const MAX_PIECES: usize = 64;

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

/// Σ `term(rows, at)` along rows of `len` cells. The lanes beyond the end do not count.
#[inline(always)]
pub fn sum<T: Real, S: Simd, V: Views>(
    simd: S,
    rows: V,
    len: usize,
    term: impl Fn(V, At<T, S>) -> Vector<T, S>,
) -> T {
    sum_in::<WAYS, 1, T, S, V>(simd, rows, len, term)
}

/// [`sum`] with a power of two of accumulators, which are shared among `STREAMS` stretches of the rows.
/// A costly term needs its registers, and hides an addition.
#[inline(always)]
pub fn sum_in<const WAYS: usize, const STREAMS: usize, T: Real, S: Simd, V: Views>(
    simd: S,
    rows: V,
    len: usize,
    term: impl Fn(V, At<T, S>) -> Vector<T, S>,
) -> T {
    let (lanes, zero) = (Vector::<T, S>::LANES, Vector::zero(simd));
    let (rows, step) = (rows.cut_cols(0..len), WAYS * lanes);
    let (mut index, mut sum) = (0, zero);
    let mut total = Compensated::zero(simd);
    while index + step <= len {
        let (end, mut ways) = (len.min(index + RUN * step), [zero; WAYS]);
        while index + step <= end {
            for stream in 0..STREAMS {
                let start = (stream * (len / step * step) + index) / STREAMS;
                // A part has its bounds checked once.
                let parts = rows.cut_cols(start..start + step / STREAMS);
                for vector in 0..WAYS / STREAMS {
                    let sum = &mut ways[vector * STREAMS + stream];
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

/// `N` vectors of sums, with a term of each for each item. `add` adds those plainly.
#[inline(always)]
pub fn sums_over<T: Real, S: Simd, I, const N: usize>(
    simd: S,
    items: impl Iterator<Item = I>,
    mut add: impl FnMut(I, &mut [Vector<T, S>; N]),
) -> [Vector<T, S>; N] {
    let ([mut settled, mut run], mut room) = ([[Vector::zero(simd); N]; 2], PLAIN_ADDITIONS);
    for item in items {
        if room == 0 {
            for k in 0..N {
                Compensated { sum: settled[k], error: run[k] } =
                    Compensated::settled(settled[k], run[k]);
            }
            room = PLAIN_ADDITIONS;
        }
        add(item, &mut run);
        room -= 1;
    }
    for k in 0..N {
        run[k] = run[k] + settled[k];
    }
    run
}

/// Combines `term` of the cells of a row lane by lane, in no particular order. `identity` pads the tail.
#[inline(always)]
pub fn lanewise<T: Real, S: Simd>(
    simd: S,
    row: Row<T>,
    identity: f64,
    term: impl Fn(Vector<T, S>) -> Vector<T, S>,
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
                *so_far = combine(*so_far, term(cells.load(At::full(simd, way * lanes))));
            }
            index += WAYS * lanes;
        }
        result = combine(combine(ways[0], ways[1]), combine(ways[2], ways[3]));
    }
    for_vectors!(at: T, simd, index..row.len() => result = combine(result, at.padded(term(row.load(at)), identity)));
    result
}

/// The greatest cell, skipping NaN, or -inf if there is none.
#[inline(always)]
pub fn max<T: Real, S: Simd>(simd: S, row: Row<T>) -> T {
    lanewise(
        simd,
        row,
        f64::NEG_INFINITY,
        std::convert::identity,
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
pub fn along<T, V: Views>(
    inputs: V,
    len: usize,
    work: usize,
    join: impl Fn(f64, f64) -> f64,
    piece: impl Fn(Range<usize>, V) -> f64 + Sync,
) -> f64 {
    if is_long::<T>(len, work) {
        in_pieces(inputs, len, work * size_of::<T>(), &join, &piece)
    } else {
        piece(0..len, inputs)
    }
}

fn in_pieces<V: Views>(
    inputs: V,
    len: usize,
    cell_work: usize,
    join: &dyn Fn(f64, f64) -> f64,
    piece: &(dyn Fn(Range<usize>, V) -> f64 + Sync),
) -> f64 {
    let step = (PARALLEL_WORK / 4 / cell_work).max(len.div_ceil(MAX_PIECES)).next_multiple_of(64);
    let (across, work) = (Cut { len, step }, len.saturating_mul(cell_work));
    let results = [const { AtomicU64::new(0) }; MAX_PIECES];
    parallel::for_each_tile(Whole(inputs), Cut::NONE, across, work, &|_, cols, inputs| {
        results[cols.start / step].store(piece(cols, inputs.0).to_bits(), Relaxed);
    });
    let mut results = results.map(|bits| f64::from_bits(bits.into_inner()));
    for gap in (0..MAX_PIECES.ilog2()).map(|level| 1 << level) {
        for right in (gap..len.div_ceil(step)).step_by(2 * gap) {
            results[right - gap] = join(results[right - gap], results[right]);
        }
    }
    results[0]
}

/// Runs `body` on the views of each row, where one row can be shared out by [`along`]. If there are
/// many, threads take whole rows instead, and meet only once. The pieces are the same either way, so
/// no bit changes. `work` is that of one row.
#[inline(always)]
pub fn for_long_rows<V: Views>(views: V, rows: usize, work: usize, body: impl Fn(V) + Sync) {
    if rows == 1 { body(views) } else { for_several(views, rows, work, &body) }
}

fn for_several<V: Views>(views: V, rows: usize, work: usize, body: &(dyn Fn(V) + Sync)) {
    if rows < 4 * pool::num_threads() {
        return (0..rows).for_each(|row| body(views.cut_rows(row..row + 1)));
    }
    let (down, work) = (Cut { len: rows, step: 1 }, rows.saturating_mul(work));
    parallel::for_each_tile(views, down, Cut::NONE, work, &|_, _, row| body(row));
}

/// The work of a row, from that of a cell. It has a fixed part: reductions end in a chain of shuffles.
#[inline(always)]
pub fn row_work<T>(len: usize, work: usize) -> usize {
    len.saturating_add(16).saturating_mul(work * size_of::<T>())
}
