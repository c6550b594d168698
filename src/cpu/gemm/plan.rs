//! Chooses how a product is computed. Only its shape and layout count, never the threads, so that
//! they change no bit.

use super::product::{Factor, Product};
use super::{blocked, dot_tile, dots, rank_one};
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, segment_cells};

#[derive(Clone, Copy)]
pub enum Method {
    RankOne,
    Blocked,
    Dots,
    WholeDots,
}

impl Method {
    /// The quickest method for `a · b`, with its cost in about the time of a vector's multiply-add.
    #[inline(always)]
    pub fn cheapest<T: Real, R: Registers<T>>(a: Factor<T>, b: Factor<T>) -> (Self, usize) {
        let (m, n, k, vectors) = (a.rows(), b.cols(), a.cols(), b.cols().div_ceil(R::LANES));
        // A tile of one vector, or of few rows, waits for each sum's last step.
        let step =
            (m * vectors).max(m * 3 / 2).max(8) + if a.as_rows().is_some() { 0 } else { 2 * m };
        if b.as_rows().is_some() {
            return (
                if k == 1 { Self::RankOne } else { Self::Blocked },
                step.saturating_mul(k + 4),
            );
        }
        let blocked = (Self::Blocked, (step + 11 * vectors).saturating_mul(k + 4));
        let packing = m * k / if a.as_rows().is_some() { 2 } else { 1 };
        let dots = match m {
            _ if m <= dot_tile::most_vectors::<T, R>(true) => {
                (Self::WholeDots, n * m.max(2) * (k.div_ceil(R::LANES) + 6))
            }
            ..=128 => {
                let steps = k.div_ceil(segment_cells::<T>());
                (Self::Dots, n * m.div_ceil(R::SEGMENTS).max(2) * (steps + 4 + steps / 16))
            }
            _ => return blocked,
        };
        if dots.1 + packing < blocked.1 { (dots.0, dots.1 + packing) } else { blocked }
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
    pub fn new<T: Real>(method: Method, product: &Product<T>) -> Self {
        let depth_step = match method {
            Method::RankOne => 1,
            Method::Blocked => blocked::depth_step(product),
            Method::Dots => dots::depth_step(product, false),
            Method::WholeDots => dots::depth_step(product, true),
        };
        Self { method, depth_step }
    }

    /// Computes any block of the product, on this thread.
    #[inline(always)]
    pub fn run<T: Real, R: Registers<T>>(self, isa: R, block: &Product<T>) {
        match self.method {
            Method::RankOne => rank_one::multiply(isa, block),
            Method::Blocked => blocked::multiply(isa, block, self.depth_step),
            Method::Dots => dots::multiply::<T, R, false>(isa, block, self.depth_step),
            Method::WholeDots => dots::multiply::<T, R, true>(isa, block, self.depth_step),
        }
    }
}
