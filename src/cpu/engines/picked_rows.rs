//! The register-blocked loops under every product along tree paths: one row against several that
//! are picked from a matrix.

#![allow(
    clippy::needless_range_loop,
    reason = "iterators over arrays keep the sums out of registers"
)]

use super::fold;
use crate::cpu::grid::{Access, Grid, ReadOnly, Row, RowMut, Writable};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::line_cells;
use crate::cpu::simd::{At, Real, Simd, Vector, each, for_blocks, for_vectors, memory};

/// Some rows of a matrix.
#[derive(Clone, Copy)]
pub struct Picked<'a, T, A = ReadOnly> {
    pub matrix: Grid<'a, T, A>,
    pub picks: &'a [usize],
    /// Rows as long, which the next call will want. They are asked for a line at a time between the
    /// arithmetic: all at once, they would fill the core's queue of misses and stall it.
    pub ahead: &'a [*const T],
}

impl<'a, T: Real, A: Access> Picked<'a, T, A> {
    #[inline(always)]
    pub fn of(matrix: Grid<'a, T, A>, picks: &'a [usize]) -> Self {
        Self { matrix, picks, ahead: &[] }
    }

    /// Runs `body` on the part of each row that is `N` vectors from `first` on, with its factor.
    #[inline(always)]
    fn for_parts<S: Simd, const N: usize>(
        self,
        first: At<T, S>,
        factors: &[T],
        mut body: impl FnMut(Row<T, A>, Vector<T, S>),
    ) {
        let cells = first.index..first.index + N * first.count;
        let (matrix, factors) =
            (self.matrix.block(0..self.matrix.rows(), cells), &factors[..self.picks.len()]);
        let fetching = self.ahead.len().min(factors.len());
        for k in 0..fetching {
            prefetch::<T, S>(self.ahead[k], first.index, N);
            body(matrix.row(self.picks[k]), Vector::splat(first.simd, factors[k]));
        }
        for k in fetching..factors.len() {
            body(matrix.row(self.picks[k]), Vector::splat(first.simd, factors[k]));
        }
        for &row in &self.ahead[fetching..] {
            prefetch::<T, S>(row, first.index, N);
        }
    }
}

#[inline(always)]
fn prefetch<T: Real, S: Simd>(row: *const T, index: usize, vectors: usize) {
    for line in 0..(vectors * Vector::<T, S>::LANES).div_ceil(line_cells::<T>()) {
        memory::prefetch(row.wrapping_add(index + line * line_cells::<T>()).cast());
    }
}

/// The rows ahead that one block of dot products asks for.
const FETCHED: usize = 3;

/// The most terms that one lane adds plainly.
const CHAIN: usize = 256;

/// `dots[k] = ⟨x, rows[k]⟩`.
#[inline(always)]
pub fn dots<T: Real, S: Simd>(simd: S, dots: &mut [T], x: Row<T>, rows: Picked<'_, T>) {
    let Picked { matrix, picks, ahead } = rows;
    if x.len() > 2 * CHAIN * Vector::<T, S>::LANES {
        return picks
            .iter()
            .zip(dots)
            .for_each(|(&pick, dot)| *dot = long_dot(x, matrix.row(pick)));
    }
    let (fours, rest) = picks.as_chunks::<4>();
    let (four_dots, rest_dots) = dots[..picks.len()].as_chunks_mut::<4>();
    // Row 0 stands in where there is none: asking for one that is in the cache costs next to nothing.
    let ahead = |block: usize| -> [_; FETCHED] {
        let row = |k| ahead.get(block + k * picks.len().div_ceil(4)).copied();
        std::array::from_fn(|k| row(k).unwrap_or(matrix.address_of(0)))
    };
    for block in 0..fours.len() {
        four_dots[block] = dot_block(simd, x, matrix, fours[block], ahead(block));
    }
    let ahead = ahead(fours.len());
    match *rest {
        [a] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a], ahead)),
        [a, b] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a, b], ahead)),
        [a, b, c] => rest_dots.copy_from_slice(&dot_block(simd, x, matrix, [a, b, c], ahead)),
        _ => {}
    }
}

#[inline(never)]
fn long_dot<T: Real>(a: Row<T>, b: Row<T>) -> T {
    with_simd!(|simd| fold::sum(
        simd,
        [a, b],
        a.len(),
        #[inline(always)]
        |[a, b], at| a.load(at) * b.load(at)
    ))
}

/// Each load of `x` serves `N` rows. Two sums for each row keep both FMA units busy.
#[inline(always)]
fn dot_block<T: Real, S: Simd, const N: usize>(
    simd: S,
    x: Row<T>,
    matrix: Grid<T>,
    picks: [usize; N],
    ahead: [*const T; FETCHED],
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
        for k in 0..FETCHED {
            prefetch::<T, S>(ahead[k], index, 2);
        }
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

/// `y += Σ factors[k] · rows[k]`, reading and writing `y` once.
#[inline(always)]
pub fn accumulate<T: Real, S: Simd>(simd: S, y: RowMut<T>, factors: &[T], rows: Picked<'_, T>) {
    for_blocks!(first: [T; N: while 8, if 4], simd, y.len() => accumulate_block::<T, S, N>(y, factors, rows, first));
}

/// `rows[k] += factors[k] · x`, reading `x` once.
#[inline(always)]
pub fn spread<T: Real, S: Simd>(simd: S, rows: Picked<'_, T, Writable>, factors: &[T], x: Row<T>) {
    for_blocks!(first: [T; N: while 8, if 4], simd, x.len() => spread_block::<T, S, N>(rows, factors, x, first));
}

/// The `N` vectors of `row` from `first` on.
#[inline(always)]
fn block_of<T: Real, S: Simd, A: Access, const N: usize>(
    row: Row<T, A>,
    first: At<T, S>,
) -> Row<T, A> {
    row.slice(first.index..first.index + N * first.count)
}

#[inline(always)]
fn load_block<T: Real, S: Simd, const N: usize>(
    block: Row<T>,
    first: At<T, S>,
) -> [Vector<T, S>; N] {
    let mut vectors = [Vector::zero(first.simd); N];
    for k in 0..N {
        vectors[k] = block.load(first.moved_to(k * first.count));
    }
    vectors
}

#[inline(always)]
fn accumulate_block<T: Real, S: Simd, const N: usize>(
    y: RowMut<T>,
    factors: &[T],
    rows: Picked<'_, T>,
    first: At<T, S>,
) {
    let (y, at) = (block_of::<T, S, _, N>(y, first), |k| first.moved_to(k * first.count));
    let mut sums = load_block::<T, S, N>(y.read_only(), first);
    rows.for_parts::<S, N>(
        first,
        factors,
        #[inline(always)]
        |row, factor| {
            for k in 0..N {
                sums[k] = row.load(at(k)).mul_add(factor, sums[k]);
            }
        },
    );
    for k in 0..N {
        y.store(at(k), sums[k]);
    }
}

#[inline(always)]
fn spread_block<T: Real, S: Simd, const N: usize>(
    rows: Picked<'_, T, Writable>,
    factors: &[T],
    x: Row<T>,
    first: At<T, S>,
) {
    let cells = load_block::<T, S, N>(block_of::<T, S, _, N>(x, first), first);
    rows.for_parts::<S, N>(
        first,
        factors,
        #[inline(always)]
        |row, factor| {
            for k in 0..N {
                let at = first.moved_to(k * first.count);
                row.store(at, cells[k].mul_add(factor, row.load(at)));
            }
        },
    );
}
