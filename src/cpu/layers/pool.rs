//! Pooling, one line of outputs at a time: the input lines under it are reduced to one, and the
//! windows along that. Both passes use whole vectors, whatever the stride.

use super::workspace;
use crate::cpu::fold::{self, Compensated};
use crate::cpu::grid::{Grid, Row};
use crate::cpu::isa::with_simd;
use crate::cpu::pool::for_ranges;
use crate::cpu::real::Real;
use crate::cpu::vector::{At, MAX_LANES, Mask, Simd, Vector, for_vectors, lanes};
use crate::error::Result;
use crate::ops::layers::pool::PoolMode;
use crate::ops::layers::shape::Sweep;

/// A place in a plane rides in a float lane as the bits of the least normal number plus its index.
/// Up to this many stay finite, and so compare as the indices do.
pub const MAX_RANKED_CELLS: usize = 1 << 30;

/// One cell of one window, in the pool's units of work.
const TAP_WORK: usize = 8;

/// A partial result, and what must travel with it.
type Pair<T, S> = [Vector<T, S>; 2];

trait Reduction {
    /// The pair that changes no result, which stands for the padding.
    const NEUTRAL: [f64; 2];

    /// The pairs of single cells, of which the first is at `index` in its plane.
    #[inline(always)]
    fn of<T: Real, S: Simd>(cells: Vector<T, S>, _index: usize) -> Pair<T, S> {
        [cells, cells.constant(0.0)]
    }

    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S>;

    fn result<T: Real, S: Simd>(pair: Pair<T, S>) -> Vector<T, S>;
}

struct Sum;

impl Reduction for Sum {
    const NEUTRAL: [f64; 2] = [0.0, 0.0];

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        let merged = Compensated { sum: a[0], error: a[1] + b[1] }.plus(b[0]);
        [merged.sum, merged.error]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([sum, error]: Pair<T, S>) -> Vector<T, S> {
        Compensated { sum, error }.total()
    }
}

/// Whether `a` is greater than `b`, where NaN is above every number.
#[inline(always)]
fn beats<T: Real, S: Simd>(a: Vector<T, S>, b: Vector<T, S>) -> Mask<T, S> {
    a.gt(b) | (!a.eq(a) & b.eq(b))
}

struct Max;

impl Reduction for Max {
    const NEUTRAL: [f64; 2] = [f64::NEG_INFINITY, 0.0];

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        [beats(b[0], a[0]).select(b[0], a[0]), a[1]]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([max, _]: Pair<T, S>) -> Vector<T, S> {
        max
    }
}

struct PlaceOfMax;

impl PlaceOfMax {
    #[inline(always)]
    fn origin<T: Real>() -> u64 {
        1 << T::FRACTION_BITS
    }
}

impl Reduction for PlaceOfMax {
    const NEUTRAL: [f64; 2] = [f64::NEG_INFINITY, f64::INFINITY];

    #[inline(always)]
    fn of<T: Real, S: Simd>(cells: Vector<T, S>, index: usize) -> Pair<T, S> {
        let steps: [T; MAX_LANES] = std::array::from_fn(|lane| T::with_bits(lane as u64));
        let first = Vector::splat(cells.simd(), T::with_bits(Self::origin::<T>() + index as u64));
        [cells, first.add_bits(Vector::from_slice(cells.simd(), &steps))]
    }

    #[inline(always)]
    fn merge<T: Real, S: Simd>(a: Pair<T, S>, b: Pair<T, S>) -> Pair<T, S> {
        let wins = beats(b[0], a[0]) | (!beats(a[0], b[0]) & b[1].lt(a[1]));
        [wins.select(b[0], a[0]), wins.select(b[1], a[1])]
    }

    #[inline(always)]
    fn result<T: Real, S: Simd>([_, place]: Pair<T, S>) -> Vector<T, S> {
        place
    }
}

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

/// The cells of a padded line, with room for a vector that starts at its end.
fn line_cells(sweep: &Sweep) -> usize {
    sweep.axes[2].input + 2 * sweep.axes[2].padding + MAX_LANES
}

/// Passes one channel of one sample from each tensor, with two lines that are padded for `R`.
fn for_planes<T: Real, R: Reduction, const N: usize>(
    tensors: [Grid<T>; N],
    sweep: &Sweep,
    body: impl Fn([Row<T>; N], [Row<T>; 2]) + Sync,
) -> Result<()> {
    let (channels, cells) = (sweep.input.channels(), line_cells(sweep));
    let work = sweep.output.plane().saturating_mul(sweep.taps + 4).saturating_mul(TAP_WORK);
    let sizes = tensors.map(|tensor| tensor.cols() / channels);
    workspace::for_ranges(tensors[0].rows() * channels, work, 2 * cells, &|planes, scratch| {
        let pairs = [scratch.first(cells), scratch.slice(cells..2 * cells)];
        for (line, neutral) in pairs.into_iter().zip(R::NEUTRAL) {
            (0..cells).for_each(|cell| line.set(cell, T::of(neutral)));
        }
        for plane in planes {
            let (sample, channel) = (plane / channels, plane % channels);
            let cut = |k: usize| tensors[k].row(sample).as_grid(channels, sizes[k]).row(channel);
            body(std::array::from_fn(cut), pairs);
        }
        Ok(())
    })
}

/// Calls `emit(output, cells in its window, result)` for each window over the plane `x`, in order.
#[inline(always)]
fn reduce<T: Real, R: Reduction, S: Simd>(
    simd: S,
    sweep: &Sweep,
    x: Row<T>,
    [values, companions]: [Row<T>; 2],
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
                let at = at.moved_to(width.padding + at.index);
                values.store(at, pair[0]);
                companions.store(at, pair[1])
            });
            let mut col = 0;
            while col < width.output {
                let at = At::full(simd, col * width.stride);
                let mut pair = [values.load(at), companions.load(at)];
                for tap in 1..width.window {
                    let at = at.moved_to(at.index + tap);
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

/// Whether one window covers the whole plane, as in global pooling.
fn is_global(sweep: &Sweep) -> bool {
    sweep.axes.iter().all(|axis| axis.output == 1 && axis.covered(0).len() == axis.input)
}

fn global_average<T: Real>(y: Grid<T>, x: Grid<T>, plane: usize) -> Result<()> {
    for_ranges(x.rows(), x.cols() * TAP_WORK, |samples| {
        with_simd!(|simd| for sample in samples {
            let (y, planes) = (y.row(sample), x.row(sample).as_grid(y.cols(), plane));
            for channel in 0..y.len() {
                let x = planes.row(channel);
                let sum = fold::sum(
                    simd,
                    [x],
                    #[inline(always)]
                    |[x], at| x.load(at),
                );
                y.set(channel, shared_by(sum, x.len()));
            }
        });
    });
    Ok(())
}

fn global_average_grad<T: Real>(dx: Grid<T>, dy: Grid<T>, plane: usize) -> Result<()> {
    for_ranges(dx.rows(), dx.cols() * TAP_WORK, |samples| {
        for sample in samples {
            let (planes, dy) = (dx.row(sample).as_grid(dy.cols(), plane), dy.row(sample));
            for channel in 0..dy.len() {
                let (dx, share) = (planes.row(channel), shared_by(dy.get(channel), plane));
                (0..dx.len()).for_each(move |cell| dx.set(cell, share));
            }
        }
    });
    Ok(())
}

pub fn pool<T: Real>(y: Grid<T>, x: Grid<T>, sweep: &Sweep, mode: PoolMode) -> Result<()> {
    match mode {
        PoolMode::Max => for_planes::<T, Max, 2>([y, x], sweep, |[y, x], pairs| {
            let emit = |output, _, max| y.set(output, max);
            with_simd!(|simd| reduce::<T, Max, _>(simd, sweep, x, pairs, emit));
        }),
        PoolMode::Average if is_global(sweep) => global_average(y, x, sweep.input.plane()),
        PoolMode::Average => for_planes::<T, Sum, 2>([y, x], sweep, |[y, x], pairs| {
            let emit = |output, cells, sum| y.set(output, shared_by(sum, cells));
            with_simd!(|simd| reduce::<T, Sum, _>(simd, sweep, x, pairs, emit));
        }),
    }
}

pub fn pool_grad<T: Real>(
    dx: Grid<T>,
    x: Grid<T>,
    dy: Grid<T>,
    sweep: &Sweep,
    mode: PoolMode,
) -> Result<()> {
    match mode {
        PoolMode::Max => {
            for_planes::<T, PlaceOfMax, 3>([dx, x, dy], sweep, |[dx, x, dy], pairs| {
                let emit = |output, _, place: T| {
                    let index = (place.bits() - PlaceOfMax::origin::<T>()) as usize;
                    dx.set(index, dx.get(index) + dy.get(output));
                };
                dx.clear();
                with_simd!(|simd| reduce::<T, PlaceOfMax, _>(simd, sweep, x, pairs, emit));
            })
        }
        PoolMode::Average if is_global(sweep) => global_average_grad(dx, dy, sweep.input.plane()),
        PoolMode::Average => for_planes::<T, Sum, 2>([dx, dy], sweep, |[dx, dy], [line, _]| {
            dx.clear();
            with_simd!(|simd| spread(simd, sweep, dx, dy, line));
        }),
    }
}

/// Adds an equal share of each `dy` to the cells of its window: along one line, then to every line.
#[inline(always)]
fn spread<T: Real, S: Simd>(simd: S, sweep: &Sweep, dx: Row<T>, dy: Row<T>, padded: Row<T>) {
    let [depth, height, width] = sweep.axes;
    let dy = dy.as_grid(depth.output * height.output, width.output);
    let shares = padded.slice(width.padding..width.padding + width.input);
    for slab in 0..depth.output {
        for line in 0..height.output {
            let (lines, dy) =
                (Lines::under(sweep, slab, line), dy.row(slab * height.output + line));
            shares.clear();
            for col in 0..width.output {
                let cells = width.covered(col);
                let share = shared_by(dy.get(col), lines.left * cells.len());
                cells.for_each(|cell| shares.set(cell, shares.get(cell) + share));
            }
            for start in lines {
                let dx = dx.slice(start..start + width.input);
                for_vectors!(at: T, simd, 0..width.input => dx.store(at, dx.load(at) + shares.load(at)));
            }
        }
    }
}
