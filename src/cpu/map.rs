//! The element-wise engine: strides, broadcasting, tails, streaming and threads for any formula.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use super::formulas::{self, Formula};
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::real::Real;
use super::vector::{At, Simd, Vector, each, for_vectors, lanes};
use super::{memory, pool, scratch};
use crate::error::Result;

/// An output this large would only push the inputs out of the cache, so it is written past it. That
/// also saves reading each of its lines first, a third of the traffic of a copy.
const STREAMING_BYTES: usize = 24 << 20;

/// A single row up to this long is over before any planning could pay.
const SHORT: usize = 128;

/// Narrow rows are joined into rows of about this many cells.
const JOINED: usize = 1024;

/// Whether to stream an output that is not also an input.
#[inline(always)]
pub fn worth_streaming<T: Real>(y: Grid<T>) -> bool {
    // Short rows with padding have too few whole cache lines.
    y.rows() * y.cols() * size_of::<T>() >= STREAMING_BYTES && (y.cols() >= 256 || y.is_packed())
}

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
        return with_simd!(|simd| {
            let line = Line::<T, F, N, K>::new(y, each(inputs, Source::Cells), scalars);
            for_vectors!(at: T, simd, 0..y.len() => y.store(at, line.apply(at)));
        });
    }
    let work = (1 + N + F::EFFORT) * size_of::<T>();
    plan(y, inputs, work, &move |tile| with_simd!(|simd| tile.run::<F, _, K>(simd, scalars)));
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
    let streams = worth_streaming(y) && inputs.iter().all(|x| x.as_ptr() != y.as_ptr());
    let run = |y: Grid<T>, inputs: [Grid<T>; N]| {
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
    let mut buffers = [const { MaybeUninit::<[T; JOINED]>::uninit() }; N];
    let mut joined = inputs;
    for (x, buffer) in joined.iter_mut().zip(&mut buffers) {
        *x = if x.rows() == 1 {
            let copies = scratch::zeroed_prefix(buffer, group * cols);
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
    fn run<F: Formula<N, K>, S: Simd, const K: usize>(&self, simd: S, scalars: [T; K]) {
        let Self { y, inputs, streams } = *self;
        let width = y.cols();
        if F::BROADCASTS && inputs.iter().any(|x| x.cols() != width) {
            for row in 0..y.rows() {
                let source = |x: Grid<T>| match x.cols() {
                    1 => Source::Constant(x.get(row, 0)),
                    _ => Source::Cells(x.row(row).first(width)),
                };
                Line::<T, F, N, K>::new(y.row(row), each(inputs, source), scalars)
                    .write(simd, streams);
            }
        } else {
            let inputs = each(inputs, |x| x.block(0..y.rows(), 0..width));
            for row in 0..y.rows() {
                let sources = each(inputs, |x| Source::Cells(x.row(row)));
                Line::<T, F, N, K>::new(y.row(row), sources, scalars).write(simd, streams);
            }
        }
        if streams {
            memory::end_streaming();
        }
    }
}

/// What one input contributes to one row.
#[derive(Clone, Copy)]
enum Source<T> {
    Cells(Row<T>),
    Constant(T),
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
            |source| match source {
                Source::Cells(row) => row.load(at),
                Source::Constant(value) => Vector::splat(at.simd, value),
            },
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

    #[inline(always)]
    fn write<S: Simd>(self, simd: S, streams: bool) {
        let (y, len, width) = (self.y, self.y.len(), lanes::<T, S>(simd));
        if len < width {
            let at = At::tail(simd, 0..len);
            return y.store(at, self.apply(at));
        }
        // The edges are whole vectors that overlap the middle, which is cheaper than partial ones. They
        // are read first and written last, in case the output is an input.
        let (first, last) = (At::full(simd, 0), At::full(simd, len - width));
        let aligns = streams || F::EFFORT == 0 && len >= 16 * width;
        let mut done = if aligns { y.cells_before_aligned(size_of::<Vector<T, S>>()) } else { 0 };
        let (head, tail) =
            (if done > 0 { Some(self.apply(first)) } else { None }, self.apply(last));
        // A long formula is bound by its latency, which two registers at a time halve.
        done = match F::EFFORT {
            0 => self.write_blocks::<S, 4>(simd, done, streams),
            _ => self.write_blocks::<_, 1>(simd.interleaved(), done, streams),
        };
        while done < last.index {
            let at = At::full(simd, done);
            y.store(at, self.apply(at));
            done += width;
        }
        if let Some(head) = head {
            y.store(first, head);
        }
        y.store(last, tail);
    }

    /// Writes from `done` on in blocks of `BLOCK` vectors, and returns where it stopped.
    #[inline(always)]
    fn write_blocks<S: Simd, const BLOCK: usize>(
        self,
        simd: S,
        mut done: usize,
        streams: bool,
    ) -> usize {
        let width = lanes::<T, S>(simd);
        while done + BLOCK * width <= self.y.len() {
            let cells = done..done + BLOCK * width;
            let part = |source| match source {
                Source::Cells(row) => Source::Cells(row.slice(cells.clone())),
                constant => constant,
            };
            let block =
                Self { y: self.y.slice(cells.clone()), sources: each(self.sources, part), ..self };
            for vector in 0..BLOCK {
                let at = At::full(simd, vector * width);
                let value = block.apply(at);
                if streams { block.y.stream(at, value) } else { block.y.store(at, value) }
            }
            done = cells.end;
        }
        done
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
