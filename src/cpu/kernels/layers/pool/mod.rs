//! Pooling, one line of outputs at a time: the input lines under it are reduced to one, and the
//! windows along that. Both passes use whole vectors, whatever the stride.

mod reduction;
mod small_max;

use std::ops::Range;

pub use reduction::MAX_RANKED_CELLS;
use reduction::{Max, PlaceOfMax, Reduction, Sum};

use crate::base::error::Result;
use crate::base::settings::pool::{Pool, PoolMode};
use crate::base::settings::shape::Sweep;
use crate::cpu::engines::{fold, parallel, workspace};
use crate::cpu::grid::{Grid, GridMut, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, MAX_LANES, Real, Simd, for_vectors, lanes};

/// One cell of one window, in the pool's units of work.
const TAP_WORK: usize = 8;

/// Where the input lines under one line of outputs start in their plane.
#[derive(Clone, Copy)]
struct Lines {
    next: usize,
    left: usize,
    left_in_slab: usize,
    per_slab: usize,
    width: usize,
    /// From the end of the lines in one slab to their start in the next.
    gap: usize,
}

impl Lines {
    #[inline(always)]
    fn under(sweep: &Sweep, slab: usize, line: usize) -> Self {
        let [depth, height, width] = &sweep.axes;
        let (slabs, lines, width) = (depth.covered(slab), height.covered(line), width.input);
        Self {
            next: (slabs.start * height.input + lines.start) * width,
            left: slabs.len() * lines.len(),
            left_in_slab: lines.len(),
            per_slab: lines.len(),
            width,
            gap: (height.input - lines.len()) * width,
        }
    }
}

impl Iterator for Lines {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let start = self.next;
        self.left = self.left.checked_sub(1)?;
        self.next += self.width;
        self.left_in_slab -= 1;
        if self.left_in_slab == 0 {
            (self.next, self.left_in_slab) = (self.next + self.gap, self.per_slab);
        }
        Some(start)
    }
}

/// The padding that is kept on each side of a line. No vector that touches the line reaches further.
const MARGIN: usize = MAX_LANES;

/// Passes one channel of one sample from each tensor, two lines whose margins are neutral for `R`, and
/// the first input's whole sample, with the place of that channel in it.
fn for_planes<T: Real, R: Reduction, const N: usize>(
    output: GridMut<T>,
    inputs: [Grid<T>; N],
    sweep: &Sweep,
    body: impl Fn(RowMut<T>, [Row<T>; N], [RowMut<T>; 2], (Row<T>, usize)) + Sync,
) -> Result<()> {
    let (channels, cells) = (sweep.input.channels(), sweep.axes[2].input + 2 * MARGIN);
    let (output_plane, input_planes) =
        (output.cols() / channels, inputs.map(|x| x.cols() / channels));
    let some_planes = |planes: Range<usize>, scratch: RowMut<T>| {
        let pairs = [scratch.first(cells), scratch.slice(cells..2 * cells)];
        for (line, neutral) in pairs.into_iter().zip(R::NEUTRAL) {
            (0..cells).for_each(|cell| line.set(cell, T::of(neutral)));
        }
        for plane in planes {
            let (sample, channel) = (plane / channels, plane % channels);
            let input =
                |k: usize| inputs[k].row(sample).as_grid(channels, input_planes[k]).row(channel);
            let output = output.row(sample).as_grid(channels, output_plane).row(channel);
            let around = (inputs[0].row(sample), channel * input_planes[0]);
            body(output, std::array::from_fn(input), pairs, around);
        }
        Ok(())
    };
    let taps: usize = sweep.axes.iter().map(|axis| axis.window.min(axis.input)).product();
    let work = sweep.output.plane().saturating_mul(taps + 4).saturating_mul(TAP_WORK);
    // SAFETY: an item writes its own plane of the output, which `ops` keeps apart from the inputs.
    unsafe { workspace::for_items(output.rows() * channels, work, 2 * cells, &some_planes) }
}

/// Calls `emit(output, cells in its window, result)` for each window over the plane `x`, in order.
#[inline(always)]
fn reduce<T: Real, R: Reduction, S: Simd>(
    simd: S,
    sweep: &Sweep,
    x: Row<T>,
    [values, companions]: [RowMut<T>; 2],
    mut emit: impl FnMut(usize, usize, T),
) {
    let [depth, height, width] = sweep.axes;
    let per_vector = (lanes::<T, S>(simd) - 1) / width.stride + 1;
    let mut output = 0;
    for slab in 0..depth.output {
        for line in 0..height.output {
            let lines = Lines::under(sweep, slab, line);
            for_vectors!(at: T, simd, 0..width.input => {
                let mut rest = lines;
                let first = rest.next().expect("every window covers a cell") + at.index;
                let mut pair = R::of(x.load(at.moved_to(first)), first);
                for start in rest {
                    let index = start + at.index;
                    pair = R::merge(pair, R::of(x.load(at.moved_to(index)), index));
                }
                let at = at.moved_to(MARGIN + at.index);
                values.store(at, pair[0]);
                companions.store(at, pair[1])
            });
            let mut col = 0;
            while col < width.output {
                // Only the taps that put some lane on the line: the others see nothing but padding.
                let start = MARGIN + col * width.stride;
                let first = start.saturating_sub(width.padding);
                let end = (start + width.window - width.padding).min(MARGIN + width.input);
                let at = At::full(simd, first);
                let mut pair = [values.load(at), companions.load(at)];
                for index in first + 1..end {
                    let at = at.moved_to(index);
                    pair = R::merge(pair, [values.load(at), companions.load(at)]);
                }
                let results = R::result(pair);
                for lane in 0..per_vector.min(width.output - col) {
                    let cells = lines.left * width.covered(col).len();
                    emit(output, cells, results.lanes()[lane * width.stride]);
                    (col, output) = (col + 1, output + 1);
                }
            }
        }
    }
}

/// The count fits an `i64`, which converts to a float in one instruction.
#[inline(always)]
fn shared_by<T: Real>(total: T, count: usize) -> T {
    total / T::of(count as i64 as f64)
}

/// What a mean divides by, given the cells of its window that are not padding.
fn divisor(sweep: &Sweep, settings: Pool) -> impl Fn(usize) -> usize + Copy {
    let least = if settings.count_padding { sweep.taps } else { 0 };
    move |cells| cells.max(least)
}

/// Whether one window covers the whole plane, as in global pooling.
fn is_global(sweep: &Sweep) -> bool {
    sweep.axes.iter().all(|axis| axis.output == 1 && axis.covered(0).len() == axis.input)
}

fn global_average<T: Real>(y: GridMut<T>, x: Grid<T>, [plane, divisor]: [usize; 2]) -> Result<()> {
    parallel::for_rows((y, x), x.rows(), x.cols() * TAP_WORK, |_, (y, x)| {
        with_simd!(|simd| for sample in 0..x.rows() {
            let (y, planes) = (y.row(sample), x.row(sample).as_grid(y.cols(), plane));
            for channel in 0..y.len() {
                let x = planes.row(channel);
                let sum = fold::sum(
                    simd,
                    x,
                    x.len(),
                    #[inline(always)]
                    |x, at| x.load(at),
                );
                y.set(channel, shared_by(sum, divisor));
            }
        });
    });
    Ok(())
}

fn global_average_grad<T: Real>(
    dx: GridMut<T>,
    dy: Grid<T>,
    [plane, divisor]: [usize; 2],
) -> Result<()> {
    parallel::for_rows((dx, dy), dx.rows(), dx.cols() * TAP_WORK, |_, (dx, dy)| {
        for sample in 0..dx.rows() {
            let (planes, dy) = (dx.row(sample).as_grid(dy.cols(), plane), dy.row(sample));
            for channel in 0..dy.len() {
                let (dx, share) = (planes.row(channel), shared_by(dy.get(channel), divisor));
                (0..dx.len()).for_each(move |cell| dx.set(cell, share));
            }
        }
    });
    Ok(())
}

pub fn pool<T: Real>(y: GridMut<T>, x: Grid<T>, sweep: &Sweep, settings: Pool) -> Result<()> {
    let (plane, divisor) = (sweep.input.plane(), divisor(sweep, settings));
    match settings.mode {
        PoolMode::Max => for_planes::<T, Max, 1>(y, [x], sweep, |y, [x], pairs, _| {
            let emit = |output, _, max| y.set(output, max);
            with_simd!(|simd| reduce::<T, Max, _>(simd, sweep, x, pairs, emit));
        }),
        PoolMode::Average if is_global(sweep) => global_average(y, x, [plane, divisor(plane)]),
        PoolMode::Average => for_planes::<T, Sum, 1>(y, [x], sweep, |y, [x], pairs, _| {
            let emit = |output, cells, sum| y.set(output, shared_by(sum, divisor(cells)));
            with_simd!(|simd| reduce::<T, Sum, _>(simd, sweep, x, pairs, emit));
        }),
    }
}

pub fn pool_grad<T: Real>(
    dx: GridMut<T>,
    x: Grid<T>,
    dy: Grid<T>,
    sweep: &Sweep,
    settings: Pool,
) -> Result<()> {
    let (plane, divisor) = (sweep.input.plane(), divisor(sweep, settings));
    match settings.mode {
        PoolMode::Max if small_max::suits(sweep) => {
            for_planes::<T, PlaceOfMax, 2>(dx, [x, dy], sweep, |dx, [_, dy], _, (x, origin)| {
                dx.clear();
                small_max::add_gradient(dx, x, origin, dy, sweep);
            })
        }
        PoolMode::Max => {
            for_planes::<T, PlaceOfMax, 2>(dx, [x, dy], sweep, |dx, [x, dy], pairs, _| {
                let emit = |output, _, place: T| {
                    let index = PlaceOfMax::index(place);
                    dx.set(index, dx.get(index) + dy.get(output));
                };
                dx.clear();
                with_simd!(|simd| reduce::<T, PlaceOfMax, _>(simd, sweep, x, pairs, emit));
            })
        }
        PoolMode::Average if is_global(sweep) => {
            global_average_grad(dx, dy, [plane, divisor(plane)])
        }
        PoolMode::Average => for_planes::<T, Sum, 1>(dx, [dy], sweep, |dx, [dy], [line, _], _| {
            dx.clear();
            with_simd!(|simd| spread(simd, sweep, dx, dy, line, divisor));
        }),
    }
}

/// Adds an equal share of each `dy` to the cells of its window: along one line, then to every line.
#[inline(always)]
fn spread<T: Real, S: Simd>(
    simd: S,
    sweep: &Sweep,
    dx: RowMut<T>,
    dy: Row<T>,
    line: RowMut<T>,
    divisor: impl Fn(usize) -> usize,
) {
    let [depth, height, width] = sweep.axes;
    let dy = dy.as_grid(depth.output * height.output, width.output);
    let shares = line.first(width.input);
    for slab in 0..depth.output {
        for line in 0..height.output {
            let (lines, dy) =
                (Lines::under(sweep, slab, line), dy.row(slab * height.output + line));
            shares.clear();
            for col in 0..width.output {
                let cells = width.covered(col);
                let share = shared_by(dy.get(col), divisor(lines.left * cells.len()));
                cells.for_each(|cell| shares.set(cell, shares.get(cell) + share));
            }
            for start in lines {
                let dx = dx.slice(start..start + width.input);
                for_vectors!(at: T, simd, 0..width.input => dx.store(at, dx.load(at) + shares.load(at)));
            }
        }
    }
}
