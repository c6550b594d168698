//! The element-wise engine: strides, broadcasting, tails, streaming and threads for any formula.

mod line;

use line::{Line, Source};

use super::{parallel, streaming};
use crate::cpu::grid::{Grid, GridMut, RowMut, Views};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::memory::Fence;
use crate::cpu::simd::{Real, Simd, Vector, each, for_vectors};

/// A single row up to this long is over before any planning could pay.
pub const SHORT_ROW: usize = 128;

/// Rows of a few cells are joined into rows of up to this many.
const JOINED: usize = 1024;

/// The arithmetic of a costly formula, as the further operands that would take as long to stream.
const COSTLY_WORK: usize = 6;

/// A function of `N` cells and `K` scalars. It is compiled for each float type and instruction set,
/// and as often again for each variant that it asks for.
pub trait Formula<const N: usize, const K: usize>: Copy + Sync {
    /// Its name, which is that of its CUDA kernel too.
    const NAME: &str;
    /// Whether an input may be a row, a column or one value to repeat.
    const BROADCASTS: bool = false;
    /// Whether it uses elementary functions. Arithmetic then sets its pace, and it rounds to nearest.
    const COSTLY: bool = false;
    /// Asks for a variant for one row of up to [`SHORT_ROW`] cells.
    const SHORT_ROWS: bool = false;
    /// Asks for a variant with non-temporal stores.
    const STREAMS: bool = false;

    fn apply<T: Real, S: Simd>(
        cells: [Vector<T, S>; N],
        scalars: [Vector<T, S>; K],
    ) -> Vector<T, S>;
}

/// `y = formula(inputs, scalars)`. An input with one row or one column is repeated.
#[inline(always)]
pub fn map<T: Real, F: Formula<N, K>, const N: usize, const K: usize>(
    _: F,
    y: GridMut<T>,
    inputs: [Grid<T>; N],
    scalars: [f64; K],
) {
    let scalars = each(scalars, T::of);
    if F::SHORT_ROWS && y.rows() == 1 && y.cols() <= SHORT_ROW {
        let (y, inputs) = (y.row(0), each(inputs, |x| x.row(0)));
        return with_simd!(move |simd| {
            let sources =
                each(inputs, |x| Source::new(x, y.len(), F::BROADCASTS && x.len() != y.len()));
            let line = Line::<T, F, N, K>::new(y, sources, scalars);
            for_vectors!(at: T, simd, 0..y.len() => y.store(at, line.apply(at)));
        });
    }
    let work = (1 + N + if F::COSTLY { COSTLY_WORK } else { 0 }) * size_of::<T>();
    plan(y, inputs, work, &move |tile| {
        if F::STREAMS && tile.streams {
            with_simd!(|simd| tile.stream::<F, _, K>(simd, scalars))
        } else {
            with_simd!(|simd| tile.store::<F, _, K>(simd, scalars))
        }
    });
}

/// A rectangle of the output with the same rectangle of each input, or with its one column.
struct Tile<'a, T, const N: usize> {
    y: GridMut<'a, T>,
    inputs: [Grid<'a, T>; N],
    streams: bool,
}

type Kernel<'a, T, const N: usize> = dyn Fn(&Tile<T, N>) + Sync + 'a;

/// Makes the rows as long as it can, and shares them out. It is the same for every formula.
#[inline(never)]
fn plan<T: Real, const N: usize>(
    y: GridMut<T>,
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
    let run = |y: GridMut<T>, inputs: [Grid<T>; N]| {
        let streams = !is_in_place && streaming::pays(y, bytes);
        parallel::for_tiles((y, inputs), [y.rows(), y.cols()], work, |_, _, (y, inputs)| {
            kernel(&Tile { y, inputs: each(inputs, |x| x.repeated(y.rows())), streams })
        });
    };
    let all_packed = y.is_packed() && inputs.iter().all(|x| x.is_packed());
    if all_packed && inputs.iter().all(|x| [rows * cols, 1].contains(&(x.rows() * x.cols()))) {
        return run(y.flattened(), each(inputs, Grid::flattened));
    }
    // An input that is one row is written out `group` times over, to match that many rows of `y`.
    let repeated = inputs.iter().filter(|x| x.rows() == 1).count();
    let group = JOINED / repeated.max(1) / cols / 16 * 16;
    if all_packed && group > 0 && rows >= 8 * group && inputs.iter().all(|x| x.cols() == cols) {
        return run_joined(y, inputs, group, &run);
    }
    run(y, inputs);
}

type TileBody<'a, T, const N: usize> = dyn Fn(GridMut<T>, [Grid<T>; N]) + 'a;

/// Out of line, so that other calls do without its stack.
#[inline(never)]
fn run_joined<T: Real, const N: usize>(
    y: GridMut<T>,
    inputs: [Grid<T>; N],
    group: usize,
    run: &TileBody<T, N>,
) {
    let mut stack = Stack::<{ JOINED * size_of::<f64>() }>::new();
    let mut spare = RowMut::over(stack.zeroed(JOINED));
    let joined = each(inputs, |x| {
        if x.rows() > 1 {
            return x.joined(group);
        }
        let copies = spare.take(group, x.cols());
        (0..group).for_each(|row| copies.row(row).copy_from(x.row(0)));
        copies.flattened().read_only()
    });
    run(y.joined(group), joined);
    let rest = y.rows() / group * group..y.rows();
    run(y.cut_rows(rest.clone()), inputs.cut_rows(rest));
}

impl<T: Real, const N: usize> Tile<'_, T, N> {
    #[inline(always)]
    fn store<F: Formula<N, K>, S: Simd, const K: usize>(&self, simd: S, scalars: [T; K]) {
        let (columns, last) = (self.columns::<F, K>(), std::array::from_fn(|k| k + 1 == N));
        // The common cases are compiled apart, to spare each vector a branch.
        if !F::BROADCASTS || columns == [false; N] {
            self.rows::<F, S, K, false>(simd, scalars, [false; N]);
        } else if N == 1 || columns == last {
            self.rows::<F, S, K, false>(simd, scalars, last);
        } else {
            self.rows::<F, S, K, false>(simd, scalars, columns);
        }
    }

    #[inline(always)]
    fn stream<F: Formula<N, K>, S: Simd, const K: usize>(&self, simd: S, scalars: [T; K]) {
        self.rows::<F, S, K, true>(simd, scalars, self.columns::<F, K>());
    }

    /// Which inputs have one cell for each row.
    #[inline(always)]
    fn columns<F: Formula<N, K>, const K: usize>(&self) -> [bool; N] {
        each(self.inputs, |x| F::BROADCASTS && x.cols() != self.y.cols())
    }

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
        let fence = STREAMS.then(Fence::new);
        for row in 0..y.rows() {
            let sources = each(ks, |k| Source::new(inputs[k].row(row), width, columns[k]));
            let line = Line::<T, F, N, K>::new(y.row(row), sources, scalars);
            if STREAMS && let Some(fence) = &fence {
                line.stream(simd, fence);
            } else {
                line.store(simd);
            }
        }
    }
}
