//! Local response normalisation, on strips of positions that stay in the cache across all channels.

use std::ops::Range;

use super::planes;
use crate::base::error::Result;
use crate::base::settings::lrn::Lrn;
use crate::cpu::engines::parallel;
use crate::cpu::engines::workspace::{self, LINE};
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Real, Simd, Vector, for_vectors, math};

/// The cells of a strip, over all its channels.
const STRIP_CELLS: usize = 16 << 10;

/// A logarithm and an exponential, in the pool's units of work.
const CELL_WORK: usize = 64;

/// Cuts each tensor into strips of channels × positions, and passes them with two blank ones.
fn for_strips<T: Real, const N: usize>(
    output: GridMut<T>,
    inputs: [Grid<T>; N],
    settings: Lrn,
    body: impl Fn(GridMut<T>, [Grid<T>; N], [GridMut<T>; 2]) + Sync,
) -> Result<()> {
    let (channels, plane) = (settings.input.channels(), settings.input.plane());
    let width = (STRIP_CELLS / channels / LINE * LINE).max(LINE).min(plane);
    let (strips, cells) = (plane.div_ceil(width), channels * width);
    let some_strips = |items: Range<usize>, scratch: RowMut<T>| {
        for item in items {
            let (sample, positions) = (item / strips, parallel::piece(item % strips, width, plane));
            let output = planes(output, sample, settings.input).col_range(positions.clone());
            let inputs =
                inputs.map(|x| planes(x, sample, settings.input).col_range(positions.clone()));
            let mut scratch = scratch;
            body(output, inputs, [(); 2].map(|()| scratch.take(channels, positions.len())));
        }
        Ok(())
    };
    let work = cells.saturating_mul(CELL_WORK);
    // SAFETY: an item has only its own strip of each tensor, and `ops` allows no partial overlap.
    unsafe { workspace::for_items(output.rows() * strips, work, 2 * cells, &some_strips) }
}

/// The channels from `before` below `channel` to `after` above it, where they exist.
#[inline(always)]
fn around(channel: usize, [before, after]: [usize; 2], channels: usize) -> Range<usize> {
    channel.saturating_sub(before)..(channel + after + 1).min(channels)
}

#[inline(always)]
fn sum_rows<T: Real, S: Simd>(terms: GridMut<T>, rows: Range<usize>, at: At<T, S>) -> Vector<T, S> {
    let mut sum = Vector::zero(at.simd);
    for row in rows {
        sum = sum + terms.row(row).load(at);
    }
    sum
}

/// Sets `base` to k + α/n · Σx², and `power` to base^-β.
fn normalisers<T: Real>(base: GridMut<T>, power: GridMut<T>, x: Grid<T>, settings: Lrn) {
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

pub fn lrn<T: Real>(y: GridMut<T>, x: Grid<T>, settings: Lrn) -> Result<()> {
    for_strips(y, [x], settings, |y, [x], [base, power]| {
        normalisers(base, power, x, settings);
        with_simd!(|simd| for channel in 0..x.rows() {
            let (y, x, power) = (y.row(channel), x.row(channel), power.row(channel));
            for_vectors!(at: T, simd, 0..x.len() => y.store(at, x.load(at) * power.load(at)));
        });
    })
}

/// dx = dy · base^-β - 2αβ/n · x · Σ dy · x · base^(-β - 1), over the channels whose sum has this one.
pub fn lrn_grad<T: Real>(dx: GridMut<T>, x: Grid<T>, dy: Grid<T>, settings: Lrn) -> Result<()> {
    let Lrn { n, alpha, beta, .. } = settings;
    let weight = -2.0 * alpha * beta / n as f64;
    for_strips(dx, [x, dy], settings, |dx, [x, dy], [base, power]| {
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
