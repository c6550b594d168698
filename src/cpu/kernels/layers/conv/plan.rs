//! Cuts a convolution into tiles of outputs and blocks of channels, by its shapes alone.

use std::ops::Range;

use super::patches::{Tile, Windows};
use crate::base::error::Result;
use crate::base::settings::shape::Sweep;
use crate::cpu::engines::parallel::piece;
use crate::cpu::engines::workspace::{self, LINE};
use crate::cpu::gemm::even_step;
use crate::cpu::grid::{Access, Grid, GridMut, RowMut};
use crate::cpu::kernels::layers::planes;
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::Real;

/// The rows of a block's patches. The gradients take more, since they pack `dy` again for each block.
pub const BLOCK_ROWS: usize = 288;
pub const GRADIENT_ROWS: usize = 2 * BLOCK_ROWS;

/// A full tile's columns take this much of each row.
const TILE_ROW_BYTES: usize = 1024;

/// A tile's columns come in multiples of this, which every panel's width divides.
const TILE_STEP: usize = 64;

pub struct Plan<'a> {
    sweep: &'a Sweep,
    pub windows: Windows,
    batch: usize,
    /// The channels in a block, and the blocks.
    pub channels: usize,
    pub blocks: usize,
    /// The samples and the outputs in a tile. Only whole samples are joined.
    samples: usize,
    outputs: usize,
    /// The tiles in a sample.
    pub cuts: usize,
    /// The cells in a row of a tile's patches, padding included.
    pub pitch: usize,
}

impl<'a> Plan<'a> {
    pub fn new<T>(sweep: &'a Sweep, flip: bool, batch: usize, rows: usize) -> Self {
        let (all_channels, plane) = (sweep.input.channels(), sweep.output.plane());
        let channels = even_step(all_channels, (rows / sweep.taps).max(1), 1);
        // A huge window gets narrower tiles.
        let row_bytes = TILE_ROW_BYTES / (sweep.taps / (4 * GRADIENT_ROWS)).next_power_of_two();
        let cols = (row_bytes / size_of::<T>()).max(LINE);
        let outputs = even_step(plane, cols, if plane > cols { TILE_STEP.min(cols) } else { 1 });
        let most_samples = if plane > cols { 1 } else { cols / plane };
        Self {
            sweep,
            windows: Windows::new(sweep, flip),
            batch,
            channels,
            blocks: all_channels.div_ceil(channels),
            samples: even_step(batch.max(1), most_samples, 1),
            outputs,
            cuts: plane.div_ceil(outputs),
            // The extra cache line keeps the rows from falling into one set of the cache.
            pitch: cols + LINE,
        }
    }

    pub fn tiles(&self) -> usize {
        self.batch.div_ceil(self.samples) * self.cuts
    }

    pub fn tile(&self, index: usize) -> Tile {
        let samples = piece(index / self.cuts, self.samples, self.batch);
        Tile { samples, outputs: piece(index % self.cuts, self.outputs, self.sweep.output.plane()) }
    }

    pub fn block(&self, index: usize) -> Range<usize> {
        piece(index, self.channels, self.sweep.input.channels())
    }

    /// The columns of the filter, which are the rows of the patches, for some channels.
    pub fn taps_of(&self, channels: &Range<usize>) -> Range<usize> {
        channels.start * self.sweep.taps..channels.end * self.sweep.taps
    }

    /// The multiply-adds of one tile and one block, which are about the pool's units of work.
    pub fn work(&self) -> usize {
        let cells = (self.channels * self.sweep.taps).saturating_mul(self.samples * self.outputs);
        cells.saturating_mul(self.sweep.output.channels() + 8)
    }

    /// The scratch for a tile of patches and, where samples are joined, a tile of the output.
    fn cells(&self) -> [usize; 2] {
        let joins = 2 * self.sweep.output.plane() <= self.pitch - LINE;
        [self.channels * self.sweep.taps, usize::from(joins) * self.sweep.output.channels()]
            .map(|rows| rows.saturating_mul(self.pitch))
    }

    /// One group's columns of an input or an output.
    pub fn cols_of<'x, T: Real, A: Access>(
        &self,
        group: usize,
        x: Grid<'x, T, A>,
    ) -> Grid<'x, T, A> {
        x.col_range(workspace::share(group, self.sweep.groups, x.cols()))
    }

    /// One group's filters.
    pub fn rows_of<'x, T: Real, A: Access>(
        &self,
        group: usize,
        x: Grid<'x, T, A>,
    ) -> Grid<'x, T, A> {
        x.row_range(workspace::share(group, self.sweep.groups, x.rows()))
    }

    /// Lends `body` each group and each of its items, with the scratch of [`cells`](Self::cells) and `more`.
    ///
    /// # Safety
    /// No item may touch a cell that another writes, or read scratch that it has not written.
    pub unsafe fn for_items<T: Real>(
        &self,
        [items, work, more]: [usize; 3],
        body: &impl Fn(usize, usize, [RowMut<T>; 3]) -> Result<()>,
    ) -> Result<()> {
        let [patches, joined] = self.cells();
        let some_items = |mut some: Range<usize>, mut scratch: RowMut<T>| {
            let scratch = [patches, joined, more].map(|cells| scratch.take(1, cells).row(0));
            some.try_for_each(|item| body(item / items, item % items, scratch))
        };
        let cells = patches.saturating_add(joined).saturating_add(more);
        // SAFETY: the caller's promise.
        unsafe { workspace::for_items(self.sweep.groups * items, work, cells, &some_items) }
    }

    /// Each sample's part of a tile of `y`, with its columns in the tile.
    pub fn parts<'y, T: Real, A: Access>(
        &self,
        y: Grid<'y, T, A>,
        tile: &Tile,
    ) -> impl Iterator<Item = (Grid<'y, T, A>, Range<usize>)> {
        let len = tile.outputs.len();
        tile.samples.clone().enumerate().map(move |(k, sample)| {
            (
                planes(y, sample, self.sweep.output).col_range(tile.outputs.clone()),
                k * len..(k + 1) * len,
            )
        })
    }

    pub fn joined<'s, T: Real>(&self, room: RowMut<'s, T>, tile: &Tile) -> GridMut<'s, T> {
        room.as_grid(self.sweep.output.channels(), self.pitch).col_range(0..tile.cols())
    }

    /// A tile of `dy` as filters × columns: in place, or joined in `room`.
    pub fn gather<'y, T: Real>(
        &self,
        room: RowMut<'y, T>,
        dy: Grid<'y, T>,
        tile: &Tile,
    ) -> Grid<'y, T> {
        for (part, cols) in self.parts(dy, tile) {
            if tile.samples.len() == 1 {
                return part;
            }
            copy(self.joined(room, tile).col_range(cols), part);
        }
        self.joined(room, tile).read_only()
    }
}

pub fn copy<T: Real>(to: GridMut<T>, from: Grid<T>) {
    // `memmove` would take longer to start than these short rows take.
    with_simd!(row_bytes: to.row_bytes(), move |simd| for row in 0..to.rows() {
        let from = from.row(row).first(to.cols());
        to.row(row).write_with(simd, #[inline(always)] |at| from.load(at));
    });
}
