//! The element-wise engine: strides, broadcasting, tails, streaming and threads for any formula.

use std::ops::Range;

use super::formulas::{self, Formula};
use super::grid::{Grid, Row};
use super::isa::with_simd;
use super::real::Real;
use super::vector::{At, Simd, Vector, each, for_vectors};
use super::{memory, pool};
use crate::error::Result;

/// An output this large would only push the inputs out of the cache, so it is written past it. That
/// also saves reading each of its lines first, a third of the traffic of a copy.
const STREAMING_BYTES: usize = 24 << 20;

/// The vectors in a row from which aligning and unrolling a cheap formula pays.
const UNROLLED_FROM: usize = 24;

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
    mut y: Grid<T>,
    mut inputs: [Grid<T>; N],
    scalars: [f64; K],
) {
    if y.rows() == 0 || y.cols() == 0 {
        return;
    }
    let cells = y.rows() * y.cols();
    let flattens = |x: &Grid<T>| x.is_packed() && [cells, 1].contains(&(x.rows() * x.cols()));
    if y.rows() > 1 && y.is_packed() && inputs.iter().all(flattens) {
        (y, inputs) = (y.flattened(), inputs.map(Grid::flattened));
    }
    let call = Call {
        y,
        inputs: inputs.map(|x| x.repeated(y.rows())),
        scalars: scalars.map(T::of),
        streams: worth_streaming(y) && inputs.iter().all(|x| x.as_ptr() != y.as_ptr()),
    };
    pool::for_tiles(y.rows(), y.cols(), (1 + N + F::EFFORT) * size_of::<T>(), |rows, cols| {
        let call = &call;
        with_simd!(|simd| call.tile::<F, _>(simd, rows, cols));
    });
}

struct Call<T, const N: usize, const K: usize> {
    y: Grid<T>,
    inputs: [Grid<T>; N],
    scalars: [T; K],
    streams: bool,
}

/// What one input contributes to one row.
#[derive(Clone, Copy)]
enum Source<T: Real, S: Simd> {
    Cells(Row<T>),
    Constant(Vector<T, S>),
}

impl<T: Real, const N: usize, const K: usize> Call<T, N, K> {
    #[inline(always)]
    fn tile<F: Formula<N, K>, S: Simd>(&self, simd: S, rows: Range<usize>, cols: Range<usize>) {
        let Self { y, inputs, scalars, streams } = *self;
        let scalars = each(
            scalars,
            #[inline(always)]
            |value| Vector::splat(simd, value),
        );
        let (height, width) = (rows.len(), cols.len());
        let y = y.block(rows.clone(), cols.clone());
        let inputs = each(
            inputs,
            #[inline(always)]
            |x| {
                let repeats = F::BROADCASTS && x.cols() == 1;
                (x.block(rows.clone(), if repeats { 0..1 } else { cols.clone() }), repeats)
            },
        );
        for row in 0..height {
            let y = y.row(row).first(width);
            let sources = each(
                inputs,
                #[inline(always)]
                |(x, repeats)| match repeats {
                    true => Source::Constant(Vector::splat(simd, x.get(row, 0))),
                    false => Source::Cells(x.row(row).first(width)),
                },
            );
            if streams {
                let head = y.cells_before_aligned(size_of::<Vector<T, S>>());
                for cells in [0..head, head..width] {
                    for_vectors!(at: T, simd, cells => y.stream(at, F::apply(load(sources, at), scalars)));
                }
            } else {
                let is_long = F::EFFORT == 0 && width >= UNROLLED_FROM * Vector::<T, S>::LANES;
                let done =
                    if is_long { unrolled::<T, S, F, N, K>(simd, y, sources, scalars) } else { 0 };
                for_vectors!(at: T, simd, done..width => y.store(at, F::apply(load(sources, at), scalars)));
            }
        }
        if streams {
            memory::end_streaming();
        }
    }
}

/// Does all but the last few cells, four vectors at a time and with no store across two cache lines.
/// Returns how many are done.
#[inline(always)]
fn unrolled<T: Real, S: Simd, F: Formula<N, K>, const N: usize, const K: usize>(
    simd: S,
    y: Row<T>,
    sources: [Source<T, S>; N],
    scalars: [Vector<T, S>; K],
) -> usize {
    let lanes = Vector::<T, S>::LANES;
    let mut done = y.cells_before_aligned(size_of::<Vector<T, S>>());
    if done > 0 {
        let head = At::tail(simd, 0..done);
        y.store(head, F::apply(load(sources, head), scalars));
    }
    while done + 4 * lanes <= y.len() {
        let cells = done..done + 4 * lanes;
        let sources = each(
            sources,
            #[inline(always)]
            |source| match source {
                Source::Cells(row) => Source::Cells(row.slice(cells.clone())),
                constant => constant,
            },
        );
        for vector in 0..4 {
            let at = At::full(simd, vector * lanes);
            y.slice(cells.clone()).store(at, F::apply(load(sources, at), scalars));
        }
        done = cells.end;
    }
    done
}

#[inline(always)]
fn load<T: Real, S: Simd, const N: usize>(
    sources: [Source<T, S>; N],
    at: At<T, S>,
) -> [Vector<T, S>; N] {
    let mut cells = [Vector::zero(at.simd); N];
    // Indices, because a `zip` that is left out of line makes this loop five times slower.
    #[allow(clippy::needless_range_loop)]
    for input in 0..N {
        cells[input] = match sources[input] {
            Source::Cells(row) => row.load(at),
            Source::Constant(value) => value,
        };
    }
    cells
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
