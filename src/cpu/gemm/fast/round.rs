//! Turns lines of floats into pairs of 16-bit integers, and a unit for each line.
//!
//! Pair `j` holds cell `j` of each half of its line. Integer sums are exact, so any order would do, and
//! this one needs no shuffles.

use super::super::unroll::unrolled;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::simd::memory;
use crate::cpu::simd::registers::Pairs;

/// Rounding 256 cells, in any direction, adds at most 16 to it.
const NORM: f32 = 32750.0;

/// 1.5 · 2²³. A sum with it has the nearest integer in its low bits.
const ROUNDER: f32 = 12_582_912.0;

/// The rows that are read together, so that each is a stream.
const RUN: usize = 8;

/// A line that is not finite, or whose squares overflow or vanish, is not regular. Its unit is -0.
#[inline(always)]
pub fn is_regular(unit: f32) -> bool {
    unit.is_sign_positive()
}

/// A line's unit and its scale, from the sum of its squares and the union of its bits.
#[inline(always)]
fn unit_and_scale(squares: f32, bits: u32) -> (f32, f32) {
    let (norm, is_in_range) = (squares.sqrt(), (1e-30..1e24).contains(&squares));
    let other = if bits << 1 == 0 { 0.0 } else { -0.0 };
    (
        if is_in_range { norm * (1.0 / NORM) } else { other },
        if is_in_range { NORM / norm } else { 0.0 },
    )
}

#[inline(always)]
fn pair<R: Pairs>(isa: R, low: R::Vector, high: R::Vector, scale: R::Vector) -> R::Vector {
    isa.pair(
        isa.mul_add(low, scale, isa.splat(ROUNDER)),
        isa.mul_add(high, scale, isa.splat(ROUNDER)),
    )
}

/// Each row of `from` is a line, and becomes a row of `to`.
#[inline(never)]
pub fn rows<R: Pairs>(isa: R, to: GridMut<f32>, units: RowMut<f32>, from: Grid<f32>) {
    let (len, half) = (from.cols(), from.cols().div_ceil(2));
    assert!(to.rows() >= from.rows() && to.cols() >= half.next_multiple_of(R::LANES));
    isa.enable(
        #[inline(always)]
        move || {
            let whole = len / 2 / R::LANES * R::LANES;
            let masks = [half, len / 2].map(|end| isa.first(end - whole));
            // Calls `body` with a place in the first half of a line, and the vectors there in both halves.
            macro_rules! for_halves {
                ($line:expr, |$at:ident, $low:ident, $high:ident| $body:block) => {
                    // SAFETY: the masks end where the halves do, and `to` has a vector for each place.
                    unsafe {
                        let mut $at = 0;
                        while $at < whole {
                            let ($low, $high) = (isa.load($line.add($at)), isa.load($line.add(half + $at)));
                            $body
                            $at += R::LANES;
                        }
                        if whole < half {
                            let $low = isa.load_masked($line.add($at), masks[0]);
                            let $high = isa.load_masked($line.add(half + $at), masks[1]);
                            $body
                        }
                    }
                };
            }
            // The steps of several lines overlap, which hides the wait for each root.
            for group in pieces(from.rows(), RUN) {
                let mut scales = [0.0; RUN];
                for (row, scale) in group.clone().zip(&mut scales) {
                    let (mut squares, mut bits) = ([isa.zero(); 2], isa.zero());
                    for_halves!(from.address_of(row), |at, low, high| {
                        squares = [isa.mul_add(low, low, squares[0]), isa.mul_add(high, high, squares[1])];
                        bits = isa.or(bits, isa.or(low, high));
                    });
                    let unit;
                    (unit, *scale) = unit_and_scale(isa.total(isa.add(squares[0], squares[1])), isa.any_magnitude(bits).into());
                    units.set(row, unit);
                }
                for (row, scale) in group.zip(scales) {
                    let pairs = to.address_of(row).cast_mut();
                    for_halves!(from.address_of(row), |at, low, high| {
                        isa.store(pairs.add(at), pair(isa, low, high, isa.splat(scale)));
                    });
                }
            }
        },
    );
}

/// Each column of `from` is a line. `to` is panels, one below the other, with a row for each pair.
#[inline(never)]
pub fn columns<R: Pairs>(
    isa: R,
    to: GridMut<f32>,
    units: RowMut<f32>,
    from: Grid<f32>,
    spare: RowMut<f32>,
) {
    let (len, half, lines) = (from.rows(), from.rows().div_ceil(2), from.cols());
    let padded = lines.next_multiple_of(R::LANES);
    assert!(to.cols().is_multiple_of(R::LANES) && to.rows() >= lines.div_ceil(to.cols()) * half);
    // They hold the squares and the bits at first.
    let (units, scales) = (units.first(padded), spare.first(padded));
    isa.enable(
        #[inline(always)]
        move || {
            units.clear();
            scales.clear();
            let cell = |row: RowMut<f32>, at: usize| row.as_mut_ptr().wrapping_add(at);
            let tail = isa.first(lines % R::LANES);
            let load = {
                #[inline(always)]
                // SAFETY: the row is in `from`, and the mask ends where that does.
                |row: usize, at: usize, is_whole: bool| unsafe {
                    let from = from.address_of(row).add(at);
                    if is_whole { isa.load(from) } else { isa.load_masked(from, tail) }
                }
            };
            for run in pieces(len, RUN) {
                for at in pieces(lines, R::LANES).map(|lanes| lanes.start) {
                    let (mut squares, mut bits) = (isa.zero(), isa.zero());
                    let mut add = {
                        #[inline(always)]
                        |row: usize, is_whole: bool| {
                            let cells = load(row, at, is_whole);
                            memory::prefetch_to_l2(
                                from.address_of(row + RUN).wrapping_add(at).cast(),
                            );
                            (squares, bits) =
                                (isa.mul_add(cells, cells, squares), isa.or(bits, cells));
                        }
                    };
                    match at + R::LANES <= lines {
                        true if run.len() == RUN => {
                            unrolled!(row < RUN => add(run.start + row, true))
                        }
                        is_whole => {
                            for row in run.clone() {
                                add(row, is_whole);
                            }
                        }
                    }
                    // SAFETY: both rows have a vector there.
                    unsafe {
                        isa.store(cell(units, at), isa.add(isa.load(cell(units, at)), squares));
                        isa.store(cell(scales, at), isa.or(isa.load(cell(scales, at)), bits));
                    }
                }
            }
            for line in 0..padded {
                let (unit, scale) = unit_and_scale(units.get(line), scales.get(line).to_bits());
                units.set(line, unit);
                scales.set(line, scale);
            }
            for run in pieces(half, RUN / 2) {
                for (panel, cols) in pieces(lines, to.cols()).enumerate() {
                    for lanes in pieces(cols.len(), R::LANES) {
                        let at = cols.start + lanes.start;
                        // SAFETY: there is a vector of scales there.
                        let scale = unsafe { isa.load(cell(scales, at)) };
                        let convert = {
                            #[inline(always)]
                            |row: usize, is_whole: bool, has_high: bool| {
                                let high = if has_high {
                                    load(half + row, at, is_whole)
                                } else {
                                    isa.zero()
                                };
                                let pairs = pair(isa, load(row, at, is_whole), high, scale);
                                // SAFETY: the panel has that row, and that row the vector.
                                unsafe {
                                    isa.store(
                                        to.address_of(panel * half + row)
                                            .add(lanes.start)
                                            .cast_mut(),
                                        pairs,
                                    )
                                };
                            }
                        };
                        match lanes.len() == R::LANES {
                            true if half + run.start + RUN / 2 <= len => {
                                unrolled!(row < RUN / 2 => convert(run.start + row, true, true))
                            }
                            is_whole => {
                                for row in run.clone() {
                                    convert(row, is_whole, half + row < len);
                                }
                            }
                        }
                    }
                }
            }
        },
    );
}
