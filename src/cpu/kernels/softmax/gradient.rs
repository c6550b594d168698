//! The gradients of softmax and log-softmax: a sum along each row, and then a pass that uses it.

use super::{WORK, prefetch_distance};
use crate::base::error::Result;
use crate::cpu::engines::across_rows::{self, Columns};
use crate::cpu::engines::{fold, parallel, streaming};
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::memory::Fence;
use crate::cpu::simd::{Real, Simd, Vector, each, math};

pub fn softmax_grad<T: Real>(dx: GridMut<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    backward::<T, false>(dx, y, dy);
    Ok(())
}

pub fn log_softmax_grad<T: Real>(dx: GridMut<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    backward::<T, true>(dx, y, dy);
    Ok(())
}

#[inline(always)]
fn term<T: Real, S: Simd, const LOG: bool>(y: Vector<T, S>, dy: Vector<T, S>) -> Vector<T, S> {
    if LOG { dy } else { y * dy }
}

#[inline(always)]
fn cell<T: Real, S: Simd, const LOG: bool>(
    y: Vector<T, S>,
    dy: Vector<T, S>,
    sum: Vector<T, S>,
) -> Vector<T, S> {
    if LOG { math::exp(y).mul_add(-sum, dy) } else { y * (dy - sum) }
}

fn backward<T: Real, const LOG: bool>(dx: GridMut<T>, y: Grid<T>, dy: Grid<T>) {
    let (len @ 1.., work) = (dx.cols(), if LOG { WORK } else { 4 }) else { return };
    if across_rows::suits(y) {
        return across_rows::for_bands((dx, y, dy), y, work, |(dx, y, dy)| {
            with_simd!(|simd| {
                let (mut of_y, mut of_dy) = (Columns::new(simd), Columns::new(simd));
                for rows in across_rows::groups(simd, y) {
                    let (y, dy) = (
                        of_y.read(y.row_range(rows.clone())),
                        of_dy.read(dy.row_range(rows.clone())),
                    );
                    let mut sum = y[0].constant(0.0);
                    for col in 0..len {
                        sum = sum + term::<T, _, LOG>(y[col], dy[col]);
                    }
                    for col in 0..len {
                        dy[col] = cell::<T, _, LOG>(y[col], dy[col], sum);
                    }
                    of_dy.write(dx.row_range(rows));
                }
            })
        });
    }
    let is_in_place = [y, dy].iter().any(|input| input.as_ptr() == dx.as_ptr());
    let streams = !is_in_place && streaming::pays(dx, 3 * dx.bytes());
    let work = fold::row_work::<T>(len, work);
    parallel::for_rows((dx, [y, dy]), dx.rows(), work, |_, (dx, inputs)| {
        let fence = streams.then(Fence::new);
        with_simd!(|simd| for row in 0..dx.rows() {
            in_row::<T, _, LOG>(simd, dx, inputs, row, fence.as_ref());
        });
    });
}

/// With a fence, it writes past the cache.
#[inline(always)]
fn in_row<T: Real, S: Simd, const LOG: bool>(
    simd: S,
    dx: GridMut<T>,
    inputs: [Grid<T>; 2],
    row: usize,
    fence: Option<&Fence>,
) {
    let dx = dx.row(row);
    let [y, dy] = each(inputs, |grid| grid.row(row).first(dx.len()));
    let sum = fold::sum(
        simd,
        [y, dy],
        dx.len(),
        #[inline(always)]
        |[y, dy], at| term::<T, S, LOG>(y.load(at), dy.load(at)),
    );
    let sum = Vector::splat(simd, sum);
    let Some(fence) = fence else {
        return dx.write_with(
            simd,
            #[inline(always)]
            |at| cell::<T, S, LOG>(y.load(at), dy.load(at), sum),
        );
    };
    // This row is in the cache by now, so the next can come in while it goes out.
    let [y_ahead, dy_ahead] = each(inputs, |grid| prefetch_distance(grid.row_range(row..row + 1)));
    streaming::write(
        simd,
        fence,
        dx,
        #[inline(always)]
        |start| {
            y.prefetch_at(start, y_ahead);
            dy.prefetch_at(start, dy_ahead);
        },
        #[inline(always)]
        |at| cell::<T, S, LOG>(y.load(at), dy.load(at), sum),
    );
}
