//! The register-blocked loops under every product along tree paths: one row against several that
//! are picked from a matrix.

#![allow(
    clippy::needless_range_loop,
    reason = "iterators over arrays keep the sums out of registers"
)]

use super::grid::{Grid, Row};
use super::real::Real;
use super::vector::{At, Simd, Vector, each, for_vectors};

/// `dots[k] = ⟨x, matrix[picks[k]]⟩`.
#[inline(always)]
pub fn dots<T: Real, S: Simd>(
    simd: S,
    dots: &mut [T],
    x: Row<T>,
    matrix: Grid<T>,
    picks: &[usize],
) {
    let (fours, rest) = picks.as_chunks::<4>();
    let (four_dots, rest_dots) = dots[..picks.len()].as_chunks_mut::<4>();
    for (dots, &picks) in four_dots.iter_mut().zip(fours) {
        *dots = dot_block(simd, x, matrix, picks);
    }
    match *rest {
        [a] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a])),
        [a, b] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a, b])),
        [a, b, c] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a, b, c])),
        _ => {}
    }
}

/// Each load of `x` serves `N` rows. Two sums for each row keep both FMA units busy.
#[inline(always)]
fn dot_block<T: Real, S: Simd, const N: usize>(
    simd: S,
    x: Row<T>,
    matrix: Grid<T>,
    picks: [usize; N],
) -> [T; N] {
    let (len, lanes) = (x.len(), Vector::<T, S>::LANES);
    let rows = each(
        picks,
        #[inline(always)]
        |pick| matrix.row(pick).first(len),
    );
    let mut sums = [[Vector::zero(simd); 2]; N];
    let mut index = 0;
    while index + 2 * lanes <= len {
        let pair = index..index + 2 * lanes;
        for half in 0..2 {
            let at = At::full(simd, half * lanes);
            let x = x.slice(pair.clone()).load(at);
            for k in 0..N {
                sums[k][half] = rows[k].slice(pair.clone()).load(at).mul_add(x, sums[k][half]);
            }
        }
        index = pair.end;
    }
    for_vectors!(at: T, simd, index..len => {
        for k in 0..N {
            sums[k][0] = rows[k].load(at).mul_add(x.load(at), sums[k][0]);
        }
    });
    each(
        sums,
        #[inline(always)]
        |[even, odd]| (even + odd).sum_lanes(),
    )
}

/// `y += Σ factors[k] · matrix[picks[k]]`, reading and writing `y` once.
#[inline(always)]
pub fn accumulate<T: Real, S: Simd>(
    simd: S,
    y: Row<T>,
    factors: &[T],
    matrix: Grid<T>,
    picks: &[usize],
) {
    let (len, lanes) = (y.len(), Vector::<T, S>::LANES);
    let terms = Terms { factors: &factors[..picks.len()], matrix, picks };
    let mut index = 0;
    while index + 8 * lanes <= len {
        terms.add_to::<S, 8>(y, At::full(simd, index));
        index += 8 * lanes;
    }
    if index + 4 * lanes <= len {
        terms.add_to::<S, 4>(y, At::full(simd, index));
        index += 4 * lanes;
    }
    for_vectors!(at: T, simd, index..len => terms.add_to::<S, 1>(y, at));
}

struct Terms<'a, T> {
    factors: &'a [T],
    matrix: Grid<T>,
    picks: &'a [usize],
}

impl<T: Real> Terms<'_, T> {
    /// Keeps `N` vectors of `y`, from `first` on, in registers while every term passes.
    #[inline(always)]
    fn add_to<S: Simd, const N: usize>(&self, y: Row<T>, first: At<T, S>) {
        let cells = first.index..first.index + N * first.count;
        let at = |k: usize| first.moved_to(k * first.count);
        let (y, matrix) = (y.slice(cells.clone()), self.matrix.block(0..self.matrix.rows(), cells));
        let mut sums = [Vector::zero(first.simd); N];
        for k in 0..N {
            sums[k] = y.load(at(k));
        }
        for term in 0..self.picks.len() {
            let (factor, row) =
                (Vector::splat(first.simd, self.factors[term]), matrix.row(self.picks[term]));
            for k in 0..N {
                sums[k] = row.load(at(k)).mul_add(factor, sums[k]);
            }
        }
        for k in 0..N {
            y.store(at(k), sums[k]);
        }
    }
}
