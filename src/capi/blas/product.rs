//! A product on a BLAS caller's memory.

use std::ops::Range;

use super::staging;
use crate::base::error::Result;
use crate::base::operand::{Layout, Operand, Output, Place};
use crate::base::settings::Transpose;
use crate::capi::boundary::private::Client;
use crate::cpu::gemm::small::{self, Cells, Small};
use crate::cpu::platform::pool;
use crate::cpu::simd::Real;
use crate::ops::gemm;

/// `c = alpha · a · b + beta · c`
#[derive(Clone, Copy)]
pub struct Product<T> {
    /// m, n and k.
    pub shape: [usize; 3],
    pub alpha: T,
    pub a: Strided<T>,
    pub b: Strided<T>,
    pub beta: T,
    pub c: Strided<T>,
}

/// Where the cells of a matrix are. They are stored as rows, which are its columns if it is transposed.
#[derive(Clone, Copy)]
pub struct Strided<T> {
    pub name: &'static str,
    pub first: *mut T,
    /// From one stored row to the next.
    pub step: isize,
    /// From one cell of a stored row to the next. It is 1, but for a vector with an increment.
    pub gap: isize,
    pub transpose: Transpose,
}

impl<T: Real> Strided<T> {
    #[inline(always)]
    pub fn transposed(self) -> Self {
        Self { transpose: self.transpose.flipped(), ..self }
    }

    /// The block that starts at a cell.
    #[inline(always)]
    pub fn from(self, row: usize, col: usize) -> Self {
        let (row, col) = self.transpose.apply(row as isize, col as isize);
        Self { first: self.first.wrapping_offset(row * self.step + col * self.gap), ..self }
    }

    #[inline(always)]
    fn cells(self) -> Cells<T> {
        let (down, across) = self.transpose.apply(self.step as usize, self.gap as usize);
        Cells { first: self.first, down, across }
    }

    /// Past the last stored row, with its padding.
    #[inline(always)]
    fn end(self, rows: usize, cols: usize) -> *mut T {
        self.first
            .wrapping_offset(self.transpose.apply(rows, cols).0 as isize * self.step * self.gap)
    }

    /// The stored cells of a `rows × cols` matrix without gaps.
    ///
    /// # Safety
    /// They must be valid for `'a`.
    #[inline(always)]
    pub unsafe fn stored<'a>(self, rows: usize, cols: usize) -> Result<Operand<'a>> {
        let (rows, cols) = self.transpose.apply(rows, cols);
        let layout = Layout { rows, cols, stride: self.step as usize };
        // SAFETY: the caller's promise.
        unsafe { Operand::new(self.name, self.first.cast(), layout, T::DTYPE, Place::Host) }
    }
}

impl<T: Real> Product<T> {
    #[inline(always)]
    pub fn changes_nothing(&self) -> bool {
        let [m, n, k] = self.shape;
        m == 0 || n == 0 || (k == 0 || self.alpha == T::ZERO) && self.beta == T::ONE
    }

    /// The same product with `c` stored as rows. With nothing to add, the factors may be null.
    #[inline(always)]
    pub fn for_the_core(self) -> Self {
        let [m, n, k] = self.shape;
        Self { shape: [m, n, if self.alpha == T::ZERO { 0 } else { k }], ..self }.by_rows()
    }

    #[inline(always)]
    pub fn by_rows(self) -> Self {
        let Self { shape: [m, n, k], a, b, c, .. } = self;
        match c.transpose {
            Transpose::No => self,
            Transpose::Yes => Self {
                shape: [n, m, k],
                a: b.transposed(),
                b: a.transposed(),
                c: c.transposed(),
                ..self
            },
        }
    }

    /// Some rows and columns of `c`, and some of their terms. All but the first add to what is there.
    pub fn block(&self, [rows, cols, terms]: [Range<usize>; 3]) -> Self {
        Self {
            shape: [rows.len(), cols.len(), terms.len()],
            alpha: self.alpha,
            a: self.a.from(rows.start, terms.start),
            b: self.b.from(terms.start, cols.start),
            beta: if terms.start == 0 { self.beta } else { T::ONE },
            c: self.c.from(rows.start, cols.start),
        }
    }

    /// The product, if it is brief and its operands are plainly sound. Any other takes the full checks.
    ///
    /// # Safety
    /// Each pointer that is not null must be valid for its shape.
    #[inline(always)]
    pub unsafe fn if_brief<'a>(&self) -> Option<Small<'a, T>> {
        let Self { shape: shape @ [m, n, k], alpha, a, b, beta, c } = *self;
        let (steps, addresses) =
            (a.step | a.gap | b.step | b.gap | c.step | c.gap, [a, b, c].map(|x| x.first.addr()));
        // With small steps and a positive address, no end wraps round. A negative increment is not small.
        if !small::is_brief(shape)
            || steps as usize >= 1 << 20
            || (addresses[0] | addresses[1] | addresses[2])
                & (1 << (usize::BITS - 1) | (size_of::<T>() - 1))
                != 0
            || addresses[0].min(addresses[1]).min(addresses[2]) == 0
            || alpha == T::ZERO
        {
            return None;
        }
        let end_of_c = c.end(m, n);
        let is_apart = |factor: Strided<T>, rows, cols| {
            factor.first >= end_of_c || factor.end(rows, cols) <= c.first
        };
        // SAFETY: those tests, and the caller's promise.
        (is_apart(a, m, k) && is_apart(b, k, n))
            .then(|| unsafe { Small::new(shape, alpha, [a.cells(), b.cells(), c.cells()], beta) })
    }

    /// Refuses operands that are null, unaligned or overlap.
    ///
    /// # Safety
    /// Any others must be valid for their shapes.
    #[inline(always)]
    pub unsafe fn compute(&self, client: &Client) -> Result<()> {
        let has_gaps = self.a.gap != 1 || self.b.gap != 1 || self.c.gap != 1;
        // SAFETY: the caller's promise.
        unsafe {
            if has_gaps { staging::closing_gaps(self, client) } else { self.in_place(client) }
        }
    }

    /// [`Self::compute`] for operands without gaps.
    #[inline(always)]
    pub unsafe fn in_place(&self, client: &Client) -> Result<()> {
        let Self { shape: shape @ [m, n, k], a, b, c, .. } = *self;
        let (alpha, beta, trans_a, trans_b) =
            (self.alpha.into(), self.beta.into(), a.transpose, b.transpose);
        // SAFETY: the caller's promise.
        let (a, b, c) = unsafe { (a.stored(m, k)?, b.stored(k, n)?, Output::new(c.stored(m, n)?)) };
        let _limit = match client {
            Client::Blas { threads, .. } if gemm::may_use_threads(shape) => {
                Some(pool::Limit::by_default(&|| threads(shape)))
            }
            _ => None,
        };
        // In a build with the system's BLAS, that BLAS may be `librekern_blas` itself.
        if cfg!(feature = "system-blas") && matches!(client, Client::Cublas) {
            return gemm::gemm(c, alpha, a, trans_a, b, trans_b, beta);
        }
        gemm::embedded(c, alpha, a, trans_a, b, trans_b, beta)
    }
}
