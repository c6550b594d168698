//! The forward pass and both gradients, on the slabs.

use super::{CHAINS, Plan, TileBody, from_lanes, store_transposed};
use crate::base::error::Result;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::engines::workspace;
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Compensated, MAX_LANES, Real, Simd, Vector, lanes};

impl Plan<'_> {
    pub fn conv<T: Real>(&self, y: GridMut<T>, x: Grid<T>, filter: Grid<T>) -> Result<()> {
        let (taps, reach) = self.taps();
        let one_tile: &TileBody<T> = &|[sample, block, cut], slabs, _, weights| {
            let tile = self.tile(cut, false);
            self.fill(slabs, x.row(sample), block, &tile);
            with_simd!(|simd| for number in 0..weights.rows() {
                let y = self.planes(
                    y.row(sample),
                    block,
                    number * self.sweep.output.plane(),
                    &tile.outputs,
                );
                let lanes = lanes::<T, _>(simd);
                let weights = weights.row(number).as_grid(taps.len(), lanes);
                for outputs in pieces(y.cols(), lanes) {
                    let mut square = [Vector::zero(simd); MAX_LANES];
                    for first in (0..outputs.len()).step_by(CHAINS) {
                        let windows = self.windows(slabs, outputs.start + first, reach);
                        let mut sums = [Vector::zero(simd); CHAINS];
                        let some =
                            outputs.start + first..outputs.end.min(outputs.start + first + CHAINS);
                        let live = self.live_taps(taps, &tile, some);
                        let (taps, weights) = (&taps[live.clone()], weights.row_range(live));
                        for (at, &tap) in (0..weights.rows()).zip(taps) {
                            let weight = weights.row(at).load(At::full(simd, 0));
                            for k in 0..CHAINS.min(lanes) {
                                sums[k] = windows[k]
                                    .load(At::full(simd, tap as usize))
                                    .mul_add(weight, sums[k]);
                            }
                        }
                        square[first..first + CHAINS].copy_from_slice(&sums);
                    }
                    store_transposed(y, At::up_to(simd, outputs), square);
                }
            });
        };
        // SAFETY: a tile has its own outputs, which `ops` keeps apart from the inputs.
        unsafe { self.for_tiles(x.rows(), filter, one_tile) }
    }

    pub fn grad_data<T: Real>(&self, dx: GridMut<T>, filter: Grid<T>, dy: Grid<T>) -> Result<()> {
        let (taps, reach) = self.taps();
        let one_tile: &TileBody<T> = &|[sample, block, cut], slabs, squares, weights| {
            let tile = self.tile(cut, true);
            with_simd!(|simd| for outputs in pieces(tile.outputs.len(), lanes::<T, _>(simd)) {
                let (lanes, filters) = (lanes::<T, _>(simd), weights.rows());
                let squares = squares.block(0..filters, 0..lanes * lanes);
                for number in 0..filters {
                    let start = number * self.sweep.output.plane();
                    let dy = self.planes(dy.row(sample), block, start, &tile.outputs);
                    let square = dy.load_transposed(
                        At::up_to(simd, 0..dy.rows()),
                        At::up_to(simd, outputs.clone()),
                    );
                    for (k, &vector) in square[..lanes].iter().enumerate() {
                        squares.row(number).store(At::full(simd, k * lanes), vector);
                    }
                }
                for some in pieces(outputs.len(), CHAINS) {
                    let (windows, chains) =
                        (self.windows(slabs, outputs.start + some.start, reach), CHAINS.min(lanes));
                    let squares =
                        squares.col_range(some.start * lanes..(some.start + chains) * lanes);
                    // With constants, the loops need no branches.
                    match (some.len(), filters) {
                        (len, 1) if len == chains => {
                            spread(simd, &windows[..chains], taps, weights.row_range(0..1), squares)
                        }
                        (len, _) if len == chains => {
                            spread(simd, &windows[..chains], taps, weights, squares)
                        }
                        (len, _) => spread(simd, &windows[..len], taps, weights, squares),
                    }
                }
            });
            for channel in 0..self.sweep.input.channels() {
                let dx = self.planes(
                    dx.row(sample),
                    block,
                    channel * self.sweep.input.plane(),
                    &tile.inputs,
                );
                let slab = slabs.slice(channel * self.slab + tile.top..slabs.len());
                from_lanes(dx, slab.read_only(), Some(self.inputs.values()));
            }
            slabs.clear();
        };
        // SAFETY: a tile has its own inputs, which `ops` keeps apart from the other operands.
        unsafe { self.for_tiles(dy.rows(), filter, one_tile) }
    }

    /// Overwrites `sum_of` each of some parts with the gradient over its share of the tiles.
    pub fn grad_filter<'s, T: Real>(
        &self,
        parts: usize,
        sum_of: &dyn Fn(usize) -> GridMut<'s, T>,
        x: Grid<T>,
        dy: Grid<T>,
    ) -> Result<()> {
        let ((taps, reach), cuts, filters) =
            (self.taps(), self.cuts(), self.sweep.output.channels());
        let one_part = |item: usize, slabs: RowMut<T>, sums: GridMut<T>| {
            let (block, part) = (item / parts, item % parts);
            let (runs, totals) = (sums.row_range(0..filters), sums.row_range(filters..2 * filters));
            sums.flattened().row(0).clear();
            for index in workspace::share(part, parts, x.rows() * cuts) {
                let (sample, tile) = (index / cuts, self.tile(index % cuts, false));
                self.fill(slabs, x.row(sample), block, &tile);
                with_simd!(|simd| for number in 0..filters {
                    let dy = self.planes(
                        dy.row(sample),
                        block,
                        number * self.sweep.output.plane(),
                        &tile.outputs,
                    );
                    let (lanes, run, total) =
                        (lanes::<T, _>(simd), runs.row(number), totals.row(number));
                    for outputs in pieces(dy.cols(), lanes) {
                        let square = dy.load_transposed(
                            At::up_to(simd, 0..dy.rows()),
                            At::up_to(simd, outputs.clone()),
                        );
                        for some in pieces(outputs.len(), CHAINS) {
                            let windows = self.windows(slabs, outputs.start + some.start, reach);
                            let dy: [_; CHAINS] =
                                *square[some.start..].first_chunk().expect("so many");
                            match (some.len(), CHAINS.min(lanes)) {
                                (len, chains) if len == chains => {
                                    correlate(simd, run, taps, &windows[..chains], dy)
                                }
                                (len, _) => correlate(simd, run, taps, &windows[..len], dy),
                            }
                        }
                        if outputs.end == dy.cols() || outputs.end.is_multiple_of(32 * CHAINS) {
                            for at in (0..taps.len()).map(|number| At::full(simd, number * lanes)) {
                                let Compensated { sum, error } =
                                    Compensated::settled(total.load(at), run.load(at));
                                total.store(at, sum);
                                run.store(at, error);
                            }
                        }
                    }
                });
            }
            for number in 0..filters {
                from_lanes(
                    self.filters(sum_of(part), block, number),
                    totals.row(number).read_only(),
                    None,
                );
            }
        };
        let work = self.work().saturating_mul(x.rows() * cuts / parts);
        // SAFETY: an item has its own filters in its own part's sum, and first clears its scratch.
        unsafe {
            self.for_items([self.blocks() * parts, work], [2 * filters, self.depth()], &one_part)
        }
    }
}

/// Adds each window's `dy` times the weights to its taps. Both have a row for each filter.
#[inline(always)]
fn spread<T: Real, S: Simd>(
    simd: S,
    windows: &[RowMut<T>],
    taps: &[u32],
    weights: Grid<T>,
    dy: GridMut<T>,
) {
    let lanes = lanes::<T, S>(simd);
    for (number, &tap) in taps.iter().enumerate() {
        let (at, mut sums) = (At::full(simd, tap as usize), [Vector::zero(simd); CHAINS]);
        for (sum, window) in sums.iter_mut().zip(windows) {
            *sum = window.load(at);
        }
        for filter in 0..weights.rows() {
            let weight = weights.row(filter).load(at.moved_to(number * lanes));
            for (k, sum) in sums[..windows.len()].iter_mut().enumerate() {
                *sum = dy.row(filter).load(at.moved_to(k * lanes)).mul_add(weight, *sum);
            }
        }
        for (&sum, window) in sums.iter().zip(windows) {
            window.store(at, sum);
        }
    }
}

/// Adds each window's taps, times its `dy`, to the sums for those taps.
#[inline(always)]
fn correlate<T: Real, S: Simd>(
    simd: S,
    sums: RowMut<T>,
    taps: &[u32],
    windows: &[RowMut<T>],
    dy: [Vector<T, S>; CHAINS],
) {
    for (number, &tap) in taps.iter().enumerate() {
        let (at, mut sum) = (At::full(simd, number * lanes::<T, S>(simd)), Vector::zero(simd));
        for (window, &dy) in windows.iter().zip(&dy) {
            sum = window.load(at.moved_to(tap as usize)).mul_add(dy, sum);
        }
        sums.store(at, sums.load(at) + sum);
    }
}
