//! Products that are small, or small but for one side. Planning and packing would take as long as their
//! arithmetic, so the kernels here read the factors where they lie, by plain steps.
//!
//! No lane that is dropped can raise an exception, so they may run with the caller's traps on.

mod copies;
mod dots;
mod outer;
mod rank_one;
mod short;
mod way;

use std::marker::PhantomData;

pub use way::Way;

use super::product::{Factor, Product};
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, with_registers};

/// A matrix whose shape is known from elsewhere.
#[derive(Clone, Copy)]
pub struct Cells<T> {
    pub first: *mut T,
    /// From one row to the next, and from one column to the next.
    pub down: usize,
    pub across: usize,
}

impl<T: Real> Cells<T> {
    #[inline(always)]
    fn of(factor: Factor<T>) -> Self {
        let (down, across) = factor.steps();
        Self { first: factor.stored.as_ptr().cast_mut(), down, across }
    }

    #[inline(always)]
    pub fn at(self, row: usize, col: usize) -> *mut T {
        self.first
            .wrapping_add(row.wrapping_mul(self.down))
            .wrapping_add(col.wrapping_mul(self.across))
    }

    #[inline(always)]
    fn from(self, row: usize, col: usize) -> Self {
        Self { first: self.at(row, col), ..self }
    }

    #[inline(always)]
    fn transposed(self) -> Self {
        Self { first: self.first, down: self.across, across: self.down }
    }

    /// Whether a vector can be loaded from a row of `cols` cells.
    #[inline(always)]
    fn has_rows(self, cols: usize) -> bool {
        self.across == 1 || cols == 1
    }
}

/// `c = alpha · a · b + beta · c`. With `beta == 0`, `c` is not read.
#[derive(Clone, Copy)]
pub struct Small<'a, T> {
    m: usize,
    n: usize,
    k: usize,
    a: Cells<T>,
    b: Cells<T>,
    c: Cells<T>,
    alpha: T,
    beta: T,
    borrow: PhantomData<Product<'a, T>>,
}

/// Whether a product of m, n and k, none of them 0, is best left to [`Small::multiply`] alone.
#[inline(always)]
pub fn is_brief([m, n, k]: [usize; 3]) -> bool {
    let [rows, cols, terms] = [m, n, k].map(|extent| extent.wrapping_sub(1));
    rows | cols | terms < 64 || rows | cols | terms < 1024 && (m + 8) * (n + 8) * (k + 8) < 1 << 18
}

/// Whether a product that is not brief is still best left to these kernels.
pub(super) fn is_thin<T: Real, R: Registers<T>>(product: &Product<T>) -> bool {
    let ([m, n, k], few) = (product.shape(), dots::most_rows::<T, R>());
    let (a_has_rows, b_has_rows) = (product.a.as_rows().is_some(), product.b.as_rows().is_some());
    let (least, most) = (m.min(n).min(k), m.max(n).max(k));
    let middle = m + n + k - least - most;
    // Long rows of `b` are streams, which the other methods prefetch.
    middle <= 64 && least <= 16 && !(b_has_rows && n == most)
        || k == 1 && b_has_rows
        || m <= few && !b_has_rows
        || n <= few && a_has_rows
}

impl<'a, T: Real> Small<'a, T> {
    /// # Safety
    /// No extent may be 0. The cells must be valid for `'a`, with those of `c` apart from all others.
    /// A factor must have a step of 1, or an extent of 1.
    #[inline(always)]
    pub unsafe fn new([m, n, k]: [usize; 3], alpha: T, [a, b, c]: [Cells<T>; 3], beta: T) -> Self {
        Self { m, n, k, a, b, c, alpha, beta, borrow: PhantomData }
    }

    #[inline(always)]
    pub(super) fn of(product: &Product<'a, T>) -> Self {
        let Product { c, alpha, a, b, beta } = *product;
        let cells = [Cells::of(a), Cells::of(b), Cells::of(Factor::of(c))];
        // SAFETY: a product promises the same.
        unsafe { Self::new(product.shape(), alpha, cells, beta) }
    }

    #[inline(always)]
    pub fn multiply(&self) {
        with_registers!(|isa| way::multiply(isa, self));
    }

    /// A field at a time. Wider loads would have to wait for the stores that have just been made.
    #[inline(always)]
    fn copy(&self) -> Self {
        fn read<V>(field: &V) -> V {
            // SAFETY: it is a reference, to a number or a pointer.
            unsafe { std::ptr::read_volatile(field) }
        }
        let cells = |cells: &Cells<T>| Cells {
            first: read(&cells.first),
            down: read(&cells.down),
            across: read(&cells.across),
        };
        let (m, n, k, alpha, beta) =
            (read(&self.m), read(&self.n), read(&self.k), read(&self.alpha), read(&self.beta));
        Self {
            m,
            n,
            k,
            a: cells(&self.a),
            b: cells(&self.b),
            c: cells(&self.c),
            alpha,
            beta,
            borrow: PhantomData,
        }
    }

    /// The same sums, as `cᵀ = bᵀ · aᵀ`.
    #[inline(always)]
    fn transposed(&self) -> Self {
        let (a, b, c) = (self.b.transposed(), self.a.transposed(), self.c.transposed());
        Self { m: self.n, n: self.m, a, b, c, ..*self }
    }

    /// Up to `count` rows of `c`, from `first` on.
    #[inline(always)]
    fn rows(&self, first: usize, count: usize) -> Self {
        let (a, c) = (self.a.from(first, 0), self.c.from(first, 0));
        Self { m: count.min(self.m - first), a, c, ..*self }
    }

    #[inline(always)]
    fn cols(&self, first: usize, count: usize) -> Self {
        self.transposed().rows(first, count).transposed()
    }

    /// Some of the terms of each sum. All but the first add to what is there.
    #[inline(always)]
    fn terms(&self, first: usize, count: usize) -> Self {
        let (a, b) = (self.a.from(0, first), self.b.from(first, 0));
        let beta = if first == 0 { self.beta } else { T::ONE };
        Self { k: count.min(self.k - first), a, b, beta, ..*self }
    }
}
