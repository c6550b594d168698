//! Vector-matrix and outer products. They use each cell of their matrix once, so they are bound by
//! reading it: they stream it in its own order, and pack nothing.

use super::Factor;
use crate::cpu::engines::parallel::{self, Cut, PARALLEL_WORK};
use crate::cpu::engines::picked_rows::{self, Picked};
use crate::cpu::grid::{Grid, GridMut, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::pool;
use crate::cpu::simd::{Real, Simd, Vector, for_vectors};

/// The rows of the matrix that one pass over the output adds. Each long row is a stream of its own,
/// and the prefetcher follows only so many.
const LONG_ROW_GROUP: usize = 8;
const SHORT_ROW_GROUP: usize = 32;

/// The shortest part of a row that is worth a thread. Less would defeat the prefetcher.
const STRIP_BYTES: usize = 1024;

/// Returns `None`, with nothing written, for a product of any other shape or layout.
pub fn gemm<T: Real>(c: GridMut<T>, alpha: T, a: Factor<T>, b: Factor<T>, beta: T) -> Option<()> {
    if c.cols() == 1 && c.rows() > 1 && c.is_packed() {
        return gemm(c.flattened(), alpha, b.transposed(), a.transposed(), beta);
    }
    let b = b.as_rows().filter(|b| b.cols() > 1)?;
    if b.rows() == 1 {
        outer(c, alpha, a, b.row(0), beta);
    } else if c.rows() == 1 {
        row_times_matrix(c.row(0), alpha, a.as_rows()?.row(0), b, beta);
    } else {
        return None;
    }
    Some(())
}

fn outer<T: Real>(c: GridMut<T>, alpha: T, a: Factor<T>, b: Row<T>, beta: T) {
    let (views, transpose) = ((c, b, Whole(a.stored)), a.transpose);
    parallel::for_tiles(
        views,
        [c.rows(), c.cols()],
        2 * size_of::<T>(),
        |rows, _, (c, b, Whole(a))| {
            let a = Factor { stored: a, transpose };
            with_simd!(|simd| for (own, row) in rows.enumerate() {
                scale_and_add(simd, c.row(own), beta, alpha * a.get(row, 0), b);
            });
        },
    );
}

fn row_times_matrix<T: Real>(c: RowMut<T>, alpha: T, a: Row<T>, b: Grid<T>, beta: T) {
    let (depth, len) = (b.rows(), c.len());
    let strip = |_, _, (c, b, Whole(a)): (RowMut<T>, Grid<T>, Whole<Row<T>>)| {
        let group =
            if c.len() * size_of::<T>() < STRIP_BYTES { SHORT_ROW_GROUP } else { LONG_ROW_GROUP };
        let mut factors = [T::ZERO; SHORT_ROW_GROUP];
        let picks: [usize; SHORT_ROW_GROUP] = std::array::from_fn(|row| row);
        with_simd!(|simd| {
            scale_and_add(simd, c, beta, alpha * a.get(0), b.row(0));
            for first in (1..depth).step_by(group) {
                let terms = first..depth.min(first + group);
                let (factors, picks) = (&mut factors[..terms.len()], &picks[..terms.len()]);
                scale_and_add(simd, RowMut::over(factors), T::ZERO, alpha, a.slice(terms.clone()));
                picked_rows::accumulate(
                    simd,
                    c,
                    factors,
                    Picked::of(b.block(terms, 0..c.len()), picks),
                );
            }
        });
    };
    let bytes = len * size_of::<T>();
    let worth = (bytes / STRIP_BYTES).min(bytes * depth / (PARALLEL_WORK / 2));
    if worth < 2 {
        return strip(0..1, 0..len, (c, b, Whole(a)));
    }
    let width = len.div_ceil(worth.min(pool::num_threads())).next_multiple_of(16);
    parallel::for_each_tile((c, b, Whole(a)), Cut::NONE, Cut { len, step: width }, &strip);
}

/// `y = beta · y + factor · x`. With `beta == 0`, `y` is not read.
#[inline(always)]
fn scale_and_add<T: Real, S: Simd>(simd: S, y: RowMut<T>, beta: T, factor: T, x: Row<T>) {
    let (len, x) = (y.len(), x.first(y.len()));
    let (factor, scale) = (Vector::splat(simd, factor), Vector::splat(simd, beta));
    if beta == T::ZERO {
        return for_vectors!(at: T, simd, 0..len => y.store(at, x.load(at) * factor));
    }
    // Four vectors to a step, or the loop's own instructions would be half of the work.
    let step = 4 * Vector::<T, S>::LANES;
    let mut index = 0;
    while index + step <= len {
        let cells = index..index + step;
        add_scaled(y.slice(cells.clone()).first(step), scale, factor, x.slice(cells));
        index += step;
    }
    add_scaled(y.slice(index..len), scale, factor, x.slice(index..len));
}

#[inline(always)]
fn add_scaled<T: Real, S: Simd>(
    y: RowMut<T>,
    scale: Vector<T, S>,
    factor: Vector<T, S>,
    x: Row<T>,
) {
    for_vectors!(at: T, scale.simd(), 0..y.len() => {
        y.store(at, x.load(at).mul_add(factor, y.load(at) * scale));
    });
}
