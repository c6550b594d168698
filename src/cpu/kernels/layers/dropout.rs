//! Dropout on Philox4x32-10 (Salmon and others, "Parallel random numbers: as easy as 1, 2, 3").
//!
//! The stream is a stored format. Cell `i` takes word `i % 4` of the block whose counter is
//! (`i / 4`, offset) and whose key is the seed, and is dropped if that is below p · 2³².

use crate::base::error::Result;
use crate::base::settings::dropout::Mask;
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Grid, GridMut, Row, RowMut};
use crate::cpu::kernels::formulas::Identity;
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, for_vectors};

/// Blocks that are drawn together, in a loop that the compiler vectorises.
const BLOCKS: usize = 128;

/// Ten rounds for every four cells, in the pool's units of work.
const CELL_WORK: usize = 32;

#[inline(always)]
fn halves(value: u64) -> [u32; 2] {
    [value as u32, (value >> 32) as u32]
}

#[inline(always)]
fn philox(block: u64, offset: u64, seed: u64) -> [u32; 4] {
    let ([mut a, mut b], [mut c, mut d], mut key) = (halves(block), halves(offset), halves(seed));
    for _ in 0..10 {
        let [a_low, a_high] = halves(u64::from(a) * 0xD251_1F53);
        let [c_low, c_high] = halves(u64::from(c) * 0xCD9E_8D57);
        [a, b, c, d] = [c_high ^ b ^ key[0], c_low, a_high ^ d ^ key[1], a_low];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    [a, b, c, d]
}

#[inline(always)]
fn fill_blocks(blocks: &mut [[u32; 4]], first: u64, mask: Mask) {
    for (index, block) in blocks.iter_mut().enumerate() {
        *block = philox(first + index as u64, mask.offset, mask.seed);
    }
}

/// Out of line, so that float and double share it.
#[inline(never)]
fn draw(blocks: &mut [[u32; 4]], first: u64, mask: Mask) {
    with_simd!(|_simd| fill_blocks(blocks, first, mask));
}

/// Random words, and the factors that they give.
type Room<T> = ([[u32; 4]; BLOCKS], [T; 4 * BLOCKS]);

/// Applies the mask, from its cell `first` on, to one run of cells.
#[inline(always)]
fn drop_run<T: Real, S: Simd>(
    simd: S,
    (y, x): (RowMut<T>, Row<T>),
    mask: Mask,
    first: u64,
    (blocks, factors): &mut Room<T>,
) {
    // At p = 1 the bound saturates and would keep one word, so the factor is 0 instead.
    let least_kept = (mask.probability * (1_u64 << 32) as f64).ceil() as u32;
    let scale = T::of(if mask.probability < 1.0 { 1.0 / (1.0 - mask.probability) } else { 0.0 });
    let mut done = 0;
    while done < y.len() {
        let cell = first + done as u64;
        let skipped = (cell % 4) as usize;
        let len = (y.len() - done).min(4 * BLOCKS - skipped);
        draw(&mut blocks[..(skipped + len).div_ceil(4)], cell / 4, mask);
        for (factor, &word) in factors.iter_mut().zip(&blocks.as_flattened()[skipped..][..len]) {
            *factor = if word >= least_kept { scale } else { T::ZERO };
        }
        let (y, x) = (y.slice(done..done + len), x.slice(done..done + len));
        let factors = RowMut::over(&mut factors[..len]);
        for_vectors!(at: T, simd, 0..len => {
            // A dropped infinity or NaN is 0 too, which a product alone would not give.
            let factor = factors.load(at);
            y.store(at, factor.eq(0.0).select(0.0, x.load(at) * factor))
        });
        done += len;
    }
}

/// Cells are numbered row by row from `first`, without their padding.
pub fn dropout<T: Real>(mut y: GridMut<T>, mut x: Grid<T>, mask: Mask, first: u64) -> Result<()> {
    if mask.probability == 0.0 {
        map(Identity, y, [x], []);
        return Ok(());
    }
    if y.is_packed() && x.is_packed() {
        (y, x) = (y.flattened(), x.flattened());
    }
    let width = y.cols();
    parallel::for_tiles((y, x), [y.rows(), width], CELL_WORK, |rows, cols, (y, x)| {
        let mut room = ([[0; 4]; BLOCKS], [T::ZERO; 4 * BLOCKS]);
        with_simd!(|simd| for (own, row) in rows.enumerate() {
            let first = first + (row * width + cols.start) as u64;
            drop_run(simd, (y.row(own), x.row(own)), mask, first, &mut room);
        });
    });
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn philox_gives_the_published_known_answers() {
        assert_eq!(super::philox(0, 0, 0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
        assert_eq!(
            super::philox(0x85a3_08d3_243f_6a88, 0x0370_7344_1319_8a2e, 0x299f_31d0_a409_3822),
            [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]
        );
    }
}
