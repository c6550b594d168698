//! The micro-kernel that sums outer products: a column of `a`, broadcast cell by cell, times a row
//! of `b`. Each cell of `c` is one chain of multiply-adds, wherever in a tile it lies.

use std::ops::Range;

use super::panels::{HEIGHT, LEAD_BYTES, Panels, Strips, most_vectors};
use super::prefetch::{Prefetcher, UNROLL};
use super::unroll::{opaque, unrolled};
use crate::cpu::grid::GridMut;
use crate::cpu::platform::scratch::line_cells;
use crate::cpu::simd::registers::Registers;
use crate::cpu::simd::{Real, memory};

/// `c = alpha · a · b + beta · c`
#[derive(Clone, Copy)]
pub struct Block<'a, T> {
    pub c: GridMut<'a, T>,
    pub alpha: T,
    pub a: Strips<'a, T>,
    pub b: Panels<'a, T>,
    pub beta: T,
}

/// Passes each strip over each panel. The prefetchers take turns, one after the other.
#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, block: &Block<T>, ahead: &mut [Prefetcher; 2]) {
    let Block { c, a, b, .. } = block;
    assert!((c.rows(), c.cols(), a.depth) == (a.rows.len, b.cols.len, b.depth));
    for (strips, rows) in a.rows.runs() {
        for (panels, cols) in b.cols.runs() {
            let tiles = Tiles { block, strips: strips.clone(), panels, cols };
            macro_rules! sizes {
                ($($rows:literal: $($vectors:literal)*;)*) => {
                    match (rows, cols.div_ceil(R::LANES)) {
                        $($(($rows, $vectors) if const { $vectors <= most_vectors::<T, R>($rows) } => {
                            isa.enable(#[inline(always)] || tiles.multiply::<R, $rows, $vectors>(isa, ahead))
                        })*)*
                        size => unreachable!("no tile is {size:?}"),
                    }
                };
            }
            sizes!(1: 1 2 3 4 5 6 7 8; 2: 1 2 3 4; 3: 1 2 3 4; 4: 1 2 3 4; 5: 1 2 3 4; 6: 1 2 3 4;);
        }
    }
}

/// Tiles of one size, which have `cols` columns.
struct Tiles<'a, T> {
    block: &'a Block<'a, T>,
    strips: Range<usize>,
    panels: Range<usize>,
    cols: usize,
}

/// The distances in a strip and a panel, in cells.
#[derive(Clone, Copy)]
struct Walk {
    down: usize,
    along: usize,
    stride: usize,
    lead: usize,
}

type Sums<T, R, const ROWS: usize, const VECTORS: usize> =
    [[<R as Registers<T>>::Vector; VECTORS]; ROWS];

impl<T: Real> Tiles<'_, T> {
    #[inline(always)]
    fn multiply<R: Registers<T>, const ROWS: usize, const VECTORS: usize>(
        &self,
        isa: R,
        ahead: &mut [Prefetcher; 2],
    ) {
        // Copies, which the optimiser knows that nothing overwrites.
        let tiles = Tiles {
            block: &{ *self.block },
            strips: self.strips.clone(),
            panels: self.panels.clone(),
            cols: self.cols,
        };
        let Block { c, a, b, .. } = tiles.block;
        for strip in tiles.strips.clone() {
            let (column, mut row) = (a.strip(strip), b.address_of(tiles.panels.start));
            let mut c = c
                .address_of(strip * a.rows.step)
                .wrapping_add(tiles.panels.start * b.cols.step)
                .cast_mut();
            for _ in tiles.panels.clone() {
                let ahead = &mut ahead[usize::from(ahead[0].is_done())];
                // SAFETY: the strip has `ROWS` rows and the panel `cols` columns, and so has their tile.
                unsafe {
                    tiles.update(isa, c, tiles.sums::<R, ROWS, VECTORS>(isa, column, row, c, ahead))
                };
                (c, row) = (c.wrapping_add(b.cols.step), row.wrapping_add(b.panel_cells));
            }
        }
    }

    /// The lanes of a row's last vector.
    #[inline(always)]
    fn tail<R: Registers<T>>(&self, isa: R) -> R::Mask {
        isa.first((self.cols - 1) % R::LANES + 1)
    }

    /// # Safety
    /// `column` and `row` must be where one of these strips and one of these panels start.
    #[inline(always)]
    unsafe fn sums<R: Registers<T>, const ROWS: usize, const VECTORS: usize>(
        &self,
        isa: R,
        column: *const T,
        mut row: *const T,
        c: *const T,
        ahead: &mut Prefetcher,
    ) -> Sums<T, R, ROWS, VECTORS> {
        let Block { a, b, .. } = *self.block;
        let mut sums = [[isa.zero(); VECTORS]; ROWS];
        // An x86 address reaches three rows from one register, with one more for their distance.
        let mut halves = [column, column.wrapping_add(3 * a.steps.0)];
        let mut step = {
            #[inline(always)]
            |Walk { down, along, stride, lead }: Walk, is_fixed: bool, tail: Option<R::Mask>| {
                let mut vectors = [isa.zero(); VECTORS];
                // SAFETY: there are `depth` steps, each on a row of the panel.
                unrolled!(j < VECTORS => vectors[j] = unsafe {
                    match tail.filter(|_| j + 1 == VECTORS) {
                        Some(tail) => isa.load_masked(row.add(j * R::LANES), tail),
                        None => isa.load(row.add(j * R::LANES)),
                    }
                });
                unrolled!(i < ROWS => {
                    if ROWS > 3 && i * line_cells::<T>() < VECTORS * R::LANES {
                        memory::prefetch(row.wrapping_add(lead + i * line_cells::<T>()).cast());
                    }
                    // SAFETY: and on a column of the strip.
                    let cell = unsafe { halves[i / 3].add(i % 3 * down).read() };
                    unrolled!(j < VECTORS => sums[i][j] = isa.mul_add_cell(cell, vectors[j], sums[i][j]));
                });
                let moved = |from: *const T, by| {
                    if is_fixed { from.wrapping_add(by) } else { opaque(from.wrapping_add(by)) }
                };
                unrolled!(half < ROWS.div_ceil(3) => halves[half] = moved(halves[half], along));
                row = moved(row, stride);
            }
        };
        let rounds =
            if b.is_padded || self.cols == VECTORS * R::LANES { b.depth / UNROLL } else { 0 };
        let mut all_rounds = {
            #[inline(always)]
            |walk: Walk, is_fixed: bool| {
                for round in 0..rounds {
                    if round < ROWS {
                        let c = c.wrapping_add(round * self.block.c.stride());
                        unrolled!(j < VECTORS => memory::prefetch_to_l2(c.wrapping_add(j * R::LANES).cast()));
                    } else {
                        ahead.advance::<2>();
                    }
                    unrolled!(_step < UNROLL => step(walk, is_fixed, None));
                }
            }
        };
        // Most of a large product is whole tiles on packed panels, where constants save instructions.
        let walk = Walk { down: a.steps.0, along: a.steps.1, stride: b.stride, lead: b.lead };
        let packed = Walk { stride: VECTORS * R::LANES, lead: LEAD_BYTES / size_of::<T>(), ..walk };
        match a.steps {
            _ if ROWS < HEIGHT || VECTORS < most_vectors::<T, R>(HEIGHT) || !b.is_padded => {
                all_rounds(walk, false)
            }
            (_, 1) => all_rounds(Walk { along: 1, ..packed }, true),
            (1, HEIGHT) => all_rounds(Walk { down: 1, along: HEIGHT, ..packed }, true),
            _ => all_rounds(walk, false),
        }
        let tail = self.tail(isa);
        for _ in rounds * UNROLL..b.depth {
            step(walk, false, Some(tail));
        }
        sums
    }

    /// `c = alpha · sums + beta · c`
    ///
    /// # Safety
    /// `c` must be where one of these tiles starts.
    #[inline(always)]
    unsafe fn update<R: Registers<T>, const ROWS: usize, const VECTORS: usize>(
        &self,
        isa: R,
        c: *mut T,
        mut sums: Sums<T, R, ROWS, VECTORS>,
    ) {
        let (&Block { alpha, beta, .. }, stride) = (self.block, self.block.c.stride());
        let at = |i: usize, j: usize| c.wrapping_add(i * stride + j * R::LANES);
        let (tail, is_tail) =
            (self.tail(isa), |j: usize| j + 1 == VECTORS && self.cols < VECTORS * R::LANES);
        if alpha != T::ONE {
            unrolled!(i < ROWS => unrolled!(j < VECTORS => sums[i][j] = isa.mul(sums[i][j], isa.splat(alpha))));
        }
        // Every load comes before the first store, which a load 4 KiB further on would wait for.
        if beta != T::ZERO {
            unrolled!(j < VECTORS => unrolled!(i < ROWS => {
                // SAFETY: the vector is in the tile, or its tail is.
                let old = unsafe {
                    if is_tail(j) { isa.load_masked(at(i, j), tail) } else { isa.load(at(i, j)) }
                };
                sums[i][j] = isa.mul_add(old, isa.splat(beta), sums[i][j]);
            }));
        }
        // SAFETY: as above.
        unrolled!(i < ROWS => unrolled!(j < VECTORS => unsafe {
            let (to, sum) = (at(i, j), sums[i][j]);
            if is_tail(j) { isa.store_masked(to, tail, sum) } else { isa.store(to, sum) }
        }));
    }
}
