//! Philox4x32-10 (Salmon and others, 2011): random words as a function of a key and a counter, so any
//! thread can make any part of a stream. The streams are a stored format; `docs/hostrt.md` defines them.

use std::f64::consts::TAU;

use crate::base::error::Result;
use crate::base::settings::Distribution;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{MAX_LANES, Real, Vector, for_vectors, math};

/// Counters that are worked on together, in loops that the compiler vectorises.
const BATCH: usize = 32;

/// The four words of each of the counters from `first` on.
#[inline(always)]
fn words(seed: u64, stream: u32, first: u64) -> [[u32; BATCH]; 4] {
    let mut words = [[0; BATCH], [0; BATCH], [stream; BATCH], [0; BATCH]];
    let counter = |k: usize| first.wrapping_add(k as u64);
    words[0] = std::array::from_fn(|k| counter(k) as u32);
    words[1] = std::array::from_fn(|k| (counter(k) >> 32) as u32);
    let mut key = [seed as u32, (seed >> 32) as u32];
    for _ in 0..10 {
        let [a, b, c, d] = &mut words;
        for k in 0..BATCH {
            let (left, right) = (u64::from(a[k]) * 0xd251_1f53, u64::from(c[k]) * 0xcd9e_8d57);
            (a[k], b[k]) = ((right >> 32) as u32 ^ b[k] ^ key[0], right as u32);
            (c[k], d[k]) = ((left >> 32) as u32 ^ d[k] ^ key[1], left as u32);
        }
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    words
}

/// Uniform value `k` of a counter: above 0, up to 1, and exact in the type.
#[inline(always)]
fn uniform<T: Real>(words: &[[u32; BATCH]; 4], counter: usize, k: usize) -> T {
    if T::SINGLE {
        return T::of((((words[k][counter] >> 8) as i32 + 1) as f32 / (1 << 24) as f32).into());
    }
    let bits = u64::from(words[2 * k][counter]) << 32 | u64::from(words[2 * k + 1][counter]);
    T::of(((bits >> 11) as i64 + 1) as f64 / (1_u64 << 53) as f64)
}

pub fn draw<T: Real>(
    y: GridMut<T>,
    distribution: Distribution,
    [seed, position]: [u64; 2],
    scaling: [f64; 2],
) -> Result<()> {
    let y = if y.is_packed() { y.flattened() } else { y };
    let width = y.cols();
    parallel::for_tiles(y, [y.rows(), width], 32, |rows, cols, y| {
        for (own, row) in rows.enumerate() {
            let position = position.wrapping_add((row * width + cols.start) as u64);
            match distribution {
                Distribution::Uniform => fill::<T, 1>(y.row(own), seed, position, scaling),
                Distribution::Normal => fill::<T, 2>(y.row(own), seed, position, scaling),
            }
        }
    });
    Ok(())
}

/// A value is made of `DRAWS` uniform ones. Two make a normal one, by Box and Muller's method.
fn fill<T: Real, const DRAWS: usize>(
    mut y: RowMut<T>,
    seed: u64,
    mut position: u64,
    [scale, shift]: [f64; 2],
) {
    let (each, stream) =
        (16 / size_of::<T>() / DRAWS, 2 * (DRAWS as u32 - 1) + u32::from(!T::SINGLE));
    let mut draws = [[T::ONE; 4 * BATCH + MAX_LANES]; DRAWS];
    with_simd!(|simd| while y.len() > 0 {
        let words = words(seed, stream, position / each as u64);
        for (draw, values) in draws.iter_mut().enumerate() {
            for counter in 0..BATCH {
                for k in 0..each {
                    values[counter * each + k] = uniform(&words, counter, k * DRAWS + draw);
                }
            }
        }
        let skipped = (position % each as u64) as usize;
        let len = y.len().min(each * BATCH - skipped);
        for_vectors!(at: T, simd, 0..len => {
            let mut value = Vector::from_slice(simd, &draws[0][skipped + at.index..]);
            if DRAWS == 2 {
                let angle = Vector::from_slice(simd, &draws[DRAWS - 1][skipped + at.index..]) * TAU;
                value = (math::log_normal(value, value.constant(0.0)) * -2.0).sqrt() * math::sin_one_turn(angle);
            }
            y.store(at, value.mul_add(scale, shift))
        });
        (y, position) = (y.slice(len..y.len()), position.wrapping_add(len as u64));
    });
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_counter_and_key_of_zeros_give_the_published_words() {
        let words = super::words(0, 0, 0).map(|words| words[0]);
        assert_eq!(words, [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    }
}
