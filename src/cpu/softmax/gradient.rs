//! The gradients of softmax and log-softmax: a sum along each row, and then a pass that uses it.

use super::{WORK, lead};
use crate::cpu::grid::Grid;
use crate::cpu::isa::with_simd;
use crate::cpu::narrow::{self, for_groups};
use crate::cpu::real::Real;
use crate::cpu::vector::{Simd, Vector, each};
use crate::cpu::{far, fold, math, memory, pool};
use crate::error::Result;

pub fn softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
    backward::<T, false>(dx, y, dy);
    Ok(())
}

pub fn log_softmax_grad<T: Real>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) -> Result<()> {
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

fn backward<T: Real, const LOG: bool>(dx: Grid<T>, y: Grid<T>, dy: Grid<T>) {
    let (len @ 1.., work) = (dx.cols(), if LOG { WORK } else { 4 }) else { return };
    if narrow::suits(dx) {
        return for_groups!(dx: T, work, |simd, rows, of_y, of_dy| {
            let (y, dy) = (of_y.read(y.row_range(rows.clone())), of_dy.read(dy.row_range(rows.clone())));
            let mut sum = y[0].constant(0.0);
            for col in 0..len {
                sum = sum + term::<T, _, LOG>(y[col], dy[col]);
            }
            for col in 0..len {
                dy[col] = cell::<T, _, LOG>(y[col], dy[col], sum);
            }
            of_dy.write(dx.row_range(rows))
        });
    }
    let is_in_place = [y, dy].iter().any(|input| input.as_ptr() == dx.as_ptr());
    let streams = !is_in_place && far::worth_streaming(dx, 3 * dx.bytes());
    pool::for_ranges(dx.rows(), fold::row_work::<T>(len, work), |rows| {
        with_simd!(|simd| for row in rows {
            in_row::<T, _, LOG>(simd, [dx, y, dy], row, streams);
        });
        if streams {
            memory::end_streaming();
        }
    });
}

#[inline(always)]
fn in_row<T: Real, S: Simd, const LOG: bool>(
    simd: S,
    grids: [Grid<T>; 3],
    row: usize,
    streams: bool,
) {
    let len = grids[0].cols();
    let [dx, y, dy] = each(grids, |grid| grid.row(row).first(len));
    let sum = fold::sum(
        simd,
        [y, dy],
        #[inline(always)]
        |[y, dy], at| term::<T, S, LOG>(y.load(at), dy.load(at)),
    );
    let sum = Vector::splat(simd, sum);
    if !streams {
        return dx.write_with(
            simd,
            #[inline(always)]
            |at| cell::<T, S, LOG>(y.load(at), dy.load(at), sum),
        );
    }
    // This row is in the cache by now, so the next can come in while it goes out.
    let [_, y_lead, dy_lead] = each(grids, |grid| lead(grid.row_range(row..row + 1)));
    far::stream(
        simd,
        dx,
        #[inline(always)]
        |start| {
            y.prefetch_at(start, y_lead);
            dy.prefetch_at(start, dy_lead);
        },
        #[inline(always)]
        |at| cell::<T, S, LOG>(y.load(at), dy.load(at), sum),
    );
}
