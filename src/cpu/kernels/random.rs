//! TNet's generator: three Tausworthe generators and a linear congruential one, combined by XOR
//! (GPU Gems 3, chapter 37). Its stream is a stored format.

use std::f64::consts::TAU;

use crate::base::error::Result;
use crate::base::settings::Distribution;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, Vector, each, for_vectors, math};

/// Cells whose state is copied into arrays together,
const BATCH: usize = 64;

/// and stepped this many at a time: a loop of a fixed length is vectorised with no scalar remainder.
const GROUP: usize = 16;

type State = [[i32; BATCH]; 4];

/// Slightly less than 2^-32. The stream depends on these very digits.
const WORD_TO_UNIT: f64 = 2.3283064365387e-10;

#[inline(always)]
fn tausworthe(z: u32, [left, right, up]: [u32; 3], keep: u32) -> u32 {
    ((z & keep) << up) ^ (((z << left) ^ z) >> right)
}

/// Advances the state of one cell, and returns its output scaled to between 0 and 1 inclusive.
#[inline(always)]
fn step<T: Real>(state: &mut State, cell: usize) -> T {
    let word = |k: usize| state[k][cell].cast_unsigned();
    let z = [
        tausworthe(word(0), [13, 19, 12], !1),
        tausworthe(word(1), [2, 25, 4], !7),
        tausworthe(word(2), [3, 11, 17], !15),
        word(3).wrapping_mul(1_664_525).wrapping_add(1_013_904_223),
    ];
    (0..4).for_each(|k| state[k][cell] = z[k].cast_signed());
    T::of(WORD_TO_UNIT * f64::from(z[0] ^ z[1] ^ z[2] ^ z[3]))
}

/// Draws for the first `len` cells. The rare one that rounds to 0 or 1 draws again.
#[inline(always)]
fn uniform<T: Real>(draws: &mut [T; BATCH], state: &mut State, len: usize) {
    let inside = |draw: T| (draw > T::ZERO) & (draw < T::ONE);
    let mut all_inside = true;
    for group in 0..len.min(BATCH).div_ceil(GROUP) {
        for cell in (0..GROUP).map(|k| group * GROUP + k) {
            draws[cell] = step(state, cell);
            all_inside &= inside(draws[cell]);
        }
    }
    if !all_inside {
        for (cell, draw) in draws[..len].iter_mut().enumerate() {
            while !inside(*draw) {
                *draw = step(state, cell);
            }
        }
    }
}

#[inline(always)]
fn draw_batch<T: Real, S: Simd>(
    simd: S,
    y: RowMut<T>,
    state: [RowMut<i32>; 4],
    distribution: Distribution,
) {
    let len = y.len().min(BATCH);
    let mut z = [[0; BATCH]; 4];
    for (words, stored) in z.iter_mut().zip(state) {
        RowMut::over(&mut words[..len]).copy_from(stored);
    }
    let (mut first, mut second) = ([T::ONE; BATCH], [T::ONE; BATCH]);
    uniform(&mut first, &mut z, len);
    if distribution == Distribution::Normal {
        uniform(&mut second, &mut z, len);
    }
    for_vectors!(at: T, simd, 0..len => {
        let mut draw = Vector::from_slice(simd, &first[at.index..]);
        if distribution == Distribution::Normal {
            let radius = (math::log_normal(draw, draw.constant(0.0)) * -2.0).sqrt();
            draw = radius * math::sin_one_turn(Vector::from_slice(simd, &second[at.index..]) * TAU);
        }
        y.store(at, draw)
    });
    for (words, stored) in z.iter_mut().zip(state) {
        stored.copy_from(RowMut::over(&mut words[..len]));
    }
}

pub fn draw<T: Real>(
    y: GridMut<T>,
    state: [GridMut<i32>; 4],
    distribution: Distribution,
) -> Result<()> {
    parallel::for_tiles((y, state), [y.rows(), y.cols()], 64, |_, _, (y, state)| {
        with_simd!(|simd| for row in 0..y.rows() {
            for start in (0..y.cols()).step_by(BATCH) {
                let cells = start..y.cols().min(start + BATCH);
                let state = each(state, |words| words.row(row).slice(cells.clone()));
                draw_batch(simd, y.row(row).slice(cells), state, distribution);
            }
        });
    });
    Ok(())
}
