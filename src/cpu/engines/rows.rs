//! The engine that reduces each row to one number. Threads share the rows or, if they are long, each row.

use std::ops::Range;

use super::fold::{self, WAYS};
use super::{across_rows, parallel};
use crate::cpu::grid::{Grid, Row, Views};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Real, Simd, Vector, each};

/// Half of a shorter row is over before the hardware has learnt to prefetch it.
const TWO_STREAMS_BYTES: usize = 32 << 10;

/// What is made of one row of some inputs. It is carried as a double.
pub trait Reduction<T: Real, Inputs>: Copy + Sync {
    /// That of one cell, in operands streamed.
    const WORK: usize;

    /// Of some of the row's columns. It must be `#[inline(always)]`.
    fn of<S: Simd>(self, simd: S, inputs: Inputs, row: usize, cols: Range<usize>) -> f64;

    /// Of two pieces that follow each other.
    fn join(self, inputs: Inputs, row: usize, earlier: f64, later: f64) -> f64;
}

/// Runs `finish(y, inputs, row, result)` for each row of inputs that are `rows × cols`. It may get a
/// band of the views, and the row's number in that band.
#[inline(always)]
pub fn reduce<T: Real, R: Reduction<T, V>, V: Views, Y: Views>(
    reduction: R,
    (y, inputs): (Y, V),
    [rows, cols]: [usize; 2],
    finish: impl Fn(Y, V, usize, f64) + Sync,
) {
    let work = fold::row_work::<T>(cols, R::WORK);
    if rows > 1 && !fold::is_long::<T>(cols, R::WORK) {
        return parallel::for_rows((y, inputs), rows, work, |band, (y, inputs)| {
            with_simd!(|simd| for row in 0..band.len() {
                finish(y, inputs, row, reduction.of(simd, inputs, row, 0..cols));
            })
        });
    }
    fold::for_long_rows(
        (y, inputs),
        rows,
        work,
        #[inline(always)]
        move |(y, inputs)| {
            let join = |earlier, later| reduction.join(inputs, 0, earlier, later);
            let result = fold::along::<T, _>(
                inputs,
                cols,
                R::WORK,
                join,
                #[inline(always)]
                move |cols, inputs| with_simd!(move |simd| reduction.of(simd, inputs, 0, cols)),
            );
            finish(y, inputs, 0, result);
        },
    );
}

/// What a sum adds for a cell of each of `N` inputs.
pub trait Term<const N: usize>: Copy + Sync {
    /// That of one cell, in operands streamed.
    const WORK: usize = N;

    /// It must be `#[inline(always)]`.
    fn of<T: Real, S: Simd>(self, cells: [Vector<T, S>; N]) -> Vector<T, S>;

    #[inline(always)]
    fn at<T: Real, S: Simd>(self, rows: [Row<T>; N], at: At<T, S>) -> Vector<T, S> {
        self.of(each(
            rows,
            #[inline(always)]
            |row| row.load(at),
        ))
    }

    /// The sum along rows of one length, on this thread.
    #[inline(always)]
    fn sum<T: Real, S: Simd>(self, simd: S, rows: [Row<T>; N]) -> f64 {
        fold::sum(
            simd,
            rows,
            rows[0].len(),
            #[inline(always)]
            |rows, at| self.at(rows, at),
        )
        .to_f64()
    }
}

#[derive(Clone, Copy)]
struct Sum<X>(X);

impl<T: Real, X: Term<N>, const N: usize> Reduction<T, [Grid<'_, T>; N]> for Sum<X> {
    const WORK: usize = X::WORK;

    #[inline(always)]
    fn of<S: Simd>(self, simd: S, inputs: [Grid<T>; N], row: usize, cols: Range<usize>) -> f64 {
        let rows = each(
            inputs,
            #[inline(always)]
            |x| x.row(row).slice(cols.clone()),
        );
        // Where memory sets the pace, two streams keep more cache lines under way. A prefetch
        // instruction only slows them.
        if const { X::WORK == N } && cols.len() >= TWO_STREAMS_BYTES / size_of::<T>() {
            return fold::sum_in::<WAYS, 2, T, S, _>(
                simd,
                rows,
                cols.len(),
                #[inline(always)]
                |rows, at| self.0.at(rows, at),
            )
            .to_f64();
        }
        self.0.sum(simd, rows)
    }

    fn join(self, _: [Grid<T>; N], _: usize, earlier: f64, later: f64) -> f64 {
        earlier + later
    }
}

/// [`reduce`] to the sum of a term.
#[inline(always)]
pub fn sum<'a, T: Real, X: Term<N>, Y: Views, const N: usize>(
    term: X,
    views @ (_, inputs): (Y, [Grid<'a, T>; N]),
    finish: impl Fn(Y, [Grid<'a, T>; N], usize, f64) + Sync,
) {
    let x = inputs[0];
    if !across_rows::suits(x) {
        return reduce(Sum(term), views, [x.rows(), x.cols()], finish);
    }
    across_rows::for_bands(views, x, 2 * X::WORK, |(y, inputs)| {
        with_simd!(|simd| for rows in across_rows::groups(simd, inputs[0]) {
            let group = each(
                inputs,
                #[inline(always)]
                |x| x.row_range(rows.clone()),
            );
            let sums = across_rows::fold(
                simd,
                group,
                0.0,
                #[inline(always)]
                |rows, at| term.at(rows, at),
                #[inline(always)]
                |a, b| a + b,
            );
            rows.zip(sums.lanes()).for_each(|(row, sum)| finish(y, inputs, row, sum.to_f64()));
        })
    });
}

/// The sum of a term along one row, which threads share if it is long.
pub fn total<T: Real, X: Term<1>>(term: X, x: Row<T>) -> f64 {
    let piece = |cols, x: Row<T>| with_simd!(|simd| term.sum(simd, [x.slice(cols)]));
    fold::along::<T, _>(x, x.len(), X::WORK, |a, b| a + b, piece)
}
