//! Chooses among the kernels.

use super::copies::{self, FEW_ROWS, OUTER_TERMS};
use super::{Small, dots, outer, rank_one, short};
use crate::cpu::engines::parallel::pieces;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

/// The most terms in one chain of additions.
const CHAIN: usize = 256;

/// How a product is computed. Any block of it then gets the same bits.
#[derive(Clone, Copy)]
pub struct Way {
    kernel: Kernel,
    /// Whether the kernel computes `cᵀ`.
    is_transposed: bool,
    depth_step: usize,
}

#[derive(Clone, Copy)]
enum Kernel {
    Outer { splits: bool },
    Dots,
    RankOne,
    Short,
}

#[inline(always)]
pub fn multiply<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    let &Small { m, n, k, a, b, c, .. } = small;
    if rank_one::suits::<T, R>(small) {
        return rank_one::multiply(isa, small);
    }
    // Either the vectors are well filled, or choosing would cost more than it could save.
    if b.has_rows(n) && c.has_rows(n) && k <= CHAIN && (2 * n > R::LANES || m * k <= 16) {
        outer::multiply(isa, small, outer::splits::<T, R>(small));
    } else if short::suits(small) {
        short::multiply(isa, small);
    } else if m <= 2 && a.across == 1 && b.down == 1 && (n <= 12 && k >= 4 || k > 6) {
        dots::multiply(isa, small);
    } else {
        choose(isa, small);
    }
}

#[inline(never)]
fn choose<T: Real, R: Registers<T>>(isa: R, small: &Small<T>) {
    Way::cheapest::<T, R>(small).run(isa, small);
}

impl Way {
    /// One that suits any layout.
    pub const PLAIN: Self = Self {
        kernel: Kernel::Outer { splits: false },
        is_transposed: false,
        depth_step: OUTER_TERMS,
    };

    /// Costs are in about the time of a vector's multiply-add.
    #[inline(always)]
    pub fn cheapest<T: Real, R: Registers<T>>(small: &Small<T>) -> Self {
        if rank_one::suits::<T, R>(small) {
            return Self { kernel: Kernel::RankOne, ..Self::PLAIN };
        }
        let other = &small.transposed();
        let (straight, across) = (outer_cost::<T, R>(small), outer_cost::<T, R>(other));
        let is_transposed = small.n < small.m;
        let few = if is_transposed { other } else { small };
        if short::suits(few) {
            return Self { kernel: Kernel::Short, is_transposed, depth_step: CHAIN };
        }
        if dots_cost::<T, R>(few) < straight.min(across) {
            let depth_step = match few.a.has_rows(few.k) {
                true => CHAIN * R::LANES / 2,
                false => copies::dot_terms::<T>(),
            };
            return Self { kernel: Kernel::Dots, is_transposed, depth_step };
        }
        let is_transposed = across < straight;
        let small = if is_transposed { other } else { small };
        let depth_step = if small.b.has_rows(small.n) { CHAIN } else { OUTER_TERMS };
        let kernel = Kernel::Outer { splits: outer::splits::<T, R>(small) };
        Self { kernel, is_transposed, depth_step }
    }

    #[inline(always)]
    pub fn run<T: Real, R: Registers<T>>(self, isa: R, small: &Small<T>) {
        let other;
        let small = if self.is_transposed {
            other = small.copy().transposed();
            &other
        } else {
            small
        };
        if small.k > self.depth_step {
            return self.in_steps(isa, small);
        }
        self.kernel.run(isa, small);
    }

    #[inline(never)]
    fn in_steps<T: Real, R: Registers<T>>(self, isa: R, small: &Small<T>) {
        let small = small.copy();
        // Where `b` is read only once, each of its columns should be one stream from memory.
        let streams = matches!(self.kernel, Kernel::Dots)
            && small.m <= dots::most_rows::<T, R>()
            && small.a.has_rows(small.k);
        for cols in pieces(small.n, if streams { dots::WIDTH } else { small.n }) {
            let block = small.cols(cols.start, cols.len());
            for terms in pieces(small.k, self.depth_step) {
                self.kernel.run(isa, &block.terms(terms.start, terms.len()));
            }
        }
    }
}

impl Kernel {
    #[inline(always)]
    fn run<T: Real, R: Registers<T>>(self, isa: R, small: &Small<T>) {
        let &Small { n, k, a, b, c, .. } = small;
        match self {
            Self::Short => short::multiply(isa, small),
            Self::RankOne => rank_one::multiply(isa, small),
            Self::Dots if a.has_rows(k) => dots::multiply(isa, small),
            Self::Dots => copies::dots(isa, small),
            Self::Outer { splits } if b.has_rows(n) && c.has_rows(n) => {
                outer::multiply(isa, small, splits)
            }
            Self::Outer { splits } if outer::is_narrow::<T, R>(small, splits) => {
                copies::outer(isa.narrow(), small, splits)
            }
            Self::Outer { splits } => copies::outer(isa, small, splits),
        }
    }
}

#[inline(always)]
fn outer_cost<T: Real, R: Registers<T>>(small: &Small<T>) -> usize {
    let &Small { m, n, k, b, c, .. } = small;
    let vectors = n.div_ceil(R::LANES);
    // A narrow tile waits for its loads, and a low one for each sum's last step.
    let step =
        if 2 * n <= R::LANES { m + 1 } else { (m * vectors).max(m * 3 / 2).max(m + vectors) };
    let packing = if b.has_rows(n) { 0 } else { transposing::<T, R>(n, k) };
    step * k
        + packing
        + if c.has_rows(n) {
            3 * m * vectors
        } else {
            m.div_ceil(segment_cells::<T>()) * n * 6 + 160
        }
}

#[inline(always)]
fn dots_cost<T: Real, R: Registers<T>>(small: &Small<T>) -> usize {
    let &Small { m, n, k, a, b, .. } = small;
    if !b.transposed().has_rows(k) || m > FEW_ROWS && !a.has_rows(k) {
        return usize::MAX;
    }
    let packing = if a.has_rows(k) { 0 } else { transposing::<T, R>(k, m) };
    m * n.div_ceil(dots::WIDTH) * (5 * k.div_ceil(R::LANES) + 15) + packing
}

/// For `lanes` runs of `len` cells.
#[inline(always)]
fn transposing<T: Real, R: Registers<T>>(lanes: usize, len: usize) -> usize {
    len.div_ceil(segment_cells::<T>()) * (lanes + 8 * lanes.div_ceil(R::LANES)) + 80
}
