//! One value for each row: sums, dot products, maxima and approximate equality.

use std::ops::Add;

use crate::base::error::Result;
use crate::cpu::engines::across_rows::{self, for_groups};
use crate::cpu::engines::fold::{self, reduce_rows};
use crate::cpu::grid::{Grid, GridMut, IndicesMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Vector, each, for_vectors};

/// Σ `$term` over some columns of rows, by `fold::$sum`. Within `$term`, each row's name stands for its cells.
macro_rules! sum {
    ($sum:ident, $simd:ident, $cols:ident, $($name:ident = $row:expr),+ => $term:expr) => {
        fold::$sum($simd, [$($row.slice($cols.clone())),+], $cols.len(), #[inline(always)] |[$($name),+], at| {
            $(let $name = $name.load(at);)+
            $term
        })
        .to_f64()
    };
}

/// Runs `$finish` with Σ `$term` along each row. Within `$term`, each input's name stands for its cells.
macro_rules! row_sums {
    (
        $sum:ident, $work:expr, $y:ident, [$x:ident $(, $more:ident)*] => $term:expr,
        |$row:ident, $value:ident| $finish:expr
    ) => {
        if across_rows::suits($x) {
            for_groups!($y, [$x $(, $more)*]: T, 2 * $work, |simd, rows| {
                let group = each([$x, $($more),*], |grid| grid.row_range(rows.clone()));
                let sums = across_rows::fold(simd, group, 0.0, #[inline(always)] |[$x, $($more),*], at| {
                    let ($x, $($more),*) = ($x.load(at), $($more.load(at)),*);
                    $term
                }, #[inline(always)] |a, b| a + b);
                for ($row, $value) in rows.zip(sums.lanes().iter().map(|sum| sum.to_f64())) {
                    $finish;
                }
            })
        } else {
            reduce_rows!($y, [$x $(, $more)*]: T, $work, |$row|
                piece: |simd, cols| {
                    sum!($sum, simd, cols, $x = $x.row($row) $(, $more = $more.row($row))* => $term)
                },
                join: f64::add,
                finish: |$value| $finish,
            )
        }
    };
}

pub(super) use {row_sums, sum};

#[inline(always)]
pub fn row_sum<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    row_sums!(memory_bound_sum, 1, y, [x] => x, |row, sum| y.set(row, 0, T::of(sum)));
    Ok(())
}

#[inline(always)]
pub fn row_dot<T: Real>(y: GridMut<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    row_sums!(memory_bound_sum, 2, y, [a, b] => a * b, |row, dot| y.set(row, 0, T::of(dot)));
    Ok(())
}

#[inline(always)]
pub fn row_max<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    if across_rows::suits(x) {
        for_groups!(y, [x]: T, 2, |simd, rows| {
            let group = [x.row_range(rows.clone())];
            let maxima = across_rows::fold(
                simd,
                group,
                f64::NEG_INFINITY,
                #[inline(always)] |[x], at| x.load(at),
                #[inline(always)] |a, b| a.raise_to(b),
            );
            rows.zip(maxima.lanes()).for_each(|(row, &max)| y.set(row, 0, max))
        });
        return Ok(());
    }
    reduce_rows!(y, [x]: T, 1, |row|
        piece: |simd, cols| fold::max(simd, x.row(row).slice(cols)).to_f64(),
        join: f64::max,
        finish: |max| y.set(row, 0, T::of(max)),
    );
    Ok(())
}

pub fn extremes<T: Real>(y: GridMut<T>, x: Grid<T>, sign: f64) -> Result<()> {
    let of_row = |row: usize| {
        with_simd!(|simd| {
            let mut best = Vector::splat(simd, T::of(f64::NEG_INFINITY));
            for_vectors!(at: T, simd, 0..x.cols() => {
                best = best.raise_to(at.padded(x.row(row).load(at) * sign, f64::NEG_INFINITY))
            });
            best.max_lane().to_f64()
        })
    };
    for cell in 0..y.rows() {
        let rows = if y.rows() == 1 { 0..x.rows() } else { cell..cell + 1 };
        y.set(cell, 0, T::of(sign * rows.map(of_row).fold(f64::NEG_INFINITY, f64::max)));
    }
    Ok(())
}

pub fn row_close<T: Real>(
    close: IndicesMut,
    a: Grid<T>,
    b: Grid<T>,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    row_sums!(sum, 3, close, [a, b] => {
        let tolerance = a.abs().loose_max(b.abs()).mul_add(relative, absolute);
        (a.eq(b) | (a - b).abs().lt(tolerance)).select(0.0, 1.0)
    }, |row, apart| close.set(row, (apart == 0.0).into()));
    Ok(())
}
