//! Shares a product among threads, as one tile of the output for each.

use super::panels;
use super::plan::Plan;
use super::product::{Factor, Product};
use crate::cpu::engines::parallel::{self, Cut, PARALLEL_WORK};
use crate::cpu::grid::Whole;
use crate::cpu::platform::pool;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::Registers;

/// The work that pays for a thread, as multiply-adds times the size of a cell.
const THREAD_WORK: usize = 1 << 20;

/// How many threads a product can keep busy.
#[inline(always)]
pub fn worth<T: Real>([m, n, k]: [usize; 3]) -> usize {
    // A thin product is bound by reading its operands, not by arithmetic.
    let work = (m + 8).saturating_mul(n + 8).saturating_mul(k + 8);
    work / (THREAD_WORK / size_of::<T>())
}

/// A product's work in the pool's units.
pub fn work<T: Real>(shape: [usize; 3]) -> usize {
    worth::<T>(shape).saturating_mul(PARALLEL_WORK)
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, plan: Plan, product: &Product<T>) {
    let worth = worth::<T>(product.shape());
    if worth < 2 {
        return plan.run(isa, product);
    }
    let caller = pool::Caller::enter();
    match worth.min(caller.free_threads) {
        1 => plan.run(isa, product),
        threads => in_tiles(isa, plan, product, threads),
    }
}

#[inline(never)]
fn in_tiles<T: Real, R: Registers<T>>(isa: R, plan: Plan, product: &Product<T>, threads: usize) {
    let Product { c, alpha, a, b, beta } = *product;
    let [m, n, _] = product.shape();
    let sides = |down: usize| {
        let height = m.div_ceil(down).next_multiple_of(panels::HEIGHT);
        (height.min(m), n.div_ceil(threads / down).next_multiple_of(R::LANES).min(n))
    };
    // Fetching and packing a tile's factors costs as much as some dozens more rows and columns.
    let (height, width) = (1..=threads)
        .map(sides)
        .min_by_key(|&(height, width)| (height + 32) * (width + 32))
        .expect("there is a thread");
    let (views, transposes) = ((c, Whole([a.stored, b.stored])), [a.transpose, b.transpose]);
    let (down, across) = (Cut { len: m, step: height }, Cut { len: n, step: width });
    let work = work::<T>(product.shape());
    parallel::for_each_tile(views, down, across, work, &|rows, cols, (c, Whole(stored))| {
        let [a, b] = [0, 1].map(|k| Factor { stored: stored[k], transpose: transposes[k] });
        plan.run(isa, &Product { c, alpha, a: a.row_range(rows), b: b.col_range(cols), beta });
    });
}
