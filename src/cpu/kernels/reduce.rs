//! One value for each row: sums, dot products, extremes and approximate equality.

use std::ops::Range;

use crate::base::error::Result;
use crate::cpu::engines::rows::{self, Reduction, Term};
use crate::cpu::engines::{across_rows, fold};
use crate::cpu::grid::{Grid, GridMut, IndicesMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, Vector};

/// The product of the inputs' cells, or the cell of a single one.
#[derive(Clone, Copy)]
pub struct Product;

impl<const N: usize> Term<N> for Product {
    #[inline(always)]
    fn of<T: Real, S: Simd>(self, cells: [Vector<T, S>; N]) -> Vector<T, S> {
        if N == 1 { cells[0] } else { cells[0] * cells[N - 1] }
    }
}

#[derive(Clone, Copy)]
pub struct Square;

impl Term<1> for Square {
    #[inline(always)]
    fn of<T: Real, S: Simd>(self, [x]: [Vector<T, S>; 1]) -> Vector<T, S> {
        x * x
    }
}

/// `y = value + beta · y` in one row of a column.
#[inline(always)]
pub fn blend<T: Real>(y: GridMut<T>, row: usize, value: f64, beta: f64) {
    y.set(row, 0, T::of(if beta == 0.0 { value } else { value + beta * y.get(row, 0).to_f64() }));
}

#[inline(always)]
pub fn add_row_sums<T: Real>(y: GridMut<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    rows::sum(Product, (y, [x]), move |y, _, row, sum| blend(y, row, alpha * sum, beta));
    Ok(())
}

#[inline(always)]
pub fn add_row_dots<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    b: Grid<T>,
    beta: f64,
) -> Result<()> {
    rows::sum(Product, (y, [a, b]), move |y, _, row, dot| blend(y, row, alpha * dot, beta));
    Ok(())
}

/// The greatest of this sign times each cell, skipping NaN.
#[derive(Clone, Copy)]
struct Greatest(f64);

impl<T: Real> Reduction<T, Grid<'_, T>> for Greatest {
    const WORK: usize = 1;

    #[inline(always)]
    fn of<S: Simd>(self, simd: S, x: Grid<T>, row: usize, cols: Range<usize>) -> f64 {
        let x = x.row(row).slice(cols);
        fold::lanewise(
            simd,
            x,
            f64::NEG_INFINITY,
            #[inline(always)]
            |x| x * self.0,
            #[inline(always)]
            |a, b| a.raise_to(b),
        )
        .max_lane()
        .to_f64()
    }

    fn join(self, _: Grid<T>, _: usize, earlier: f64, later: f64) -> f64 {
        earlier.max(later)
    }
}

#[inline(always)]
pub fn row_extremes<T: Real>(y: GridMut<T>, x: Grid<T>, sign: f64) -> Result<()> {
    if !across_rows::suits(x) {
        let finish = move |y: GridMut<T>, _, row, max| y.set(row, 0, T::of(sign * max));
        rows::reduce(Greatest(sign), (y, x), [x.rows(), x.cols()], finish);
        return Ok(());
    }
    across_rows::for_bands((y, x), x, 2, |(y, x)| {
        with_simd!(|simd| for rows in across_rows::groups(simd, x) {
            let maxima = across_rows::fold(
                simd,
                [x.row_range(rows.clone())],
                f64::NEG_INFINITY,
                #[inline(always)]
                |[x], at| x.load(at) * sign,
                #[inline(always)]
                |a, b| a.raise_to(b),
            );
            rows.zip((maxima * sign).lanes()).for_each(|(row, &extreme)| y.set(row, 0, extreme));
        })
    });
    Ok(())
}

pub fn extreme<T: Real>(y: GridMut<T>, x: Grid<T>, sign: f64) -> Result<()> {
    if x.rows() == 1 {
        return row_extremes(y, x, sign);
    }
    // Only a vector with an increment has more rows.
    let cells =
        (0..x.rows()).flat_map(|row| (0..x.cols()).map(move |col| x.get(row, col).to_f64()));
    y.set(0, 0, T::of(sign * cells.map(|cell| sign * cell).fold(f64::NEG_INFINITY, f64::max)));
    Ok(())
}

/// 1 for a pair of cells that are not within the tolerances of each other.
#[derive(Clone, Copy)]
struct Apart {
    absolute: f64,
    relative: f64,
}

impl Term<2> for Apart {
    const WORK: usize = 3;

    #[inline(always)]
    fn of<T: Real, S: Simd>(self, [a, b]: [Vector<T, S>; 2]) -> Vector<T, S> {
        let tolerance = a.abs().loose_max(b.abs()).mul_add(self.relative, self.absolute);
        (a.eq(b) | (a - b).abs().lt(tolerance)).select(0.0, 1.0)
    }
}

pub fn row_close<T: Real>(
    close: IndicesMut,
    a: Grid<T>,
    b: Grid<T>,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    let term = Apart { absolute, relative };
    rows::sum(term, (close, [a, b]), |close, _, row, apart| close.set(row, (apart == 0.0).into()));
    Ok(())
}
