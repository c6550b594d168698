//! The loops around [`dot_tile`], for few rows times transposed weights. A panel of `a` is packed,
//! and stays in the L1 cache, while the weights pass over it where they lie.

use super::dot_tile::{self, WIDTH};
use super::prefetch::Prefetcher;
use super::product::{Product, after, even_step};
use super::{STACK_BYTES, dot_pack};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::RowMut;
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// Half of an L1 cache. The rows of one vector then always fit on the stack.
const PANEL_BYTES: usize = 2 * STACK_BYTES;

/// Weights that several panels need are taken in blocks, which the L2 cache keeps between them.
const BLOCK_BYTES: usize = 256 << 10;

/// How far the prefetches run ahead.
const LEAD_TILES: usize = 4;

/// The terms in a block. No other choice changes a bit of the result.
pub fn depth_step<T: Real>(product: &Product<T>) -> usize {
    let [m, _, k] = product.shape();
    let rows = m.next_multiple_of(8).min(16);
    even_step(k, PANEL_BYTES / size_of::<T>() / rows / 16 * 16, 16)
}

#[inline(never)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, product: &Product<T>, depth_step: usize) {
    let ([m, n, k], vector_rows) = (product.shape(), R::SEGMENTS);
    let most_rows =
        (dot_tile::most_vectors::<T, R>() * vector_rows).min(m.next_multiple_of(vector_rows));
    let cells = (most_rows * depth_step).min(PANEL_BYTES / size_of::<T>());
    let mut scratch = Scratch::<T, STACK_BYTES>::new();
    // SAFETY: the micro-kernel reads only what has been packed for it.
    let room = unsafe { RowMut::over_uninit(scratch.best_effort(cells)) };
    let most_rows = if most_rows * depth_step <= room.len() {
        most_rows
    } else {
        room.len() / depth_step / vector_rows * vector_rows
    };
    let height = even_step(m, most_rows, vector_rows);
    let block_cells = BLOCK_BYTES / size_of::<T>();
    let width = if m <= height || n * depth_step <= block_cells {
        n
    } else {
        even_step(n, block_cells / depth_step, WIDTH)
    };

    for cols in pieces(n, width) {
        for depth in pieces(k, depth_step) {
            let block = product.block(0..m, cols.clone()).terms(depth.clone());
            let next = match depth.end < k {
                true => product.b.col_range(cols.clone()).row_range(after(&depth, k)),
                false => product.b.col_range(after(&cols, n)).row_range(0..depth_step.min(k)),
            };
            let lead = (LEAD_TILES * WIDTH).min(cols.len());
            let mut ahead =
                [block.b.stored.row_range(lead..cols.len()), next.stored].map(Prefetcher::over);
            for rows in pieces(m, height) {
                // The first panel fetches its own weights, and the others those of the next block.
                let ahead = &mut ahead[usize::from(rows.start > 0)];
                let panel = block.block(rows, 0..cols.len());
                let packed = dot_pack::pack::<T, R>(isa, room, panel.a);
                dot_tile::multiply::<T, R>(isa, &panel, packed, ahead);
            }
        }
    }
}
