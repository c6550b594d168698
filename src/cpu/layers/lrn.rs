//! Local response normalisation, on strips of positions that stay in the cache across all channels.

use std::ops::Range;

use super::workspace::{self, LINE};
use crate::cpu::grid::{Grid, Row};
use crate::cpu::isa::with_simd;
use crate::cpu::real::Real;
use crate::cpu::vector::{At, Simd, Vector, for_vectors};
use crate::cpu::{math, pool};
use crate::error::Result;
use crate::ops::layers::lrn::Lrn;

/// The cells of a strip, over all its channels.
const STRIP_CELLS: usize = 16 << 10;

/// A logarithm and an exponential, in the pool's units of work.
const CELL_WORK: usize = 64;

/// Cuts each tensor into strips of channels × positions, and passes them with `K` blank ones.
fn for_strips<T: Real, const N: usize, const K: usize>(
    tensors: [Grid<T>; N],
    settings: Lrn,
    body: impl Fn([Grid<T>; N], [Grid<T>; K]) + Sync,
) -> Result<()> {
    let (channels, plane) = (settings.input.channels(), settings.input.plane());
    let width = (STRIP_CELLS / channels / LINE * LINE).max(LINE).min(plane);
    let (strips, cells) = (plane.div_ceil(width), channels * width);
    let work = cells.saturating_mul(CELL_WORK);
    workspace::for_ranges(tensors[0].rows() * strips, work, K * cells, &|items, scratch| {
        for item in items {
            let positions = pool::piece(item % strips, width, plane);
            let strip = |tensor: Grid<T>| {
                tensor
                    .row(item / strips)
                    .as_grid(channels, plane)
                    .block(0..channels, positions.clone())
            };
            let mut scratch: Row<T> = scratch;
            body(tensors.map(strip), [(); K].map(|()| scratch.take(channels, positions.len())));
        }
        Ok(())
    })
}

/// The channels from `before` below `channel` to `after` above it, where they exist.
#[inline(always)]
fn around(channel: usize, [before, after]: [usize; 2], channels: usize) -> Range<usize> {
    channel.saturating_sub(before)..(channel + after + 1).min(channels)
}

#[inline(always)]
fn sum_rows<T: Real, S: Simd>(terms: Grid<T>, rows: Range<usize>, at: At<T, S>) -> Vector<T, S> {
    let mut sum = Vector::zero(at.simd);
    for row in rows {
        sum = sum + terms.row(row).load(at);
    }
    sum
}

/// Sets `base` to k + α/n · Σx², and `power` to base^-β.
fn normalisers<T: Real>(base: Grid<T>, power: Grid<T>, x: Grid<T>, settings: Lrn) {
    let Lrn { n, alpha, beta, k, .. } = settings;
    let (channels, width, weight) = (x.rows(), x.cols(), alpha / n as f64);
    // `power` holds the squares until every sum has been taken.
    with_simd!(|simd| {
        for channel in 0..channels {
            let (square, x) = (power.row(channel), x.row(channel));
            for_vectors!(at: T, simd, 0..width => square.store(at, x.load(at) * x.load(at)));
        }
        for channel in 0..channels {
            let near = around(channel, [(n - 1) / 2, n / 2], channels);
            for_vectors!(at: T, simd, 0..width => {
                base.row(channel).store(at, sum_rows(power, near.clone(), at).mul_add(weight, k))
            });
        }
        let (base, power) = (base.flattened().row(0), power.flattened().row(0));
        for_vectors!(at: T, simd, 0..base.len() => {
            power.store(at, math::exp(math::log(base.load(at)) * -beta))
        });
    });
}

pub fn lrn<T: Real>(y: Grid<T>, x: Grid<T>, settings: Lrn) -> Result<()> {
    for_strips([y, x], settings, |[y, x], [base, power]| {
        normalisers(base, power, x, settings);
        with_simd!(|simd| for channel in 0..x.rows() {
            let (y, x, power) = (y.row(channel), x.row(channel), power.row(channel));
            for_vectors!(at: T, simd, 0..x.len() => y.store(at, x.load(at) * power.load(at)));
        });
    })
}

/// dx = dy · base^-β - 2αβ/n · x · Σ dy · x · base^(-β - 1), over the channels whose sum has this one.
pub fn lrn_grad<T: Real>(dx: Grid<T>, x: Grid<T>, dy: Grid<T>, settings: Lrn) -> Result<()> {
    let Lrn { n, alpha, beta, .. } = settings;
    let weight = -2.0 * alpha * beta / n as f64;
    for_strips([dx, x, dy], settings, |[dx, x, dy], [base, power]| {
        let (channels, width) = (x.rows(), x.cols());
        normalisers(base, power, x, settings);
        let (terms, direct) = (base, power);
        with_simd!(|simd| {
            for channel in 0..channels {
                let (x, dy) = (x.row(channel), dy.row(channel));
                for_vectors!(at: T, simd, 0..width => {
                    let scaled = dy.load(at) * power.row(channel).load(at);
                    terms.row(channel).store(at, scaled * x.load(at) / base.row(channel).load(at));
                    direct.row(channel).store(at, scaled)
                });
            }
            for channel in 0..channels {
                let (dx, x, direct) = (dx.row(channel), x.row(channel), direct.row(channel));
                let near = around(channel, [n / 2, (n - 1) / 2], channels);
                for_vectors!(at: T, simd, 0..width => {
                    let sum = sum_rows(terms, near.clone(), at);
                    dx.store(at, sum.mul_add(x.load(at) * weight, direct.load(at)))
                });
            }
        });
    })
}
