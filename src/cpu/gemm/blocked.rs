//! The loops around [`outer_tile`]. A block of `b` is packed and stays in the L2 cache, while strips
//! of `a` pass over it.

use super::outer_tile::{self, Block};
use super::panels::{self, HEIGHT, Packed, Panels, STREAMS, Strips};
use super::prefetch::Prefetcher;
use super::product::{Factor, Product, after, even_step};
use super::{STACK_BYTES, pack};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The most rows of a block of `b`.
const DEPTH: usize = 256;

/// The rows of `a` that are packed, or prefetched, at a time.
const BAND: usize = 8 * HEIGHT;

/// Half of the L2 cache that CPUs with such vectors have.
fn block_bytes<T: Real, R: Registers<T>>() -> usize {
    if R::SEGMENTS == 4 { 512 << 10 } else { 256 << 10 }
}

/// The width of a prefetched block of a transposed `b`, whose rows are whole runs at any width.
const TRANSPOSED_ROW_BYTES: usize = 512;

/// A longer row of `b` is a stream of its own.
const LONG_ROW: usize = 256;

/// The terms in a block. No other choice changes a bit of the result.
pub fn depth_step<T: Real>(product: &Product<T>) -> usize {
    let ([m, n, k], b) = (product.shape(), product.b);
    if b.as_rows().is_some_and(|b| n > LONG_ROW && has_few_rows(m, n) && !is_cached(b)) {
        return STREAMS;
    }
    even_step(k, DEPTH, 16)
}

/// Whether so few strips pass over `b` that packing it would not pay.
fn has_few_rows(m: usize, n: usize) -> bool {
    m <= HEIGHT * if n > LONG_ROW { 6 } else { 12 }
}

/// Whether a factor lies within an L1 cache's worth of memory, so that packing would gain nothing.
fn is_cached<T: Real>(stored: Grid<T>) -> bool {
    stored.rows() * stored.stride() * size_of::<T>() <= 32 << 10
}

/// A product whose factors are used as they lie, all at once.
#[inline(always)]
pub fn multiply_small<T: Real, R: Registers<T>>(
    isa: R,
    &Product { c, alpha, a, b, beta }: &Product<T>,
) {
    let (a, b) = (Strips::in_place(a), Panels::in_place(isa, b.stored, c.rows()));
    outer_tile::multiply(isa, &Block { c, alpha, a, b, beta }, &mut [Prefetcher::DONE; 2]);
}

pub fn multiply<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    let &Product { c, a, b, .. } = product;
    if !b.as_rows().is_some_and(|b| has_few_rows(c.rows(), c.cols()) || is_cached(b)) {
        return with_packing(isa, product, depth_step);
    }
    for terms in pieces(a.cols(), depth_step).map(|depth| product.terms(depth)) {
        sweep(
            isa,
            terms.without_b(),
            Panels::in_place(isa, terms.b.stored, c.rows()),
            None,
            Prefetcher::DONE,
        );
    }
}

#[inline(never)]
fn with_packing<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    let ([m, n, k], tile_width) = (product.shape(), panels::width::<T, R>());
    let most_terms = depth_step.min(k);
    let packs_a =
        product.a.as_rows().is_none() && !is_cached(product.a.col_range(0..most_terms).stored);
    // With few rows, waiting for `b` would take much of the time. So the next block is prefetched, and
    // blocks are smaller, since nothing hides the wait for the first.
    let prefetches = m <= 8 * BAND && !packs_a;
    let block_cells = match prefetches {
        true if product.b.as_rows().is_none() => TRANSPOSED_ROW_BYTES / size_of::<T>() * most_terms,
        true => block_bytes::<T, R>() / size_of::<T>() / 2,
        false => block_bytes::<T, R>() / size_of::<T>(),
    };
    let mut width = n;
    if n * most_terms > block_cells {
        width = even_step(n, (block_cells / most_terms).next_multiple_of(tile_width), tile_width);
    }
    let (for_b, for_a) =
        (Packed::cells(isa, most_terms, width), usize::from(packs_a) * BAND * most_terms);

    let mut scratch = Scratch::<T, STACK_BYTES>::new();
    // SAFETY: a micro-kernel reads only what has been packed for it.
    let room = unsafe { RowMut::over_uninit(scratch.best_effort(for_b + for_a)) };
    if room.len() < for_b + for_a {
        return without_heap(isa, product, depth_step, room);
    }
    let room_for_a = packs_a.then(|| room.slice(for_b..for_b + for_a));

    for cols in pieces(n, width) {
        for depth in pieces(k, depth_step) {
            let mut next_b = Prefetcher::DONE;
            if prefetches && (depth.end < k || cols.end < n) {
                let next = match depth.end < k {
                    true => product.b.col_range(cols.clone()).row_range(after(&depth, k)),
                    false => product.b.col_range(after(&cols, n)).row_range(0..most_terms),
                };
                next_b = Prefetcher::over(next.stored);
            }
            let block = product.block(0..m, cols.clone()).terms(depth);
            let packed = pack::panels(isa, room, block.b);
            sweep(isa, block.without_b(), packed.panels(0..packed.cols.count), room_for_a, next_b);
        }
    }
}

/// The same sums, from as many columns of `b` at a time as the stack holds.
#[cold]
fn without_heap<T: Real, R: Registers<T>>(
    isa: R,
    product: &Product<T>,
    depth_step: usize,
    room: RowMut<T>,
) {
    let [m, n, k] = product.shape();
    for cols in pieces(n, room.len() / depth_step) {
        for block in
            pieces(k, depth_step).map(|depth| product.block(0..m, cols.clone()).terms(depth))
        {
            let b = room.as_grid(block.b.rows(), cols.len());
            for row in 0..b.rows() {
                (0..b.cols()).for_each(|col| b.set(row, col, block.b.get(row, col)));
            }
            sweep(
                isa,
                block.without_b(),
                Panels::in_place(isa, b.read_only(), m),
                None,
                Prefetcher::DONE,
            );
        }
    }
}

/// `c = a · b + beta · c` on this thread, for a `b` that has been packed already.
pub fn multiply_packed<T: Real, R: Registers<T>>(
    isa: R,
    c: GridMut<T>,
    a: Factor<T>,
    b: &Packed<T>,
    beta: T,
) {
    let (count, panel_bytes) = (b.cols.count, b.cells_of(0..1).bytes());
    let step = if count * panel_bytes <= block_bytes::<T, R>() {
        count
    } else {
        (block_bytes::<T, R>() / 8).div_ceil(panel_bytes)
    };
    for block in pieces(count, step) {
        let next_b = Prefetcher::over(b.cells_of(after(&block, count)));
        let c = c.col_range(block.start * b.width()..c.cols().min(block.end * b.width()));
        sweep(isa, (c, T::ONE, a, beta), b.panels(block), None, next_b);
    }
}

/// Passes each band of `a` over the panels: `c = alpha · a · b + beta · c`.
#[inline(never)]
fn sweep<T: Real, R: Registers<T>>(
    isa: R,
    (c, alpha, a, beta): (GridMut<T>, T, Factor<T>, T),
    b: Panels<T>,
    room_for_a: Option<RowMut<T>>,
    next_b: Prefetcher,
) {
    let mut ahead = [Prefetcher::DONE, next_b];
    for band in pieces(c.rows(), BAND) {
        ahead[0] = Prefetcher::over(a.row_range(after(&band, c.rows())).stored);
        let (c, a) = (c.row_range(band.clone()), a.row_range(band));
        let a = room_for_a.map_or(Strips::in_place(a), |room| pack::strips(room, a.stored));
        outer_tile::multiply(isa, &Block { c, alpha, a, b, beta }, &mut ahead);
    }
}
