//! The element-wise engine: strides, broadcasting, tails, streaming and threads for any formula.

mod line;

use line::{Line, Source};

use super::formulas::{self, Formula};
use super::grid::Grid;
use super::isa::with_simd;
use super::real::Real;
use super::vector::{Simd, each, for_vectors};
use super::{far, memory, pool, scratch};
use crate::error::Result;

/// A single row up to this long is over before any planning could pay.
pub const SHORT: usize = 128;

/// Narrow rows are joined into rows of about this many cells.
const JOINED: usize = 1024;

/// `y = formula(inputs, scalars)`. An input with one row or one column is repeated.
#[inline(always)]
pub fn map<T: Real, F: Formula<N, K>, const N: usize, const K: usize>(
    _: F,
    y: Grid<T>,
    inputs: [Grid<T>; N],
    scalars: [f64; K],
) {
    let (len, scalars) = (y.cols(), each(scalars, T::of));
    if y.rows() == 1 && len <= SHORT {
        let (y, inputs) = (y.row(0), each(inputs, |x| x.row(0)));
        return with_simd!(move |simd| {
            let sources =
                each(inputs, |x| Source::new(x, y.len(), F::BROADCASTS && x.len() != y.len()));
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
        let columns = each(self.inputs, |x| F::BROADCASTS && x.cols() != self.y.cols());
        let (none, last) = ([false; N], std::array::from_fn(|k| k + 1 == N));
        // The common cases are compiled apart, to spare each vector a branch. Streaming hides that.
        if !F::BROADCASTS || !STREAMS && columns == none {
            self.rows::<F, S, K, STREAMS>(simd, scalars, none);
        } else if !STREAMS && (N == 1 || columns == last) {
            self.rows::<F, S, K, STREAMS>(simd, scalars, last);
        } else {
            self.rows::<F, S, K, STREAMS>(simd, scalars, columns);
        }
    }

    /// `columns` says which inputs have one cell for each row.
    #[inline(always)]
    fn rows<F: Formula<N, K>, S: Simd, const K: usize, const STREAMS: bool>(
        &self,
        simd: S,
        scalars: [T; K],
        columns: [bool; N],
    ) {
        let (y, width, ks) = (self.y, self.y.cols(), std::array::from_fn(|k| k));
        let inputs: [_; N] =
            each(ks, |k| self.inputs[k].block(0..y.rows(), 0..if columns[k] { 1 } else { width }));
        for row in 0..y.rows() {
            let sources = each(ks, |k| Source::new(inputs[k].row(row), width, columns[k]));
            Line::<T, F, N, K>::new(y.row(row), sources, scalars).write::<S, STREAMS>(simd);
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
