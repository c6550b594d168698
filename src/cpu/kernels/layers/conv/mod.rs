//! Convolution as matrix products with [`patches`].
//!
//! A thread unfolds one tile of outputs for one block of channels at a time, so the patches stay in
//! its cache, and the workspace grows with neither the batch nor the image. Tiles and blocks follow
//! from the shapes alone, so the threads change no bit.

mod depthwise;
mod direct;
mod moves;
mod patches;
mod plan;

use patches::{Patches, Tile};
use plan::{BLOCK_ROWS, GRADIENT_ROWS, Plan, copy};

use super::planes;
use crate::base::error::Result;
use crate::base::settings::shape::Sweep;
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel::PARALLEL_WORK;
use crate::cpu::engines::workspace::{self, LINE};
use crate::cpu::gemm::{self, Factor, Packed};
use crate::cpu::grid::{Grid, GridMut, RowMut};
use crate::cpu::kernels::formulas::{Add, Fill};
use crate::cpu::kernels::transpose::transpose;
use crate::cpu::simd::Real;
use crate::cpu::simd::registers::{Registers, with_registers};

/// The filter's gradient is summed in about this many pieces, for the threads to share.
const PIECES: usize = 32;

fn add_product<T: Real>(
    to: GridMut<T>,
    [row, col]: direct::Cell,
    factors: [(Grid<T>, direct::Cell); 2],
) {
    let [a, b] = factors.map(|(grid, [row, col])| grid.get(row, col));
    to.set(row, col, to.get(row, col) + a * b);
}

fn beta<T: Real>(is_first: bool) -> T {
    if is_first { T::ZERO } else { T::ONE }
}

pub fn conv<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    filter: Grid<T>,
    sweep: &Sweep,
    flip: bool,
) -> Result<()> {
    if direct::suits(x, filter, y) {
        map(Fill, y, [], [0.0]);
        direct::for_products(x.rows(), sweep, flip, &|[i, w, o]| {
            add_product(y, o, [(x, i), (filter, w)])
        });
        return Ok(());
    }
    if depthwise::suits(sweep) {
        return depthwise::Plan::new::<T>(sweep, flip)?.conv(y, x, filter);
    }
    let plan = Plan::new::<T>(sweep, flip, x.rows(), BLOCK_ROWS);
    let one_tile = |group: usize, index: usize, [patches, joined, _]: [RowMut<T>; 3]| {
        let (y, x, filter) =
            (plan.cols_of(group, y), plan.cols_of(group, x), plan.rows_of(group, filter));
        let tile = plan.tile(index);
        let is_joined = tile.samples.len() > 1;
        let c = match is_joined {
            true => plan.joined(joined, &tile),
            false => planes(y, tile.samples.start, sweep.output).col_range(tile.outputs.clone()),
        };
        with_registers!(|isa| filter_tile(isa, &plan, &tile, c, [x, filter], patches));
        if is_joined {
            plan.parts(y, &tile).for_each(|(y, cols)| copy(y, c.col_range(cols).read_only()));
        }
        Ok(())
    };
    // SAFETY: an item writes its own tile of `y`, which `ops` keeps apart from the inputs.
    unsafe { plan.for_items([plan.tiles(), plan.work().saturating_mul(plan.blocks), 0], &one_tile) }
}

/// The patches go straight into the panels that the micro-kernel reads.
fn filter_tile<T: Real, R: Registers<T>>(
    isa: R,
    plan: &Plan,
    tile: &Tile,
    c: GridMut<T>,
    [x, filter]: [Grid<T>; 2],
    cells: RowMut<T>,
) {
    for block in 0..plan.blocks {
        let channels = plan.block(block);
        let filter = filter.col_range(plan.taps_of(&channels));
        if gemm::is_fast::<T>([c.rows(), c.cols(), filter.cols()]) {
            plan.windows.unfold(isa, &Patches { cells, width: plan.pitch, tile, channels }, x);
            let patches = cells.as_grid(filter.cols(), plan.pitch).col_range(0..tile.cols());
            gemm::multiply(c, Factor::of(filter), Factor::of(patches), beta(block == 0));
            continue;
        }
        let panels = Packed::over(isa, cells, filter.cols(), tile.cols());
        plan.windows.unfold(isa, &Patches { cells, width: panels.width(), tile, channels }, x);
        gemm::multiply_packed(c, Factor::of(filter), &panels, beta(block == 0));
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
    if direct::suits(dx, filter, dy) {
        map(Fill, dx, [], [0.0]);
        direct::for_products(dx.rows(), sweep, flip, &|[i, w, o]| {
            add_product(dx, i, [(filter, w), (dy, o)])
        });
        return Ok(());
    }
    // It pays unless there are far fewer channels than filters, or far more inputs than outputs.
    if let Some(backwards) = sweep.backwards()
        && 2 * sweep.input.channels() >= sweep.output.channels()
        && sweep.input.plane() <= sweep.output.plane() + sweep.output.plane() / 4
    {
        return conv_backwards(dx, filter, dy, &backwards, flip);
    }
    if depthwise::suits(sweep) {
        return depthwise::Plan::new::<T>(sweep, flip)?.grad_data(dx, filter, dy);
    }
    let plan = Plan::new::<T>(sweep, flip, dx.rows(), GRADIENT_ROWS);
    let one_block = |group: usize, item: usize, [cells, joined, _]: [RowMut<T>; 3]| {
        let (dx, dy, filter) =
            (plan.cols_of(group, dx), plan.cols_of(group, dy), plan.rows_of(group, filter));
        let (first, channels) = (item / plan.blocks * plan.cuts, plan.block(item % plan.blocks));
        for sample in plan.tile(first).samples {
            planes(dx, sample, sweep.input).row_range(channels.clone()).flattened().row(0).clear();
        }
        let a = Factor::of(filter.col_range(plan.taps_of(&channels))).transposed();
        for tile in (first..first + plan.cuts).map(|index| plan.tile(index)) {
            let rows = cells.as_grid(a.rows(), plan.pitch);
            // `fold` loads whole vectors.
            if !tile.cols().is_multiple_of(LINE) {
                let last = tile.cols() / LINE * LINE;
                (0..a.rows()).for_each(|row| rows.row(row).slice(last..last + LINE).clear());
            }
            let (c, b) =
                (rows.col_range(0..tile.cols()), Factor::of(plan.gather(joined, dy, &tile)));
            gemm::multiply(c, a, b, T::ZERO);
            let patches =
                Patches { cells, width: plan.pitch, tile: &tile, channels: channels.clone() };
            with_registers!(|isa| plan.windows.fold(isa, dx, &patches));
        }
        Ok(())
    };
    let items = plan.tiles() / plan.cuts * plan.blocks;
    // SAFETY: an item writes its own channels of `dx`, which `ops` keeps apart from the inputs.
    unsafe { plan.for_items([items, plan.work().saturating_mul(plan.cuts), 0], &one_block) }
}

/// Without strides, the input's gradient is a convolution of `dy`, with the filters as its channels.
fn conv_backwards<T: Real>(
    dx: GridMut<T>,
    filter: Grid<T>,
    dy: Grid<T>,
    backwards: &Sweep,
    flip: bool,
) -> Result<()> {
    let (channels, filters, taps) =
        (backwards.output.channels(), backwards.input.channels(), backwards.taps);
    let with_exchanged = |room: RowMut<T>| {
        let exchanged = room.as_grid(backwards.groups * channels, filters * taps);
        for row in 0..filter.rows() {
            let (top, left) = (row / filters * channels, row % filters * taps);
            let windows = filter.row(row).as_grid(channels, taps);
            copy(exchanged.block(top..top + channels, left..left + taps), windows);
        }
        conv(dx, dy, exchanged.read_only(), backwards, !flip)
    };
    // SAFETY: the copies come first.
    unsafe { workspace::with_heap(filter.rows() * filter.cols(), with_exchanged) }
}

/// The tiles are cut into parts, whose sums are added in order at the end.
pub fn conv_grad_filter<T: Real>(
    d_filter: GridMut<T>,
    x: Grid<T>,
    dy: Grid<T>,
    sweep: &Sweep,
    flip: bool,
) -> Result<()> {
    if x.rows() == 0 || direct::suits(x, d_filter, dy) {
        map(Fill, d_filter, [], [0.0]);
        direct::for_products(x.rows(), sweep, flip, &|[i, w, o]| {
            add_product(d_filter, w, [(x, i), (dy, o)])
        });
        return Ok(());
    }
    if depthwise::suits(sweep) {
        let plan = depthwise::Plan::new::<T>(sweep, flip)?;
        let (most_parts, tiles) = (PIECES.div_ceil(plan.blocks()), x.rows() * plan.cuts());
        let parts =
            most_parts.min(tiles).min(plan.work().saturating_mul(tiles).div_ceil(PARALLEL_WORK));
        return in_parts(d_filter, [parts, most_parts], &|sum_of| {
            plan.grad_filter(parts, sum_of, x, dy)
        });
    }
    let plan = Plan::new::<T>(sweep, flip, x.rows(), GRADIENT_ROWS);
    let group_filters = sweep.output.channels();
    let most_parts =
        (PIECES / sweep.groups / plan.blocks.max(d_filter.cols() / GRADIENT_ROWS)).max(1);
    let tile_work = plan.work().saturating_mul(plan.tiles());
    let parts = most_parts.min(plan.tiles().div_ceil(4)).min(tile_work.div_ceil(PARALLEL_WORK));
    in_parts(d_filter, [parts, most_parts], &|sum_of| {
        let one_piece = |group: usize, item: usize, [cells, joined, sum]: [RowMut<T>; 3]| {
            let (x, dy) = (plan.cols_of(group, x), plan.cols_of(group, dy));
            let (part, channels) = (item / plan.blocks, plan.block(item % plan.blocks));
            let (taps, tiles) =
                (plan.taps_of(&channels), workspace::share(part, parts, plan.tiles()));
            // The sum is transposed, so that the product packs `dy` and not the larger patches.
            let c = sum.as_grid(taps.len(), group_filters);
            for index in tiles.clone() {
                let tile = plan.tile(index);
                let patches =
                    Patches { cells, width: plan.pitch, tile: &tile, channels: channels.clone() };
                with_registers!(|isa| plan.windows.unfold(isa, &patches, x));
                let a = Factor::of(cells.as_grid(taps.len(), plan.pitch).col_range(0..tile.cols()));
                let b = Factor::of(plan.gather(joined, dy, &tile)).transposed();
                gemm::multiply(c, a, b, beta(index == tiles.start));
            }
            transpose(plan.rows_of(group, sum_of(part)).col_range(taps), c.read_only())
        };
        let sum_cells = plan.channels * sweep.taps * group_filters;
        // SAFETY: a piece writes its own columns of its own part's sum, and first overwrites them.
        unsafe { plan.for_items([parts * plan.blocks, tile_work / parts, sum_cells], &one_piece) }
    })
}

type SumOf<'a, 's, T> = &'a dyn Fn(usize) -> GridMut<'s, T>;

/// Lets `write` overwrite a sum for each part, and adds them up.
fn in_parts<T: Real>(
    total: GridMut<T>,
    [parts, most_parts]: [usize; 2],
    write: &dyn Fn(SumOf<T>) -> Result<()>,
) -> Result<()> {
    let rows = total.rows();
    let with_sums = |sums: RowMut<T>| {
        let sums = sums.as_grid((parts - 1) * rows, total.cols());
        let sum_of = |part: usize| {
            part.checked_sub(1).map_or(total, |k| sums.row_range(k * rows..(k + 1) * rows))
        };
        write(&sum_of)?;
        for part in 1..parts {
            map(Add, total, [total, sum_of(part)].map(GridMut::read_only), [1.0, 1.0]);
        }
        Ok(())
    };
    // SAFETY: each sum is written before it is added. The room is the same for any batch.
    unsafe { workspace::with_heap((most_parts - 1) * rows * total.cols(), with_sums) }
}
