//! Rounds both factors, multiplies them, and adds in float what could not be rounded.

use std::ops::Range;

use super::super::blocked::{BAND, Band, Blocks, DEPTH, Kernel};
use super::super::pack;
use super::super::panels::Packed;
use super::super::prefetch::Prefetcher;
use super::super::product::{Factor, Product};
use super::super::small::{Small, Way};
use super::{round, tile};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::RowMut;
use crate::cpu::platform::isa::{self, Products};
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::registers::{Avx2, Avx512, Pairs};

/// The most pairs in a line.
pub const PAIRS: usize = DEPTH / 2;

/// `None`, with nothing written, if the heap is exhausted.
pub fn multiply(product: &Product<f32>, depth_step: usize) -> Option<()> {
    match isa::has_faster_integers().then(isa::for_products)? {
        // SAFETY: the CPU has that set, and with AVX-512 it has VNNI, or its integers would not be faster.
        Products::Avx512 => with_room(unsafe { Avx512::new() }, product, depth_step),
        // SAFETY: as above.
        Products::Avx2 => with_room(unsafe { Avx2::new() }, product, depth_step),
        Products::Sse2 => None,
    }
}

fn with_room<R: Pairs>(isa: R, product: &Product<f32>, depth_step: usize) -> Option<()> {
    let [m, _, k] = product.shape();
    let blocks = Blocks::new::<f32, R>(product, depth_step, m <= 8 * BAND, size_of::<i16>());
    let width = blocks.width.next_multiple_of(R::LANES);
    let lens = [
        BAND * PAIRS,
        BAND,
        Packed::cells(isa, depth_step.min(k).div_ceil(2), width),
        width,
        width.max(BAND),
    ];
    let (mut scratch, cells) = (Scratch::<f32, 0>::new(), lens.iter().sum());
    // SAFETY: each part is written before it is read.
    let mut room = unsafe { RowMut::over_uninit(scratch.best_effort(cells).get_mut(..cells)?) };
    let [for_a, units_of_a, for_b, units_of_b, spare] = lens.map(|len| room.take(1, len).row(0));
    // A tile has all its rows, even where the band ends within it.
    for_a.clear();
    blocks.multiply(Integers { isa, for_a, units_of_a, for_b, units_of_b, spare }, product);
    Some(())
}

/// Pairs of integers travel as the bits of floats.
#[derive(Clone, Copy)]
struct Integers<'a, R> {
    isa: R,
    for_a: RowMut<'a, f32>,
    /// What 1 stands for in each line.
    units_of_a: RowMut<'a, f32>,
    for_b: RowMut<'a, f32>,
    units_of_b: RowMut<'a, f32>,
    spare: RowMut<'a, f32>,
}

struct Rounded<'a> {
    pairs: Packed<'a, f32>,
    floats: Factor<'a, f32>,
    is_regular: bool,
}

impl<'a, R: Pairs> Kernel<'a, f32> for Integers<'a, R> {
    type Panels = Rounded<'a>;

    fn pack(self, b: Factor<'a, f32>) -> Rounded<'a> {
        let (Self { isa, units_of_b: units, .. }, depth) = (self, b.rows().div_ceil(2));
        let pairs = Packed::over(isa, self.for_b, depth, b.cols());
        match b.as_rows() {
            Some(b) => {
                round::columns(isa, pairs.cells_of(0..pairs.cols.count), units, b, self.spare)
            }
            None => {
                let lines = self.for_a.as_grid(R::LANES, PAIRS);
                for (panel, cols) in pairs.iter() {
                    for lanes in pieces(cols.len(), R::LANES) {
                        let cols = cols.start + lanes.start..cols.start + lanes.end;
                        round::rows(
                            isa,
                            lines,
                            units.slice(cols.clone()),
                            b.stored.row_range(cols),
                        );
                        let (to, from) = (
                            panel.col_range(lanes.start..lanes.start + R::LANES),
                            lines.block(0..lanes.len(), 0..depth),
                        );
                        isa.enable(
                            #[inline(always)]
                            || pack::into_lanes(isa, to, from.read_only()),
                        );
                    }
                }
            }
        }
        Rounded { pairs, floats: b, is_regular: is_regular(units.first(b.cols())) }
    }

    fn multiply(
        self,
        (c, alpha, a, beta): Band<f32>,
        b: &Rounded<'a>,
        ahead: &mut [Prefetcher; 2],
    ) {
        let Self { isa, for_a, units_of_a, units_of_b, .. } = self;
        match a.as_rows() {
            Some(a) => round::rows(isa, for_a.as_grid(BAND, PAIRS), units_of_a, a),
            None => round::columns(
                isa,
                for_a.as_grid(a.cols().div_ceil(2), BAND),
                units_of_a,
                a.stored,
                self.spare,
            ),
        }
        let (units_of_a, units_of_b) = (units_of_a.first(c.rows()), units_of_b.first(c.cols()));
        let tiles = tile::Tiles {
            c,
            alpha,
            a: for_a,
            transpose: a.transpose,
            units_of_a,
            b: b.pairs,
            units_of_b,
            beta,
        };
        tiles.multiply(isa, ahead);
        if b.is_regular && is_regular(units_of_a) {
            return;
        }
        // The tiles have added 0 to these cells. Which they are does not depend on the threads.
        let rest = Product { c, alpha, a, b: b.floats, beta: 1.0 };
        for (rows, are_regular) in runs(units_of_a) {
            let add = |cols| Way::PLAIN.run(isa, &Small::of(&rest.block(rows.clone(), cols)));
            if are_regular {
                runs(units_of_b)
                    .filter(|&(_, are_regular)| !are_regular)
                    .for_each(|(cols, _)| add(cols));
            } else {
                add(0..c.cols());
            }
        }
    }
}

fn is_regular(units: RowMut<f32>) -> bool {
    (0..units.len()).fold(true, |all, line| all & round::is_regular(units.get(line)))
}

/// The runs of lines that are all regular, or all not.
fn runs(units: RowMut<f32>) -> impl Iterator<Item = (Range<usize>, bool)> {
    let (mut end, kind) = (0, move |line| round::is_regular(units.get(line)));
    std::iter::from_fn(move || {
        let start = Some(end).filter(|&start| start < units.len())?;
        end = (start..units.len()).find(|&line| kind(line) != kind(start)).unwrap_or(units.len());
        Some((start..end, kind(start)))
    })
}
