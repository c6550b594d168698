//! Convolution as matrix products with patches: the input's windows, unfolded into columns.
//!
//! Each thread unfolds one tile of outputs of one sample at a time, so the patches stay in its cache
//! and the workspace depends on neither the batch nor the image.

use std::ops::Range;

use super::planes;
use crate::base::error::Result;
use crate::base::settings::Transpose::{No, Yes};
use crate::base::settings::shape::Sweep;
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel::{self, PARALLEL_WORK};
use crate::cpu::engines::workspace;
use crate::cpu::gemm::gemm;
use crate::cpu::grid::{Access, Grid, GridMut, RowMut};
use crate::cpu::kernels::formulas::Add;
use crate::cpu::kernels::transpose::transpose;
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, for_vectors};

/// A tile of patches is about this large, which leaves room in an L2 cache for the filter.
const TILE_BYTES: usize = 256 << 10;

/// A tile's width is a multiple of this, which every micro-kernel's divides.
const TILE_STEP: usize = 48;

/// Patches have a row for each tap of each channel, and a column for each output of a tile.
struct Patches<'a> {
    sweep: &'a Sweep,
    flip: bool,
    rows: usize,
    /// The outputs in a full tile.
    width: usize,
    /// The tiles in a sample.
    tiles: usize,
}

/// Part of one line of outputs, under one tap.
struct Run {
    /// The row of the first channel's patches.
    row: usize,
    cols: Range<usize>,
    /// Those of `cols` that are not in the padding.
    inside: Range<usize>,
    /// The inputs from the first of `inside` to the last, one stride apart.
    source: Range<usize>,
}

impl<'a> Patches<'a> {
    fn new<T>(sweep: &'a Sweep, flip: bool) -> Self {
        let (rows, outputs) = (sweep.input.channels() * sweep.taps, sweep.output.plane());
        let width =
            ((TILE_BYTES / size_of::<T>() / rows / TILE_STEP).max(2) * TILE_STEP).min(outputs);
        Self { sweep, flip, rows, width, tiles: outputs.div_ceil(width) }
    }

    fn cells(&self) -> usize {
        self.rows.saturating_mul(self.width)
    }

    /// The multiply-adds of one tile, which are about the pool's units of work.
    fn tile_work(&self) -> usize {
        self.cells().saturating_mul(self.sweep.output.channels() + 8)
    }

    fn outputs(&self, tile: usize) -> Range<usize> {
        parallel::piece(tile, self.width, self.sweep.output.plane())
    }

    /// One tile of one sample of the output, as filters × outputs.
    fn tile_of<'y, T: Real, A: Access>(
        &self,
        y: Grid<'y, T, A>,
        sample: usize,
        tile: usize,
    ) -> Grid<'y, T, A> {
        planes(y, sample, self.sweep.output).col_range(self.outputs(tile))
    }

    fn for_runs(&self, tile: usize, mut body: impl FnMut(Run)) {
        let ([depth, height, width], taps) = (self.sweep.axes, self.sweep.taps);
        let outputs = self.outputs(tile);
        for line in outputs.start / width.output..outputs.end.div_ceil(width.output) {
            let origin = line * width.output;
            let (first, end) = (outputs.start.max(origin), outputs.end.min(origin + width.output));
            for tap in 0..taps {
                let (tap_line, tap_col) = (tap / width.window, tap % width.window);
                let source_line = (depth.source(line / height.output, tap_line / height.window))
                    .zip(height.source(line % height.output, tap_line % height.window))
                    .map(|(slab, line)| slab * height.input + line);
                let reach = width.reaching(tap_col);
                let [from, to] =
                    [reach.start, reach.end].map(|col| (origin + col).clamp(first, end));
                let (inside, source) = match source_line {
                    Some(line) if from < to => {
                        let under = |output: usize| {
                            line * width.input + (output - origin) * width.stride + tap_col
                                - width.padding
                        };
                        (from..to, under(from)..under(to - 1) + 1)
                    }
                    _ => (end..end, 0..0),
                };
                let row = if self.flip { taps - 1 - tap } else { tap };
                let [cols, inside] = [first..end, inside]
                    .map(|range| range.start - outputs.start..range.end - outputs.start);
                body(Run { row, cols, inside, source });
            }
        }
    }

    /// Copies the windows of a tile from the planes `x` into `scratch`.
    fn unfold<'s, T: Real>(&self, scratch: RowMut<'s, T>, x: Grid<T>, tile: usize) -> Grid<'s, T> {
        let patches = scratch.as_grid(self.rows, self.outputs(tile).len());
        let (taps, stride) = (self.sweep.taps, self.sweep.axes[2].stride);
        self.for_runs(tile, |Run { row, cols, inside, source }| {
            for channel in 0..x.rows() {
                let patch = patches.row(channel * taps + row);
                for padding in [cols.start..inside.start, inside.end..cols.end] {
                    padding.for_each(|col| patch.set(col, T::ZERO));
                }
                let (patch, x) =
                    (patch.slice(inside.clone()), x.row(channel).slice(source.clone()));
                if stride == 1 {
                    patch.copy_from(x);
                } else {
                    (0..patch.len()).for_each(|col| patch.set(col, x.get(col * stride)));
                }
            }
        });
        patches.read_only()
    }

    /// Adds each cell of `patches` to the cell of the planes `dx` that `unfold` would take it from.
    fn fold<T: Real>(&self, dx: GridMut<T>, patches: Grid<T>, tile: usize) {
        let (taps, stride) = (self.sweep.taps, self.sweep.axes[2].stride);
        self.for_runs(tile, |Run { row, inside, source, .. }| {
            with_simd!(|simd| for channel in 0..dx.rows() {
                let patch = patches.row(channel * taps + row).slice(inside.clone());
                let dx = dx.row(channel).slice(source.clone());
                if stride == 1 {
                    for_vectors!(at: T, simd, 0..patch.len() => dx.store(at, dx.load(at) + patch.load(at)));
                } else {
                    for col in 0..patch.len() {
                        dx.set(col * stride, dx.get(col * stride) + patch.get(col));
                    }
                }
            });
        });
    }
}

pub fn conv<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    filter: Grid<T>,
    sweep: &Sweep,
    flip: bool,
) -> Result<()> {
    let plan = Patches::new::<T>(sweep, flip);
    let some_tiles = |items: Range<usize>, scratch: RowMut<T>| {
        for item in items {
            let (sample, tile) = (item / plan.tiles, item % plan.tiles);
            let patches = plan.unfold(scratch, planes(x, sample, sweep.input), tile);
            gemm(plan.tile_of(y, sample, tile), 1.0, filter, No, patches, No, 0.0)?;
        }
        Ok(())
    };
    // SAFETY: an item writes its own tile of `y`, which `ops` keeps apart from the inputs.
    unsafe {
        workspace::for_items(x.rows() * plan.tiles, plan.tile_work(), plan.cells(), &some_tiles)
    }
}

/// Neighbouring tiles add to the same cells, so the threads divide samples and channels instead.
pub fn conv_grad_data<T: Real>(
    dx: GridMut<T>,
    filter: Grid<T>,
    dy: Grid<T>,
    sweep: &Sweep,
    flip: bool,
) -> Result<()> {
    let plan = Patches::new::<T>(sweep, flip);
    let (batch, channels) = (dx.rows(), sweep.input.channels());
    let sample_work = plan.tile_work().saturating_mul(plan.tiles);
    let threads = workspace::threads_for(batch * channels, sample_work / channels);
    let groups = threads.div_ceil(batch.max(1));
    let some_groups = |items: Range<usize>, scratch: RowMut<T>| {
        for item in items {
            let (sample, group) =
                (item / groups, workspace::share(item % groups, groups, channels));
            let filter =
                filter.block(0..filter.rows(), group.start * sweep.taps..group.end * sweep.taps);
            let dx = planes(dx, sample, sweep.input).block(group, 0..sweep.input.plane());
            dx.flattened().row(0).clear();
            for tile in 0..plan.tiles {
                let dy = plan.tile_of(dy, sample, tile);
                let patches = scratch.as_grid(filter.cols(), dy.cols());
                gemm(patches, 1.0, filter, Yes, dy, No, 0.0)?;
                plan.fold(dx, patches.read_only(), tile);
            }
        }
        Ok(())
    };
    // SAFETY: an item writes its own channels of `dx`, which `ops` keeps apart from the inputs.
    unsafe {
        workspace::for_items(batch * groups, sample_work / groups, plan.cells(), &some_groups)
    }
}

/// Each thread sums a fixed share of the tiles, so that a second run gives the same bits.
pub fn conv_grad_filter<T: Real>(
    d_filter: GridMut<T>,
    x: Grid<T>,
    dy: Grid<T>,
    sweep: &Sweep,
    flip: bool,
) -> Result<()> {
    let plan = Patches::new::<T>(sweep, flip);
    let (items, filters) = (x.rows() * plan.tiles, d_filter.rows());
    let parts = workspace::threads_for(items, plan.tile_work());
    workspace::with(parts.saturating_mul(plan.rows * filters), |sums: RowMut<T>| {
        // The sums are transposed, so that the product repacks dy and not the larger patches.
        let sum_of =
            |part| sums.as_grid(parts, plan.rows * filters).row(part).as_grid(plan.rows, filters);
        let some_parts = |some: Range<usize>, scratch: RowMut<T>| {
            for part in some {
                for item in workspace::share(part, parts, items) {
                    let (sample, tile) = (item / plan.tiles, item % plan.tiles);
                    let patches = plan.unfold(scratch, planes(x, sample, sweep.input), tile);
                    gemm(sum_of(part), 1.0, patches, No, plan.tile_of(dy, sample, tile), Yes, 1.0)?;
                }
            }
            Ok(())
        };
        // SAFETY: a part writes only its own sums.
        unsafe { workspace::for_items(parts, PARALLEL_WORK, plan.cells(), &some_parts) }?;
        let total = sum_of(0);
        for part in 1..parts {
            map(Add, total, [total, sum_of(part)].map(GridMut::read_only), [1.0, 1.0]);
        }
        transpose(d_filter, total.read_only())
    })
}
