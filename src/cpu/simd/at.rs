//! Positions of vectors along a row, and the loops over them.

use std::marker::PhantomData;
use std::ops::Range;

use super::{MAX_LANES, Real, Simd, Vector};

/// A position along a row, and how many lanes of a vector lie inside the row from there.
#[derive(Clone, Copy)]
pub struct At<T, S> {
    pub simd: S,
    pub index: usize,
    pub count: usize,
    element: PhantomData<T>,
}

impl<T: Real, S: Simd> At<T, S> {
    #[inline(always)]
    pub fn full(simd: S, index: usize) -> Self {
        Self { simd, index, count: Vector::<T, S>::LANES, element: PhantomData }
    }

    /// Fewer lanes than a vector has.
    #[inline(always)]
    pub fn tail(simd: S, cells: Range<usize>) -> Self {
        // The remainder changes nothing, but tells the compiler that this is never a full vector.
        let count = (cells.end - cells.start) % Vector::<T, S>::LANES;
        Self { simd, index: cells.start, count, element: PhantomData }
    }

    /// As many of the cells as one vector holds, for a body too large to compile twice.
    #[inline(always)]
    pub fn up_to(simd: S, cells: Range<usize>) -> Self {
        Self { count: cells.len().min(Vector::<T, S>::LANES), ..Self::full(simd, cells.start) }
    }

    /// As many lanes, at another position.
    #[inline(always)]
    pub fn moved_to(self, index: usize) -> Self {
        Self { index, ..self }
    }

    #[inline(always)]
    pub fn is_full(self) -> bool {
        self.count == Vector::<T, S>::LANES
    }

    /// `cell(lane)` in each lane that lies inside the row, and 0 beyond.
    #[inline(always)]
    pub fn vector_of(self, cell: impl Fn(usize) -> T) -> Vector<T, S> {
        let mut cells = [T::ZERO; MAX_LANES];
        for (lane, place) in cells[..self.count].iter_mut().enumerate() {
            *place = cell(lane);
        }
        Vector::from_slice(self.simd, &cells)
    }

    /// Replaces the lanes that lie beyond the row.
    #[inline(always)]
    pub fn padded(self, vector: Vector<T, S>, padding: f64) -> Vector<T, S> {
        if self.is_full() {
            return vector;
        }
        let positions: [T; MAX_LANES] = std::array::from_fn(|lane| T::from(lane as u8));
        let count = Vector::splat(self.simd, T::from(self.count as u8));
        Vector::from_slice(self.simd, &positions).lt(count).select(vector, padding)
    }
}

/// Runs `$body` for each vector of `$cells`. It is compiled twice: for full vectors and for the tail.
macro_rules! for_vectors {
    ($at:ident: $type:ty, $simd:expr, $cells:expr => $body:expr) => {{
        let std::ops::Range { start: mut index, end } = $cells;
        let lanes = $crate::cpu::simd::lanes::<$type, _>($simd);
        while lanes <= end && index <= end - lanes {
            let $at = $crate::cpu::simd::At::<$type, _>::full($simd, index);
            $body;
            index += lanes;
        }
        if index < end {
            let $at = $crate::cpu::simd::At::<$type, _>::tail($simd, index..end);
            $body;
        }
    }};
}

/// Covers `$len` cells with blocks of vectors that fit in registers: each size in turn, `while` or just
/// `if` it fits, and then single ones. `$body` gets a block's first vector, and its size as a constant.
macro_rules! for_blocks {
    (
        $first:ident: [$type:ty; $count:ident: $($repeat:tt $size:literal $(&& $fits:expr)?),+],
        $simd:expr, $len:expr => $body:expr
    ) => {{
        let (lanes, mut done) = ($crate::cpu::simd::lanes::<$type, _>($simd), 0);
        $($repeat $($fits &&)? done + $size * lanes <= $len {
            const $count: usize = $size;
            let $first = $crate::cpu::simd::At::<$type, _>::full($simd, done);
            $body;
            done += $size * lanes;
        })+
        const $count: usize = 1;
        $crate::cpu::simd::for_vectors!($first: $type, $simd, done..$len => $body);
    }};
}

pub(crate) use {for_blocks, for_vectors};

#[inline(always)]
pub fn lanes<T: Real, S: Simd>(_: S) -> usize {
    Vector::<T, S>::LANES
}

/// `array::map`, but certain to be inlined, which that is not.
#[inline(always)]
pub fn each<A: Copy, B: Copy, const N: usize>(
    items: [A; N],
    mut convert: impl FnMut(A) -> B,
) -> [B; N] {
    let mut converted = [std::mem::MaybeUninit::uninit(); N];
    for index in 0..N {
        converted[index].write(convert(items[index]));
    }
    // SAFETY: every element has been written, and `MaybeUninit<B>` is laid out as `B`.
    unsafe { converted.as_ptr().cast::<[B; N]>().read() }
}
