//! The micro-kernel that takes dot products of a few rows of `a` with four columns of `b`, which lie
//! along rows of memory, as a layer's weights do. It reads them in place.
//!
//! A vector of `a` holds one segment of each of several rows, and meets a segment of `b` repeated.
//! So few lanes are idle whatever the number of rows, and sums end within segments.

use super::prefetch::{Prefetcher, UNROLL};
use super::product::Product;
use super::unroll::unrolled;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::scratch::{LINE_BYTES, Stack, line_cells};
use crate::cpu::simd::registers::{Registers, segment_cells};
use crate::cpu::simd::{Real, memory};

/// The columns of a tile.
pub const WIDTH: usize = 4;

/// The most vectors of `a` in a step.
pub const fn most_vectors<T: Real, R: Registers<T>>() -> usize {
    if R::COUNT < 32 { 3 } else { 6 }
}

/// Computes a row of tiles. The product's `b` is stored transposed, and `packed` stands for its `a`.
#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(
    isa: R,
    product: &Product<T>,
    packed: Grid<T>,
    ahead: &mut Prefetcher,
) {
    macro_rules! sizes {
        ($($vectors:literal)*) => {
            match packed.cols() / R::LANES {
                $($vectors if const { $vectors <= most_vectors::<T, R>() } => {
                    isa.enable(#[inline(always)] || sized::<T, R, $vectors>(isa, product, packed, ahead))
                })*
                _ => unreachable!(),
            }
        };
    }
    sizes!(1 2 3 4 5 6)
}

#[inline(always)]
fn sized<T: Real, R: Registers<T>, const VECTORS: usize>(
    isa: R,
    product: &Product<T>,
    packed: Grid<T>,
    ahead: &mut Prefetcher,
) {
    let ((height, span), weights, c) =
        ((R::SEGMENTS, segment_cells::<T>()), product.b.stored, product.c);
    assert!(weights.rows() == c.cols() && c.rows() <= VECTORS * height);
    assert!(
        packed.rows() == weights.cols().div_ceil(span) && packed.stride() == VECTORS * R::LANES
    );
    // The tiles of one cache line of `c` are gathered here. Its rows often share one set of the cache.
    let mut stack = Stack::<{ 24 * LINE_BYTES }>::new();
    // SAFETY: `update` reads only what the tiles have written.
    let totals = unsafe { RowMut::over_uninit(stack.uninit::<T>()) }
        .as_grid(VECTORS * height, line_cells::<T>());
    for line in pieces(c.cols(), totals.cols()) {
        for cols in pieces(line.len(), WIDTH) {
            // A ragged tile repeats its last column.
            let columns = std::array::from_fn(|j| {
                weights.address_of((line.start + cols.start + j).min(line.end - 1))
            });
            // SAFETY: each of the columns is a row of `weights`, `packed` has a step for each span of it,
            // and `totals` has room for the tile.
            unsafe {
                let sums =
                    dots::<T, R, VECTORS>(isa, packed.as_ptr(), columns, weights.cols(), ahead);
                unrolled!(i < VECTORS => {
                    let to = totals.address_of(i * height).add(cols.start).cast_mut();
                    let totals = side_by_side::<T, R>(isa, sums[i]);
                    unrolled!(half < WIDTH / segment_cells::<T>() => {
                        isa.store_segments(to.add(2 * half), line_cells::<T>(), height, segment_cells::<T>(), totals[half]);
                    });
                });
            }
        }
        update(isa, c.col_range(line), product.alpha, totals.read_only(), product.beta);
    }
}

/// # Safety
/// Each column must have `depth` cells, and `packed` the vectors for them.
#[inline(always)]
unsafe fn dots<T: Real, R: Registers<T>, const VECTORS: usize>(
    isa: R,
    packed: *const T,
    columns: [*const T; WIDTH],
    depth: usize,
    ahead: &mut Prefetcher,
) -> [[R::Vector; WIDTH]; VECTORS] {
    let span = segment_cells::<T>();
    let mut sums = [[isa.zero(); WIDTH]; VECTORS];
    let mut step = {
        #[inline(always)]
        |step: usize, tail: Option<R::Mask>| {
            let mut vectors = [isa.zero(); VECTORS];
            for (i, vector) in vectors.iter_mut().enumerate() {
                // SAFETY: the caller's promise.
                *vector = unsafe { isa.load(packed.add((step * VECTORS + i) * R::LANES)) };
            }
            for (j, column) in columns.into_iter().enumerate() {
                // SAFETY: the caller's promise, and the mask ends where the column does.
                let weights = unsafe {
                    let from = column.add(step * span);
                    match tail {
                        None => isa.splat_segment(from),
                        Some(tail) => {
                            let cells = isa.load_masked(from, tail);
                            isa.splat_segment((&raw const cells).cast())
                        }
                    }
                };
                for i in 0..VECTORS {
                    sums[i][j] = isa.pinned(isa.mul_add(vectors[i], weights, sums[i][j]));
                }
            }
        }
    };
    let steps = depth / span;
    for round in 0..steps / UNROLL {
        ahead.advance::<{ UNROLL * WIDTH * 16 / LINE_BYTES }>();
        unrolled!(within < UNROLL => step(round * UNROLL + within, None));
    }
    for rest in steps - steps % UNROLL..steps {
        step(rest, None);
    }
    if !depth.is_multiple_of(span) {
        step(steps, Some(isa.first(depth % span)));
    }
    sums
}

/// Sums the lanes of each segment, which leaves its four dot products side by side, in that segment of the
/// first vector or, for doubles, of both.
#[inline(always)]
pub fn side_by_side<T: Real, R: Registers<T>>(
    isa: R,
    [a, b, c, d]: [R::Vector; WIDTH],
) -> [R::Vector; 2] {
    let merge = {
        #[inline(always)]
        |a, b| {
            let [low, high] = isa.interleave(a, b);
            isa.add(low, high)
        }
    };
    if T::SINGLE { [merge(merge(a, c), merge(b, d)); 2] } else { [merge(a, b), merge(c, d)] }
}

/// `c = alpha · totals + beta · c`
#[inline(always)]
fn update<T: Real, R: Registers<T>>(isa: R, c: GridMut<T>, alpha: T, totals: Grid<T>, beta: T) {
    assert!(c.rows() <= totals.rows() && c.cols() <= totals.cols());
    for cols in pieces(c.cols(), R::LANES) {
        let (is_whole, mask) = (cols.len() == R::LANES, isa.first(cols.len()));
        for row in 0..c.rows() {
            // SAFETY: the lanes lie in both rows.
            unsafe {
                let (from, to) = (
                    totals.address_of(row).add(cols.start),
                    c.address_of(row).add(cols.start).cast_mut(),
                );
                memory::prefetch_to_l2(to.cast::<u8>().wrapping_add(2 * LINE_BYTES));
                let mut new = isa.mul(isa.load_masked(from, mask), isa.splat(alpha));
                if beta != T::ZERO {
                    new = isa.mul_add(isa.load_masked(to, mask), isa.splat(beta), new);
                }
                if is_whole { isa.store(to, new) } else { isa.store_masked(to, mask, new) }
            }
        }
    }
}
