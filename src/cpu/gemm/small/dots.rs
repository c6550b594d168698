//! Dot products, for an `a` that is stored as rows and a `b` that is stored as columns.

use super::super::dot_tile;
use super::super::unroll::unrolled;
use super::Small;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

pub use dot_tile::WIDTH;

/// The most rows of a tile.
pub const fn most_rows<T: Real, R: Registers<T>>() -> usize {
    if R::COUNT < 32 { 3 } else { 4 }
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    // With few terms most of the work is to sum the lanes.
    if R::SEGMENTS > 2 && small.k <= 2 * R::LANES {
        on(isa.narrow(), small)
    } else {
        on(isa, small)
    }
}

#[inline(always)]
fn on<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    match small.m {
        1 => isa.enable(
            #[inline(always)]
            move || strip::<T, R, 1>(isa, small),
        ),
        2 => isa.enable(
            #[inline(always)]
            move || strip::<T, R, 2>(isa, small),
        ),
        3 => isa.enable(
            #[inline(always)]
            move || strip::<T, R, 3>(isa, small),
        ),
        4 if const { most_rows::<T, R>() >= 4 } => isa.enable(
            #[inline(always)]
            move || strip::<T, R, 4>(isa, small),
        ),
        _ => in_strips(isa, small),
    }
}

#[inline(never)]
fn in_strips<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    /// So many columns stay in the cache for every strip.
    const BLOCK: usize = 64;
    let (small, height) = (small.copy(), most_rows::<T, R>());
    for block in pieces(small.n, BLOCK).map(|cols| small.cols(cols.start, BLOCK)) {
        let mut row = 0;
        while row < small.m {
            on(isa, &block.rows(row, height));
            row += height;
        }
    }
}

#[inline(always)]
fn strip<T: Real, R: Registers<T>, const ROWS: usize>(isa: R, small: &Small<T>) {
    let mut col = 0;
    // SAFETY: each tile lies in the product.
    unsafe {
        while col + WIDTH <= small.n {
            tile::<T, R, ROWS, WIDTH>(isa, small, col);
            col += WIDTH;
        }
        if col + 2 <= small.n {
            tile::<T, R, ROWS, 2>(isa, small, col);
            col += 2;
        }
        if col < small.n {
            tile::<T, R, ROWS, 1>(isa, small, col);
        }
    }
}

/// # Safety
/// The product must have `ROWS` rows, and `COLS` columns from `col` on.
#[inline(always)]
unsafe fn tile<T: Real, R: Registers<T>, const ROWS: usize, const COLS: usize>(
    isa: R,
    small: &Small<T>,
    col: usize,
) {
    let &Small { k, a, b, c, .. } = small;
    let b = b.at(0, col);
    let mut sums = [[isa.zero(); WIDTH]; ROWS];
    let mut step = {
        #[inline(always)]
        |term: usize, tail: Option<R::Mask>| {
            let load = {
                #[inline(always)]
                // SAFETY: the vector is in a row of `a` or a column of `b`, or its tail is.
                |from: *mut T| unsafe {
                    match tail {
                        Some(tail) => isa.load_masked(from.add(term), tail),
                        None => isa.load(from.add(term)),
                    }
                }
            };
            let mut vectors = [isa.zero(); ROWS];
            unrolled!(i < ROWS => vectors[i] = load(a.at(i, 0)));
            unrolled!(j < COLS => {
                let column = load(b.wrapping_add(j * small.b.across));
                unrolled!(i < ROWS => sums[i][j] = isa.pinned(isa.mul_add(vectors[i], column, sums[i][j])));
            });
        }
    };
    let mut term = 0;
    while term + R::LANES < k {
        step(term, None);
        term += R::LANES;
    }
    step(term, Some(isa.first(k - term)));
    let (side, beta) = (segment_cells::<T>(), small.beta);
    unrolled!(i < ROWS => {
        let totals = dot_tile::side_by_side::<T, R>(isa, sums[i]);
        unrolled!(half < COLS.div_ceil(segment_cells::<T>()) => {
            let (to, cells) = (c.at(i, col + half * side), COLS.min(side));
            let mut new = isa.mul(isa.sum_segments(totals[half]), isa.splat(small.alpha));
            // SAFETY: the cells are in the tile, and a vector has as many.
            unsafe {
                if c.across == 1 {
                    if beta != T::ZERO {
                        new = isa.mul_add(isa.load_bytes(to, cells * size_of::<T>()), isa.splat(beta), new);
                    }
                    isa.store_bytes(to, cells * size_of::<T>(), new);
                } else {
                    let mut lanes = [T::ZERO; WIDTH];
                    isa.store_bytes(lanes.as_mut_ptr(), cells * size_of::<T>(), new);
                    unrolled!(j < WIDTH => if j < cells {
                        let to = to.add(j * c.across);
                        let lane = isa.splat(lanes[j]);
                        let new = if beta == T::ZERO { lane } else { isa.mul_add(isa.splat(to.read()), isa.splat(beta), lane) };
                        isa.store_bytes(to, size_of::<T>(), new);
                    });
                }
            }
        });
    });
}
