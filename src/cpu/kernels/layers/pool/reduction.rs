//! What pooling takes from a window: a sum, a maximum, or the place of that.

use crate::cpu::simd::{Compensated, MAX_LANES, Mask, Real, Simd, Vector};

/// A place in a plane rides in a float lane as the bits of the least normal number plus its index.
/// Up to this many stay finite, and so compare as the indices do.
pub const MAX_RANKED_CELLS: usize = 1 << 30;

/// A partial result, and what must travel with it.
pub type Pair<T, S> = [Vector<T, S>; 2];

pub trait Reduction {
    /// The pair that changes no result, which stands for the padding.
    const NEUTRAL: [f64; 2];

    /// The pairs of single cells, of which the first is at `index` in its plane.
    #[inline(always)]
    fn of<T: Real, S: Simd>(cells: Vector<T, S>, _index: usize) -> Pair<T, S> {
        [cells, cells.constant(0.0)]
    }

    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S>;

    fn result<T: Real, S: Simd>(pair: Pair<T, S>) -> Vector<T, S>;
}

pub struct Sum;

impl Reduction for Sum {
    const NEUTRAL: [f64; 2] = [0.0, 0.0];

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        let merged = Compensated { sum: a[0], error: a[1] + b[1] }.plus(b[0]);
        [merged.sum, merged.error]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([sum, error]: Pair<T, S>) -> Vector<T, S> {
        Compensated { sum, error }.total()
    }
}

/// Whether `a` is greater than `b`, where NaN is above every number.
#[inline(always)]
pub fn beats<T: Real, S: Simd>(a: Vector<T, S>, b: Vector<T, S>) -> Mask<T, S> {
    a.gt(b) | (!a.eq(a) & b.eq(b))
}

pub struct Max;

impl Reduction for Max {
    const NEUTRAL: [f64; 2] = [f64::NEG_INFINITY, 0.0];

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        [beats(b[0], a[0]).select(b[0], a[0]), a[1]]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([max, _]: Pair<T, S>) -> Vector<T, S> {
        max
    }
}

pub struct PlaceOfMax;

impl PlaceOfMax {
    #[inline(always)]
    pub fn origin<T: Real>() -> u64 {
        1 << T::FRACTION_BITS
    }

    /// The places `first`, `first + step` and so on. `first` may have wrapped below 0.
    #[inline(always)]
    pub fn places<T: Real, S: Simd>(simd: S, first: usize, step: usize) -> Vector<T, S> {
        let steps: [T; MAX_LANES] = std::array::from_fn(|lane| T::with_bits((lane * step) as u64));
        let first = T::with_bits(Self::origin::<T>().wrapping_add_signed(first as isize as i64));
        Vector::splat(simd, first).add_bits(Vector::from_slice(simd, &steps))
    }

    #[inline(always)]
    pub fn index<T: Real>(place: T) -> usize {
        (place.bits() - Self::origin::<T>()) as usize
    }
}

impl Reduction for PlaceOfMax {
    const NEUTRAL: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    #[inline(always)]
    fn of<T: Real, S: Simd>(cells: Vector<T, S>, index: usize) -> Pair<T, S> {
        [cells, Self::places(cells.simd(), index, 1)]
    }

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        let wins = beats(b[0], a[0]) | (!beats(a[0], b[0]) & b[1].lt(a[1]));
        [wins.select(b[0], a[0]), wins.select(b[1], a[1])]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([_, place]: Pair<T, S>) -> Vector<T, S> {
        place
    }
}
