//! The micro-kernel on pairs of integers. It is that of the floats, with two terms in each step.

use super::super::blocked::BAND;
use super::super::panels::{HEIGHT, LEAD_BYTES, Packed, most_vectors};
use super::super::prefetch::{Prefetcher, UNROLL};
use super::super::unroll::unrolled;
use super::kernel::PAIRS;
use crate::base::settings::Transpose;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::scratch::LINE_BYTES;
use crate::cpu::simd::memory;
use crate::cpu::simd::registers::{Pairs, Registers};

/// `c = alpha · a · b + beta · c`, for one band.
#[derive(Clone, Copy)]
pub struct Tiles<'a> {
    pub c: GridMut<'a, f32>,
    pub alpha: f32,
    /// [`BAND`] rows of [`PAIRS`], or their transpose.
    pub a: RowMut<'a, f32>,
    pub transpose: Transpose,
    pub units_of_a: RowMut<'a, f32>,
    pub b: Packed<'a, f32>,
    pub units_of_b: RowMut<'a, f32>,
    pub beta: f32,
}

type Sums<R, const VECTORS: usize> = [[<R as Registers<f32>>::Vector; VECTORS]; HEIGHT];

impl Tiles<'_> {
    pub fn multiply<R: Pairs>(&self, isa: R, ahead: &mut [Prefetcher; 2]) {
        assert!(
            self.a.len() == BAND * PAIRS
                && self.c.rows() <= BAND
                && self.c.cols() == self.b.cols.len
        );
        for rows in pieces(self.c.rows(), HEIGHT) {
            for (panel, cols) in self.b.iter() {
                let (c, ahead) = (
                    self.c.block(rows.clone(), cols.clone()),
                    &mut ahead[usize::from(ahead[0].is_done())],
                );
                let tile = Tile { tiles: self, c, row: rows.start, col: cols.start, panel };
                match cols.len().div_ceil(R::LANES) {
                    1 => tile.multiply::<R, 1>(isa, ahead),
                    2 => tile.multiply::<R, 2>(isa, ahead),
                    3 if const { most_vectors::<f32, R>(HEIGHT) >= 3 } => {
                        tile.multiply::<R, 3>(isa, ahead)
                    }
                    4 if const { most_vectors::<f32, R>(HEIGHT) >= 4 } => {
                        tile.multiply::<R, 4>(isa, ahead)
                    }
                    vectors => unreachable!("no tile has {vectors} vectors"),
                }
            }
        }
    }
}

struct Tile<'a> {
    tiles: &'a Tiles<'a>,
    c: GridMut<'a, f32>,
    row: usize,
    col: usize,
    panel: GridMut<'a, f32>,
}

impl Tile<'_> {
    #[inline(always)]
    fn multiply<R: Pairs, const VECTORS: usize>(&self, isa: R, ahead: &mut Prefetcher) {
        assert!(self.panel.rows() <= PAIRS && self.panel.cols() >= VECTORS * R::LANES);
        isa.enable(
            #[inline(always)]
            // SAFETY: those assertions, and a band is a whole number of tiles.
            move || unsafe {
                let sums = match self.tiles.transpose {
                    Transpose::No => self.sums::<R, VECTORS>(isa, [PAIRS, 1], ahead),
                    Transpose::Yes => self.sums::<R, VECTORS>(isa, [1, BAND], ahead),
                };
                self.update(isa, sums);
            },
        );
    }

    #[inline(always)]
    unsafe fn sums<R: Pairs, const VECTORS: usize>(
        &self,
        isa: R,
        [down, along]: [usize; 2],
        ahead: &mut Prefetcher,
    ) -> Sums<R, VECTORS> {
        let (mut a, mut b) = (
            self.tiles.a.as_mut_ptr().cast_const().wrapping_add(self.row * down),
            self.panel.as_ptr(),
        );
        let (depth, stride, mut sums) =
            (self.panel.rows(), self.panel.stride(), [[isa.zero(); VECTORS]; HEIGHT]);
        let mut step = {
            #[inline(always)]
            || {
                let mut vectors = [isa.zero(); VECTORS];
                // SAFETY: there are `depth` steps, each on a row of the panel and a column of the band.
                unsafe {
                    unrolled!(j < VECTORS => vectors[j] = isa.load(b.add(j * R::LANES)));
                    unrolled!(i < HEIGHT => {
                        if i * LINE_BYTES < size_of_val(&vectors) {
                            memory::prefetch(b.wrapping_byte_add(LEAD_BYTES + i * LINE_BYTES).cast());
                        }
                        let pair = isa.splat(a.add(i * down).read());
                        unrolled!(j < VECTORS => sums[i][j] = isa.add_dots(pair, vectors[j], sums[i][j]));
                    });
                }
                (a, b) = (a.wrapping_add(along), b.wrapping_add(stride));
            }
        };
        for round in 0..depth / UNROLL {
            if round < HEIGHT {
                unrolled!(j < VECTORS => memory::prefetch_to_l2(self.c.address_of(round).wrapping_add(j * R::LANES).cast()));
            } else {
                ahead.advance::<4>();
            }
            unrolled!(_step < UNROLL => step());
        }
        for _ in 0..depth % UNROLL {
            step();
        }
        sums
    }

    #[inline(always)]
    unsafe fn update<R: Pairs, const VECTORS: usize>(&self, isa: R, mut sums: Sums<R, VECTORS>) {
        let (&Tiles { alpha, beta, units_of_a, units_of_b, .. }, c) = (self.tiles, self.c);
        let (tail, is_tail) = (isa.first(c.cols() - (VECTORS - 1) * R::LANES), |j| {
            j + 1 == VECTORS && c.cols() < VECTORS * R::LANES
        });
        let load = {
            #[inline(always)]
            // SAFETY: the row has as many cells as one of the tile.
            |row: *const f32, j: usize| unsafe {
                if is_tail(j) {
                    isa.load_masked(row.add(j * R::LANES), tail)
                } else {
                    isa.load(row.add(j * R::LANES))
                }
            }
        };
        unrolled!(j < VECTORS => {
            let units = load(units_of_b.slice(self.col..self.col + c.cols()).as_mut_ptr(), j);
            unrolled!(i < HEIGHT => sums[i][j] = isa.mul(isa.to_floats(sums[i][j]), units));
        });
        // Every load comes before the first store, which a load 4 KiB further on would wait for.
        unrolled!(i < HEIGHT => if i < c.rows() {
            let unit = isa.splat(alpha * units_of_a.get(self.row + i));
            unrolled!(j < VECTORS => sums[i][j] = isa.mul(sums[i][j], unit));
            if beta != 0.0 {
                unrolled!(j < VECTORS => sums[i][j] = isa.mul_add(load(c.address_of(i), j), isa.splat(beta), sums[i][j]));
            }
        });
        unrolled!(i < HEIGHT => if i < c.rows() {
            unrolled!(j < VECTORS => {
                let (to, sum) = (c.address_of(i).wrapping_add(j * R::LANES).cast_mut(), sums[i][j]);
                // SAFETY: the vector is in the tile, or its tail is.
                unsafe { if is_tail(j) { isa.store_masked(to, tail, sum) } else { isa.store(to, sum) } };
            });
        });
    }
}
