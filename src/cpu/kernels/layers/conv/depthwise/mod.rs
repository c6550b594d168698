//! Convolution in many groups of few channels, whose products would be too thin to pay for patches.
//!
//! Each lane of a vector has a group. A slab of the input is transposed into scratch memory, padding and
//! all. A tap is then one multiply-add of whole vectors at a fixed offset, whatever the strides and axes.

mod passes;

use std::ops::Range;

use crate::base::error::Result;
use crate::base::settings::shape::{Axis, MAX_AXES, Sweep};
use crate::cpu::engines::parallel::piece;
use crate::cpu::engines::workspace;
use crate::cpu::gemm::even_step;
use crate::cpu::grid::{Access, Grid, GridMut, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Heap;
use crate::cpu::simd::{
    At, MAX_LANES, Real, Simd, Vector, each, for_vectors, lanes, transpose_square,
};

/// The vectors in a slab, which stay in the L2 cache, and the most if a few of its rows are more than that.
const SLAB: usize = 2048;
const LARGEST_SLAB: usize = 1 << 20;

/// The outputs whose sums are under way together.
const CHAINS: usize = 8;

fn span(axis: &Axis) -> usize {
    (axis.window - 1) * axis.dilation + 1
}

fn padded(axis: &Axis) -> usize {
    axis.input + 2 * axis.padding
}

/// The axis that is cut into slabs, whose cells are called rows here, and then the others.
fn axes(sweep: &Sweep) -> &[Axis] {
    &sweep.axes[sweep.axes.iter().position(|axis| padded(axis) > 1).unwrap_or(MAX_AXES - 1)..]
}

pub fn suits(sweep: &Sweep) -> bool {
    let (channels, filters, axes) = (sweep.input.channels(), sweep.output.channels(), axes(sweep));
    let least_slab =
        axes[1..].iter().map(padded).chain([2 * (span(&axes[0]) + axes[0].stride), channels]);
    channels.saturating_mul(filters) <= 64
        && sweep.groups >= (channels * filters).clamp(2, 8)
        && least_slab.fold(1, usize::saturating_mul) <= LARGEST_SLAB
}

pub struct Plan<'a> {
    sweep: &'a Sweep,
    lanes: usize,
    axis: Axis,
    /// The rows of outputs in a tile, and those before it that reach into its inputs.
    rows: usize,
    halo: usize,
    /// The scratch cells in a row of a slab, and in one channel's slab.
    pitch: usize,
    slab: usize,
    /// Where in a slab each input lies, each output's window starts, and from there each of a filter's taps.
    inputs: Heap<u32>,
    windows: Heap<u32>,
    taps: Heap<u32>,
}

/// Some cells of each channel of the input and the output.
struct Tile {
    inputs: Range<usize>,
    outputs: Range<usize>,
    /// Where the first channel's rows of inputs start in the slabs, and where the last one's end.
    top: usize,
    bottom: usize,
}

/// Lists the offsets of a lattice. It has a count, a start and a step for each axis, slowest first.
fn lattice(axes: impl DoubleEndedIterator<Item = [usize; 3]> + Clone) -> Result<Heap<u32>> {
    let mut heap = Heap::zeroed(axes.clone().map(|[count, ..]| count).product::<usize>() + CHAINS)?;
    let (offsets, mut len) = (heap.cells(), 1);
    for [count, start, step] in axes.rev() {
        for copy in (0..count).rev() {
            (0..len)
                .for_each(|k| offsets[copy * len + k] = offsets[k] + (start + copy * step) as u32);
        }
        len *= count;
    }
    Ok(heap)
}

/// Takes an item's number, its slabs, and spare vectors.
type ItemBody<'a, T> = dyn Fn(usize, RowMut<T>, GridMut<T>) + 'a;
/// Takes a tile's place, its slabs, its spare vectors, and its block's weights.
type TileBody<'a, T> = dyn Fn([usize; 3], RowMut<T>, GridMut<T>, Grid<T>) + 'a;

impl<'a> Plan<'a> {
    pub fn new<T: Real>(sweep: &'a Sweep, flip: bool) -> Result<Self> {
        let (axes, channels) = (axes(sweep), sweep.input.channels());
        let (axis, lanes) = (axes[0], with_simd!(|simd| lanes::<T, _>(simd)));
        let step = |at: usize| lanes * axes[at + 1..].iter().map(padded).product::<usize>();
        let (pitch, halo) = (step(0), (span(&axis) - 1) / axis.stride);
        let fitting = SLAB * lanes / (channels * pitch * axis.stride);
        let rows = even_step(axis.output, fitting.max(4 * halo).max(1), 1);
        let height = axis.output.min(rows + halo) * axis.stride + span(&axis);
        let along = |of: fn(&Axis) -> [usize; 3], first: [usize; 3]| {
            let each = move |(at, axis)| if at == 0 { first } else { of(axis) };
            let cells = move |(at, axis)| {
                let [count, start, apart] = each((at, axis));
                [count, start * step(at), apart * step(at)]
            };
            axes.iter().enumerate().map(cells)
        };
        let tap = |axis: &Axis| [axis.window, 0, axis.dilation];
        let mut taps =
            lattice([[channels, 0, height * pitch]].into_iter().chain(along(tap, tap(&axis))))?;
        if flip {
            taps.cells()[..channels * sweep.taps].chunks_mut(sweep.taps).for_each(<[u32]>::reverse);
        }
        let inputs = lattice(along(|axis| [axis.input, axis.padding, 1], [height, 0, 1]))?;
        let windows = lattice(along(
            |axis| [axis.output, 0, axis.stride],
            [axis.output.min(rows + halo), 0, axis.stride],
        ))?;
        Ok(Self {
            sweep,
            lanes,
            axis,
            rows,
            halo,
            pitch,
            slab: height * pitch,
            inputs,
            windows,
            taps,
        })
    }

    /// The vectors' worth of groups.
    pub fn blocks(&self) -> usize {
        self.sweep.groups.div_ceil(self.lanes)
    }

    /// The tiles in a sample.
    pub fn cuts(&self) -> usize {
        self.axis.output.div_ceil(self.rows)
    }

    /// The weights of one filter.
    fn depth(&self) -> usize {
        self.sweep.input.channels() * self.sweep.taps
    }

    /// That of one tile of one block.
    pub fn work(&self) -> usize {
        let vectors = self.sweep.output.cols() / self.cuts();
        vectors.saturating_mul(32 * (self.depth() + 16))
    }

    /// A tile has the inputs under its outputs or, `backwards`, the outputs over its own inputs.
    fn tile(&self, cut: usize, backwards: bool) -> Tile {
        let (axis, own) = (self.axis, piece(cut, self.rows, self.axis.output));
        let first = own.start.saturating_sub(if backwards { self.halo } else { 0 });
        let end = match backwards {
            true if own.end < axis.output => own.end * axis.stride,
            true => padded(&axis),
            false => (own.end - 1) * axis.stride + span(&axis),
        };
        let [start, end] = [own.start * axis.stride, end]
            .map(|row| row.saturating_sub(axis.padding).min(axis.input));
        let [inputs, outputs] =
            [self.sweep.input.plane() / axis.input, self.sweep.output.plane() / axis.output];
        let top =
            if start < end { (start + axis.padding - first * axis.stride) * self.pitch } else { 0 };
        Tile {
            inputs: start * inputs..end * inputs,
            outputs: first * outputs..own.end * outputs,
            top,
            bottom: (self.sweep.input.channels() - 1) * self.slab
                + top
                + (end - start) * self.pitch,
        }
    }

    /// A row for each group of a block, with some cells of one of its channels.
    #[inline(always)]
    fn planes<'x, T: Real, A: Access>(
        &self,
        x: Row<'x, T, A>,
        block: usize,
        start: usize,
        cells: &Range<usize>,
    ) -> Grid<'x, T, A> {
        let groups = self.sweep.groups;
        x.as_grid(groups, x.len() / groups)
            .block(piece(block, self.lanes, groups), start + cells.start..start + cells.end)
    }

    /// A row for each group of a block, with one of its filters.
    fn filters<'x, T: Real, A: Access>(
        &self,
        filter: Grid<'x, T, A>,
        block: usize,
        number: usize,
    ) -> Grid<'x, T, A> {
        filter.every(number, self.sweep.output.channels()).row_range(piece(
            block,
            self.lanes,
            self.sweep.groups,
        ))
    }

    /// Lends `body` each item, a slab for each channel, and some `rows` of spare `vectors`. The slabs
    /// start as zeros, and each item finds what an earlier one has left there.
    ///
    /// # Safety
    /// No item may touch a cell that another writes, or read a spare one that it has not written.
    unsafe fn for_items<T: Real>(
        &self,
        [items, work]: [usize; 2],
        [rows, vectors]: [usize; 2],
        body: &ItemBody<T>,
    ) -> Result<()> {
        let (slabs, cols) = (self.sweep.input.channels() * self.slab, vectors * self.lanes);
        let some_items = |some: Range<usize>, mut scratch: RowMut<T>| {
            let (slabs, spare) = (scratch.take(1, slabs).row(0), scratch.take(rows, cols));
            slabs.clear();
            some.for_each(|item| body(item, slabs, spare));
            Ok(())
        };
        // SAFETY: the caller's promise.
        unsafe { workspace::for_items(items, work, slabs + rows * cols, &some_items) }
    }

    /// Runs `body` on each tile of each block of each sample, with a spare square for each filter.
    ///
    /// # Safety
    /// It may write only what is that tile's, and read only the spare cells that it has written.
    unsafe fn for_tiles<T: Real>(
        &self,
        batch: usize,
        filter: Grid<T>,
        body: &TileBody<T>,
    ) -> Result<()> {
        let (blocks, cuts, filters) = (self.blocks(), self.cuts(), self.sweep.output.channels());
        let (rows, cols) = (blocks * filters, self.depth() * self.lanes);
        let mut heap = Heap::zeroed(rows * cols)?;
        let weights = GridMut::over(heap.cells(), rows, cols);
        for row in 0..rows {
            to_lanes(weights.row(row), self.filters(filter, row / filters, row % filters), None);
        }
        let one_tile = |item: usize, slabs: RowMut<T>, spare: GridMut<T>| {
            let block = item / cuts % blocks;
            let weights = weights.row_range(piece(block, filters, rows)).read_only();
            body([item / cuts / blocks, block, item % cuts], slabs, spare, weights);
        };
        let items = [batch * blocks * cuts, self.work()];
        // SAFETY: the caller's promise, and the weights are only read.
        unsafe { self.for_items(items, [filters, self.lanes], &one_tile) }
    }

    fn fill<T: Real>(&self, slabs: RowMut<T>, x: Row<T>, block: usize, tile: &Tile) {
        // Elsewhere, only zeros or other inputs can lie where these do not.
        let is_at_an_end = tile.inputs.start == 0 || tile.inputs.end == self.sweep.input.plane();
        if self.cuts() > 1 && is_at_an_end {
            slabs.clear();
        }
        for channel in 0..self.sweep.input.channels() {
            let x = self.planes(x, block, channel * self.sweep.input.plane(), &tile.inputs);
            to_lanes(
                slabs.slice(channel * self.slab + tile.top..slabs.len()),
                x,
                Some(self.inputs.values()),
            );
        }
    }

    /// The windows of some outputs, all cut to one length, so that one check of a tap serves them all.
    #[inline(always)]
    fn windows<'s, T: Real, A: Access>(
        &self,
        slabs: Row<'s, T, A>,
        first: usize,
        reach: usize,
    ) -> [Row<'s, T, A>; CHAINS] {
        let starts: [u32; CHAINS] =
            self.windows.values()[first..first + CHAINS].try_into().expect("so many");
        each(
            starts,
            #[inline(always)]
            |start| slabs.slice(start as usize..slabs.len()).first(reach),
        )
    }

    /// A filter's taps, and the cells from the first to the end of the last.
    fn taps(&self) -> (&[u32], usize) {
        let taps = &self.taps.values()[..self.depth()];
        (taps, taps.iter().max().map_or(0, |&last| last as usize + self.lanes))
    }

    /// The taps that reach more than the padding above and below, for some of a tile's outputs.
    #[inline(always)]
    fn live_taps(&self, taps: &[u32], tile: &Tile, outputs: Range<usize>) -> Range<usize> {
        let [first, last] = [outputs.start, outputs.end - 1].map(|at| self.windows.values()[at]);
        let is_live = |&tap: &u32| {
            (last + tap) as usize >= tile.top && ((first + tap) as usize) < tile.bottom
        };
        let start = taps.iter().position(is_live).unwrap_or(0);
        start..taps.iter().rposition(is_live).map_or(0, |at| at + 1)
    }
}

/// Column `k` of `x` becomes the vector at `places[k]`, or else the k-th.
fn to_lanes<T: Real>(vectors: RowMut<T>, x: Grid<T>, places: Option<&[u32]>) {
    with_simd!(move |simd| for_vectors!(at: T, simd, 0..x.cols() => {
        let square = x.load_transposed(At::up_to(simd, 0..x.rows()), at);
        for (k, &vector) in square[..at.count].iter().enumerate() {
            vectors.store(place(simd, places, at.index + k), vector);
        }
    }));
}

/// The reverse of [`to_lanes`].
fn from_lanes<T: Real>(x: GridMut<T>, vectors: Row<T>, places: Option<&[u32]>) {
    with_simd!(move |simd| for_vectors!(at: T, simd, 0..x.cols() => {
        let mut square = [Vector::zero(simd); MAX_LANES];
        for (k, vector) in square[..at.count].iter_mut().enumerate() {
            *vector = vectors.load(place(simd, places, at.index + k));
        }
        store_transposed(x, at, square)
    }));
}

#[inline(always)]
fn place<T: Real, S: Simd>(simd: S, places: Option<&[u32]>, col: usize) -> At<T, S> {
    At::full(simd, places.map_or(col * lanes::<T, S>(simd), |places| places[col] as usize))
}

/// Stores a square's vectors as columns.
#[inline(always)]
fn store_transposed<T: Real, S: Simd>(
    x: GridMut<T>,
    at: At<T, S>,
    square: [Vector<T, S>; MAX_LANES],
) {
    for (row, &vector) in transpose_square(square)[..Vector::<T, S>::LANES].iter().enumerate() {
        if row < x.rows() {
            x.row(row).store(at, vector);
        }
    }
}
