//! TNet's generator: three Tausworthe generators and a linear congruential one, combined by XOR
//! (GPU Gems 3, chapter 37). Its stream is a stored format.

use std::f64::consts::TAU;

use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::real::Real;
use super::vector::{Simd, Vector, for_vectors};
use super::{math, pool};
use crate::error::Result;
use crate::ops::random::Distribution;

/// Cells that are stepped together, in arrays that the compiler vectorises.
const BATCH: usize = 64;

/// Slightly less than 2^-32. The stream depends on these very digits.
const WORD_TO_UNIT: f64 = 2.3283064365387e-10;

#[inline(always)]
fn tausworthe(z: u32, [left, right, up]: [u32; 3], keep: u32) -> u32 {
    ((z & keep) << up) ^ (((z << left) ^ z) >> right)
}

/// Advances the state of one cell, and returns its output scaled to between 0 and 1 inclusive.
#[inline(always)]
fn step<T: Real>(z: &mut [[u32; BATCH]; 4], cell: usize) -> T {
    z[0][cell] = tausworthe(z[0][cell], [13, 19, 12], !1);
    z[1][cell] = tausworthe(z[1][cell], [2, 25, 4], !7);
    z[2][cell] = tausworthe(z[2][cell], [3, 11, 17], !15);
    z[3][cell] = z[3][cell].wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
    T::of(WORD_TO_UNIT * f64::from(z[0][cell] ^ z[1][cell] ^ z[2][cell] ^ z[3][cell]))
}

/// Draws for the first `len` cells. The rare one that rounds to 0 or 1 draws again.
#[inline(always)]
fn uniform<T: Real>(draws: &mut [T], z: &mut [[u32; BATCH]; 4]) {
    assert!(draws.len() <= BATCH);
    let inside = |draw: T| (draw > T::ZERO) & (draw < T::ONE);
    let mut all_inside = true;
    for (cell, draw) in draws.iter_mut().enumerate() {
        *draw = step(z, cell);
        all_inside &= inside(*draw);
    }
    if !all_inside {
        for (cell, draw) in draws.iter_mut().enumerate() {
            while !inside(*draw) {
                *draw = step(z, cell);
            }
        }
    }
}

#[inline(always)]
fn draw_batch<T: Real, S: Simd>(
    simd: S,
    y: Row<T>,
    state: [Row<i32>; 4],
    distribution: Distribution,
) {
    let len = y.len().min(BATCH);
    let mut z = [[0; BATCH]; 4];
    for (words, stored) in z.iter_mut().zip(state.map(|row| row.first(len))) {
        (0..len).for_each(|cell| words[cell] = stored.get(cell).cast_unsigned());
    }
    let (mut first, mut second) = ([T::ONE; BATCH], [T::ONE; BATCH]);
    uniform(&mut first[..len], &mut z);
    if distribution == Distribution::Normal {
        uniform(&mut second[..len], &mut z);
    }
    for_vectors!(at: T, simd, 0..len => {
        let mut draw = Vector::from_slice(simd, &first[at.index..]);
        if distribution == Distribution::Normal {
            let radius = (math::log_normal(draw, draw.constant(0.0)) * -2.0).sqrt();
            draw = radius * math::sin_one_turn(Vector::from_slice(simd, &second[at.index..]) * TAU);
        }
        y.store(at, draw)
    });
    for (words, stored) in z.iter().zip(state.map(|row| row.first(len))) {
        (0..len).for_each(|cell| stored.set(cell, words[cell].cast_signed()));
    }
}

pub fn draw<T: Real>(y: Grid<T>, state: [Grid<i32>; 4], distribution: Distribution) -> Result<()> {
    pool::for_tiles(y.rows(), y.cols(), 64, |rows, cols| {
        with_simd!(|simd| for row in rows {
            for start in cols.clone().step_by(BATCH) {
                let cells = start..cols.end.min(start + BATCH);
                let state = state.map(|words| words.row(row).slice(cells.clone()));
                draw_batch(simd, y.row(row).slice(cells), state, distribution);
            }
        });
    });
    Ok(())
}
