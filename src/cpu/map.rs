//! The element-wise engine: strides, broadcasting, tails, streaming and threads for any formula.

use std::marker::PhantomData;

use super::formulas::{self, Formula};
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::memory::line_cells;
use super::real::Real;
use super::vector::{At, MAX_LANES, Simd, Vector, each, for_vectors, lanes};
use super::{far, memory, pool, scratch};
use crate::error::Result;

/// A single row up to this long is over before any planning could pay.
pub const SHORT: usize = 128;

/// Narrow rows are joined into rows of about this many cells.
const JOINED: usize = 1024;

/// The vectors in one turn of the loop for a short formula.
const BLOCK: usize = 4;

/// `y = formula(inputs, scalars)`. An input with one row or one column is repeated.
#[inline(always)]
pub fn map<T: Real, F: Formula<N, K>, const N: usize, const K: usize>(
    _: F,
    y: Grid<T>,
    inputs: [Grid<T>; N],
    scalars: [f64; K],
) {
    let (len, scalars) = (y.cols(), each(scalars, T::of));
    if y.rows() == 1 && len <= SHORT && inputs.iter().all(|x| x.cols() == len) {
        let (y, inputs) = (y.row(0), each(inputs, |x| x.row(0)));
        return with_simd!(move |simd| {
            let sources = each(inputs, |x| Source::cells(x.first(y.len())));
            let line = Line::<T, F, N, K>::new(y, sources, scalars);
            for_vectors!(at: T, simd, 0..y.len() => y.store(at, line.apply(at)));
        });
    }
    let work = (1 + N + F::EFFORT) * size_of::<T>();
    plan(y, inputs, work, &move |tile| match tile.streams {
        false => with_simd!(|simd| tile.run::<F, _, K, false>(simd, scalars)),
        true => with_simd!(|simd| tile.run::<F, _, K, true>(simd, scalars)),
    });
}

/// A rectangle of the output with the same rectangle of each input, or with its one column.
struct Tile<T, const N: usize> {
    y: Grid<T>,
    inputs: [Grid<T>; N],
    streams: bool,
}

type Kernel<'a, T, const N: usize> = dyn Fn(&Tile<T, N>) + Sync + 'a;

/// Makes the rows as long as it can, and shares them out. It is the same for every formula.
#[inline(never)]
fn plan<T: Real, const N: usize>(
    y: Grid<T>,
    inputs: [Grid<T>; N],
    work: usize,
    kernel: &Kernel<'_, T, N>,
) {
    let (rows, cols) = (y.rows(), y.cols());
    if rows == 0 || cols == 0 {
        return;
    }
    let is_in_place = inputs.iter().any(|x| x.as_ptr() == y.as_ptr());
    let bytes = y.bytes() + inputs.iter().map(|x| x.bytes()).sum::<usize>();
    let run = |y: Grid<T>, inputs: [Grid<T>; N]| {
        let streams = !is_in_place && far::worth_streaming(y, bytes);
        pool::for_tiles(y.rows(), y.cols(), work, |rows, cols| {
            let part = |x: Grid<T>| {
                x.repeated(y.rows())
                    .block(rows.clone(), if x.cols() == 1 { 0..1 } else { cols.clone() })
            };
            kernel(&Tile {
                y: y.block(rows.clone(), cols.clone()),
                inputs: each(inputs, part),
                streams,
            });
            if streams {
                memory::end_streaming();
            }
        });
    };
    let all_packed = y.is_packed() && inputs.iter().all(|x| x.is_packed());
    if all_packed && inputs.iter().all(|x| [rows * cols, 1].contains(&(x.rows() * x.cols()))) {
        return run(y.flattened(), each(inputs, Grid::flattened));
    }
    let group = JOINED / cols / 16 * 16;
    if !(all_packed && group > 0 && rows >= 8 * group && inputs.iter().all(|x| x.cols() == cols)) {
        return run(y, inputs);
    }
    // A narrow row that repeats is written out `group` times over, to match that many rows of `y`.
    let mut buffers = [const { scratch::Stack::<T, JOINED>::new() }; N];
    let mut joined = inputs;
    for (x, buffer) in joined.iter_mut().zip(&mut buffers) {
        *x = if x.rows() == 1 {
            let copies = buffer.zeroed(group * cols);
            copies.iter_mut().zip((0..cols).cycle()).for_each(|(copy, col)| *copy = x.get(0, col));
            Grid::over(copies, 1, group * cols)
        } else {
            x.joined(group)
        };
    }
    run(y.joined(group), joined);
    let rest = |x: Grid<T>| x.repeated(rows).block(rows / group * group..rows, 0..cols);
    run(rest(y), each(inputs, rest));
}

impl<T: Real, const N: usize> Tile<T, N> {
    #[inline(always)]
    fn run<F: Formula<N, K>, S: Simd, const K: usize, const STREAMS: bool>(
        &self,
        simd: S,
        scalars: [T; K],
    ) {
        let Self { y, inputs, .. } = *self;
        let width = y.cols();
        if F::BROADCASTS && inputs.iter().any(|x| x.cols() != width) {
            let mut cells = [[T::ZERO; BLOCK * MAX_LANES]; N];
            let blocks = Grid::over(cells.as_flattened_mut(), N, BLOCK * MAX_LANES);
            for row in 0..y.rows() {
                let sources = each(
                    std::array::from_fn(|k| k),
                    #[inline(always)]
                    |k| match inputs[k].cols() {
                        1 => Source::constant(simd, inputs[k].get(row, 0), blocks.row(k)),
                        _ => Source::cells(inputs[k].row(row)),
                    },
                );
                Line::<T, F, N, K>::new(y.row(row), sources, scalars).write::<S, STREAMS>(simd);
            }
        } else {
            let inputs = each(inputs, |x| x.block(0..y.rows(), 0..width));
            for row in 0..y.rows() {
                let sources = each(inputs, |x| Source::cells(x.row(row)));
                Line::<T, F, N, K>::new(y.row(row), sources, scalars).write::<S, STREAMS>(simd);
            }
        }
    }
}

/// What one input contributes to one row. Cell `i` is `cells[i & mask]`, which needs no branch.
#[derive(Clone, Copy)]
struct Source<T> {
    cells: Row<T>,
    mask: usize,
}

impl<T: Real> Source<T> {
    #[inline(always)]
    fn cells(cells: Row<T>) -> Self {
        Self { cells, mask: usize::MAX }
    }

    /// Fills `block` with the value, to be read again at every position.
    #[inline(always)]
    fn constant<S: Simd>(simd: S, value: T, block: Row<T>) -> Self {
        let len = (BLOCK * lanes::<T, S>(simd)).max(line_cells::<T>());
        for_vectors!(at: T, simd, 0..len => block.store(at, Vector::splat(simd, value)));
        Self { cells: block, mask: 0 }
    }

    /// No more cells than a constant has.
    #[inline(always)]
    fn block(self, start: usize, len: usize) -> Self {
        let start = start & self.mask;
        Self::cells(self.cells.slice(start..start + len))
    }
}

/// One row of the output, and what it is made of.
#[derive(Clone, Copy)]
struct Line<T, F, const N: usize, const K: usize> {
    y: Row<T>,
    sources: [Source<T>; N],
    scalars: [T; K],
    formula: PhantomData<F>,
}

impl<T: Real, F: Formula<N, K>, const N: usize, const K: usize> Line<T, F, N, K> {
    #[inline(always)]
    fn new(y: Row<T>, sources: [Source<T>; N], scalars: [T; K]) -> Self {
        Self { y, sources, scalars, formula: PhantomData }
    }

    #[inline(always)]
    fn apply<S: Simd>(self, at: At<T, S>) -> Vector<T, S> {
        let cells = each(
            self.sources,
            #[inline(always)]
            |source| source.cells.load(at.moved_to(at.index & source.mask)),
        );
        F::apply(
            cells,
            each(
                self.scalars,
                #[inline(always)]
                |value| Vector::splat(at.simd, value),
            ),
        )
    }

    /// A few vectors from `start` on, with their bounds checked once.
    #[inline(always)]
    fn block(self, start: usize, len: usize) -> Self {
        let sources = each(
            self.sources,
            #[inline(always)]
            |source| source.block(start, len),
        );
        Self { y: self.y.slice(start..start + len), sources, ..self }
    }

    #[inline(always)]
    fn write<S: Simd, const STREAMS: bool>(self, simd: S) {
        if STREAMS { self.stream(simd) } else { self.store(simd) }
    }

    #[inline(always)]
    fn prefetch(self, index: usize) {
        for source in self.sources {
            source.cells.prefetch_at(index & source.mask, far::LEAD_BYTES);
        }
    }

    #[inline(always)]
    fn store<S: Simd>(self, simd: S) {
        let (y, len, width) = (self.y, self.y.len(), lanes::<T, S>(simd));
        if len < width {
            let at = At::tail(simd, 0..len);
            return y.store(at, self.apply(at));
        }
        // An edge is a whole vector that overlaps its neighbour, which is cheaper than a partial one.
        // It is read before the neighbour is written, in case the output is an input, but no sooner:
        // a read out of order would upset the hardware's prefetching.
        let (last, mut done) = (At::full(simd, len - width), 0);
        let aligned = At::full(simd, y.cells_before_aligned(size_of::<Vector<T, S>>()));
        if F::EFFORT == 0 && aligned.index > 0 && len >= 4 * BLOCK * width {
            let head = self.apply(At::full(simd, 0));
            y.store(aligned, self.apply(aligned));
            y.store(At::full(simd, 0), head);
            done = aligned.index + width;
        }
        while F::EFFORT == 0 && done + BLOCK * width <= last.index {
            done = self.store_block(simd, done);
        }
        let tail = self.apply(last);
        if F::EFFORT == 0 && done + BLOCK * width <= len {
            done = self.store_block(simd, done);
        }
        while done < last.index {
            let at = At::full(simd, done);
            if F::EFFORT > 0 {
                self.prefetch(done);
            }
            y.store(at, self.apply(at));
            done += width;
        }
        y.store(last, tail);
    }

    /// Returns where the block ends.
    #[inline(always)]
    fn store_block<S: Simd>(self, simd: S, start: usize) -> usize {
        let len = BLOCK * lanes::<T, S>(simd);
        let block = self.block(start, len);
        for_vectors!(at: T, simd, 0..len => block.y.store(at, block.apply(at)));
        start + len
    }

    #[inline(always)]
    fn stream<S: Simd>(self, simd: S) {
        let (line, (lines, edges)) = (line_cells::<T>(), far::split(self.y));
        for start in lines.step_by(line) {
            let block = self.block(start, line);
            block.prefetch(0);
            block.y.stream(
                simd,
                #[inline(always)]
                |at| block.apply(at),
            );
        }
        for edge in edges {
            for_vectors!(at: T, simd, edge => self.y.store(at, self.apply(at)));
        }
    }
}

/// The one operation of mixed types: a float mask over doubles, widened a piece at a time.
pub fn narrow_mask<T: Real>(y: Grid<T>, x: Grid<T>, mask: Grid<f32>) -> Result<()> {
    const PIECE: usize = 256;
    pool::for_tiles(y.rows(), y.cols(), 3 * size_of::<T>(), |rows, cols| {
        let mut wide = [T::ZERO; PIECE];
        for row in rows {
            for start in cols.clone().step_by(PIECE) {
                let piece = start..cols.end.min(start + PIECE);
                let narrow = mask.row(row).slice(piece.clone());
                for (col, wide) in wide[..narrow.len()].iter_mut().enumerate() {
                    *wide = T::of(narrow.get(col).into());
                }
                let [y, x] = [y, x].map(|grid| grid.block(row..row + 1, piece.clone()));
                map(formulas::Mask, y, [x, Grid::over(&mut wide, 1, narrow.len())], []);
            }
        }
    });
    Ok(())
}
