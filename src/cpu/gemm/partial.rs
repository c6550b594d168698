//! Products that are summed in scratch memory first, and then added to `c`.
//!
//! A long sum with a small result is cut into parts, which gives threads something to share and keeps
//! it accurate. A result with few columns is computed as its transpose, which has few rows.

use super::plan::{Method, Plan};
use super::product::{Factor, Product, even_step};
use super::threads;
use crate::cpu::engines::parallel::{self, pieces};
use crate::cpu::engines::workspace;
use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

const MOST_PARTS: usize = 64;

/// A longer sum would lose digits, so it takes several rounds of parts.
const LONGEST_PART: usize = 1 << 14;

/// Room for the parts of one cell, at the least.
const STACK_BYTES: usize = MOST_PARTS * size_of::<f64>();

#[derive(Clone, Copy)]
pub struct Detour {
    pub parts: usize,
    pub is_transposed: bool,
}

#[inline(always)]
pub fn parts([m, n, k]: [usize; 3]) -> usize {
    if m.max(n) <= 128 { (k / 2048).clamp(1, MOST_PARTS) } else { 1 }
}

#[inline(never)]
pub fn multiply<T: Real, R: Registers<T>>(
    isa: R,
    method: Method,
    detour: Detour,
    product: &Product<T>,
) {
    let depth = product.a.cols();
    for round in pieces(depth, even_step(depth, MOST_PARTS * LONGEST_PART, 1))
        .map(|terms| product.terms(terms))
    {
        let (a, b) = detour.factors(&round);
        in_halves(isa, Plan::new::<T, R>(method, &Product { a, b, ..round }), detour, &round);
    }
}

/// Where memory is short, each half needs less.
fn in_halves<T: Real, R: Registers<T>>(isa: R, plan: Plan, detour: Detour, product: &Product<T>) {
    if try_whole(isa, plan, detour, product).is_none() {
        let [m, n, _] = product.shape();
        let halves = if m > n {
            [(0..m / 2, 0..n), (m / 2..m, 0..n)]
        } else {
            [(0..m, 0..n / 2), (0..m, n / 2..n)]
        };
        for (rows, cols) in halves {
            in_halves(isa, plan, detour, &product.block(rows, cols));
        }
    }
}

#[inline(never)]
fn try_whole<T: Real, R: Registers<T>>(
    isa: R,
    plan: Plan,
    detour: Detour,
    product: &Product<T>,
) -> Option<()> {
    let ((a, b), parts) = (detour.factors(product), detour.parts);
    let (m, n, k) = (a.rows(), b.cols(), a.cols());
    let mut scratch = Scratch::<T, STACK_BYTES>::new();
    let room = scratch.best_effort(parts * m * n).get_mut(..parts * m * n)?;
    // SAFETY: each part overwrites its sums, before they are read.
    let sums = unsafe { RowMut::over_uninit(room) }.as_grid(parts, m * n);
    let part = |index: usize| {
        let terms = workspace::share(index, parts, k);
        let (a, b) = (a.col_range(terms.clone()), b.row_range(terms));
        Product { c: sums.row(index).as_grid(m, n), alpha: T::ONE, a, b, beta: T::ZERO }
    };
    if parts == 1 {
        threads::multiply(isa, plan, &part(0));
    } else if threads::worth::<T>([m, n, k]) < 2 {
        (0..parts).for_each(|index| plan.run(isa, &part(index)));
    } else {
        let work = threads::work::<T>([m, n, k]);
        // SAFETY: a part writes only its own sums.
        unsafe { parallel::run_unchecked(parts, work, &|index| plan.run(isa, &part(index))) };
    }
    sum_rows(sums);
    let total = Factor::of(sums.row(0).as_grid(m, n));
    update(product, if detour.is_transposed { total.transposed() } else { total });
    Some(())
}

impl Detour {
    #[inline(always)]
    fn factors<'a, T: Real>(self, product: &Product<'a, T>) -> (Factor<'a, T>, Factor<'a, T>) {
        let Product { a, b, .. } = *product;
        if self.is_transposed { (b.transposed(), a.transposed()) } else { (a, b) }
    }
}

/// Leaves the sum of the rows in the first, added in pairs.
fn sum_rows<T: Real>(sums: GridMut<T>) {
    let mut rows = sums.rows();
    while rows > 1 {
        let kept = rows.div_ceil(2);
        for row in kept..rows {
            let (to, from) = (sums.row(row - kept), sums.row(row));
            (0..sums.cols()).for_each(|col| to.set(col, to.get(col) + from.get(col)));
        }
        rows = kept;
    }
}

fn update<T: Real>(&Product { c, alpha, beta, .. }: &Product<T>, total: Factor<T>) {
    for row in 0..c.rows() {
        for col in 0..c.cols() {
            let new = alpha * total.get(row, col);
            c.set(row, col, if beta == T::ZERO { new } else { new + beta * c.get(row, col) });
        }
    }
}
