//! Chooses how a product is computed. Only its shape and layout count, never the threads, so that
//! they change no bit.

use super::product::{Factor, Product};
use super::small::{self, Small, Way};
use super::{blocked, dots, fast};
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

/// The cost of packing a vector of a transposed `b`, with a share of the wait for memory.
const TRANSPOSING: usize = 11;

/// The cost of bringing a vector of sums to `c`.
const UPDATE: usize = 4;

/// The cost of a detour through the transpose, once and for each cell.
const DETOUR: usize = 200;
const TRANSPOSING_BACK: usize = 6;

/// Beyond this, packing `b` is too small a part of the work to matter.
const MOST_DOT_ROWS: usize = 128;

#[derive(Clone, Copy)]
pub enum Method {
    Small(Way),
    Blocked,
    Dots,
    Fast,
}

impl Method {
    /// The quickest method, and whether it is for the transposed product.
    #[inline(always)]
    pub fn of<T: Real, R: Registers<T>>(product: &Product<T>) -> (Self, bool) {
        let (&Product { a, b, alpha, .. }, shape @ [m, n, _]) = (product, product.shape());
        if small::is_thin::<T, R>(product) {
            return (Self::Small(Way::cheapest::<T, R>(&Small::of(product))), false);
        }
        if fast::is_fast::<T>(shape) && fast::takes(alpha.to_f64()) {
            return (Self::Fast, false);
        }
        let (method, cost) = Self::cheapest::<T, R>(a, b);
        if n < m && n <= 100 {
            let (other, other_cost) = Self::cheapest::<T, R>(b.transposed(), a.transposed());
            if other_cost.saturating_add(TRANSPOSING_BACK * m * n + DETOUR) < cost {
                return (other, true);
            }
        }
        (method, false)
    }

    /// The quickest method for `a · b`, with its cost in about the time of a vector's multiply-add.
    #[inline(always)]
    fn cheapest<T: Real, R: Registers<T>>(a: Factor<T>, b: Factor<T>) -> (Self, usize) {
        let (m, n, k, vectors) = (a.rows(), b.cols(), a.cols(), b.cols().div_ceil(R::LANES));
        let (packs_a, packs_b) = (a.as_rows().is_none(), b.as_rows().is_none());
        // A tile of one vector waits for its loads, and one of few rows for each sum's last step.
        let step = (m * vectors).max(m * 3 / 2).max(8);
        let packing = usize::from(packs_a) * 2 * m + usize::from(packs_b) * TRANSPOSING * vectors;
        let blocked = (step + packing).saturating_mul(k + UPDATE);
        if !packs_b || m > MOST_DOT_ROWS {
            return (Self::Blocked, blocked);
        }
        let steps = k.div_ceil(segment_cells::<T>());
        let column = m.div_ceil(R::SEGMENTS).max(2) * (steps + steps / 16 + UPDATE);
        let dots = n * column + m * k / if packs_a { 1 } else { 2 };
        if dots < blocked { (Self::Dots, dots) } else { (Self::Blocked, blocked) }
    }
}

/// How each tile of a product is computed.
#[derive(Clone, Copy)]
pub struct Plan {
    method: Method,
    depth_step: usize,
}

impl Plan {
    #[inline(always)]
    pub fn new<T: Real, R: Registers<T>>(method: Method, product: &Product<T>) -> Self {
        let depth_step = match method {
            Method::Small(_) => 1,
            Method::Blocked => blocked::depth_step::<T, R>(product),
            Method::Dots => dots::depth_step(product),
            Method::Fast => fast::depth_step(product),
        };
        Self { method, depth_step }
    }

    /// Computes any block of the product, on this thread.
    #[inline(always)]
    pub fn run<T: Real, R: Registers<T>>(self, isa: R, block: &Product<T>) {
        match self.method {
            Method::Small(way) => way.run(isa, &Small::of(block)),
            Method::Blocked => blocked::multiply(isa, block, self.depth_step),
            Method::Dots => dots::multiply(isa, block, self.depth_step),
            Method::Fast => fast::multiply(isa, block, self.depth_step),
        }
    }
}
