//! One value for each row: sums, dot products, maxima, norms and approximate equality.

use std::ops::Add;

use super::fold::{self, along, reduce_rows};
use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::narrow::{self, for_groups};
use super::real::Real;
use super::vector::{Simd, Vector, each};
use super::{math, pool};
use crate::error::Result;

/// The work of raising one cell to a power, in operands streamed.
const POWER_WORK: usize = 24;

/// Σ `$term` over some columns of rows, by `fold::$sum`. Within `$term`, each row's name stands for its cells.
macro_rules! sum {
    ($sum:ident, $simd:ident, $cols:ident, $($name:ident = $row:expr),+ => $term:expr) => {
        fold::$sum($simd, [$($row.slice($cols.clone())),+], #[inline(always)] |[$($name),+], at| {
            $(let $name = $name.load(at);)+
            $term
        })
        .to_f64()
    };
}

/// Runs `$finish` with Σ `$term` along each row. Within `$term`, each grid's name stands for its cells.
macro_rules! row_sums {
    ($sum:ident, $work:expr, $($name:ident),+ => $term:expr, |$row:ident, $value:ident| $finish:expr) => {
        let grids @ [lead, ..] = [$($name),+];
        if narrow::suits(lead) {
            for_groups!(lead: T, 2 * $work, |simd, rows| {
                let group = each(grids, |grid| grid.row_range(rows.clone()));
                let sums = narrow::fold(simd, group, 0.0, #[inline(always)] |[$($name),+], at| {
                    $(let $name = $name.load(at);)+
                    $term
                }, #[inline(always)] |a, b| a + b);
                for ($row, $value) in rows.zip(sums.lanes().iter().map(|sum| sum.to_f64())) {
                    $finish;
                }
            })
        } else {
            reduce_rows!(lead: T, $work, |$row|
                piece: |simd, cols| sum!($sum, simd, cols, $($name = $name.row($row)),+ => $term),
                join: f64::add,
                finish: |$value| $finish,
            )
        }
    };
}

#[inline(always)]
pub fn row_sum<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    row_sums!(light_sum, 1, x => x, |row, sum| y.set(row, 0, T::of(sum)));
    Ok(())
}

#[inline(always)]
pub fn row_dot<T: Real>(y: Grid<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    row_sums!(light_sum, 2, a, b => a * b, |row, dot| y.set(row, 0, T::of(dot)));
    Ok(())
}

#[inline(always)]
pub fn row_max<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    if narrow::suits(x) {
        for_groups!(x: T, 2, |simd, rows| {
            let group = [x.row_range(rows.clone())];
            let maxima = narrow::fold(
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
    reduce_rows!(x: T, 1, |row|
        piece: |simd, cols| fold::max(simd, x.row(row).slice(cols)).to_f64(),
        join: f64::max,
        finish: |max| y.set(row, 0, T::of(max)),
    );
    Ok(())
}

pub fn row_close<T: Real>(
    close: Indices,
    a: Grid<T>,
    b: Grid<T>,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    row_sums!(sum, 3, a, b => {
        let tolerance = a.abs().loose_max(b.abs()).mul_add(relative, absolute);
        (a.eq(b) | (a - b).abs().lt(tolerance)).select(0.0, 1.0)
    }, |row, apart| close.set(row, (apart == 0.0).into()));
    Ok(())
}

#[inline(always)]
pub fn row_norm<T: Real>(y: Grid<T>, x: Grid<T>, p: f64) -> Result<()> {
    if p != 2.0 {
        other_norms(y, x, T::of(p).to_f64());
        return Ok(());
    }
    // Above this, even squares that were flushed to 0 cannot have mattered.
    let least = x.cols() as f64 * T::MIN_NORMAL * (1_u64 << T::FRACTION_BITS) as f64;
    let whole = x;
    row_sums!(light_sum, 1, x => x * x, |row, squares| {
        let is_sound = squares >= least && squares < f64::INFINITY;
        y.set(row, 0, T::of(if is_sound { squares.sqrt() } else { careful_norm(whole.row(row), p) }))
    });
    Ok(())
}

fn other_norms<T: Real>(y: Grid<T>, x: Grid<T>, p: f64) {
    if !narrow::suits(x) || p < 1.0 {
        return each_row(y, x, p, careful_norm);
    }
    for_groups!(x: T, POWER_WORK, |simd, rows, columns| {
        let norms = norms_in_lanes(columns.read(x.row_range(rows.clone())), p);
        rows.zip(norms.lanes()).for_each(|(row, &norm)| y.set(row, 0, norm))
    });
}

/// [`careful_norm`] of the row in each lane. Its sum is too small to magnify the rounding of 1 / p.
#[inline(always)]
fn norms_in_lanes<T: Real, S: Simd>(columns: &[Vector<T, S>], p: f64) -> Vector<T, S> {
    let [mut peak, mut sum] = [columns[0].constant(0.0); 2];
    for &x in columns {
        peak = raise_peak(peak, x);
    }
    if p == f64::INFINITY {
        return peak;
    }
    let unit = if p == 1.0 { peak.constant(1.0) } else { peak };
    for &x in columns {
        sum = sum + math::pow(x.abs() / unit, x.constant(p));
    }
    let norm = unit * math::pow(sum, sum.constant(p.recip()));
    (peak.gt(0.0) & peak.lt(f64::INFINITY)).select(norm, peak)
}

#[cfg(feature = "mats")]
pub fn row_power_sum<T: Real>(y: Grid<T>, x: Grid<T>, p: f64) -> Result<()> {
    each_row(y, x, p, power_sum);
    Ok(())
}

/// For a function of a row that may take several passes, and can share out a long row by itself.
fn each_row<T: Real>(y: Grid<T>, x: Grid<T>, p: f64, function: fn(Row<T>, f64) -> f64) {
    let fill = |row: usize| y.set(row, 0, T::of(function(x.row(row), p)));
    let work = if [1.0, 2.0, f64::INFINITY].contains(&p) { 1 } else { POWER_WORK };
    if fold::is_long::<T>(x.cols(), work) {
        fold::for_long_rows(x.rows(), fill);
    } else {
        let work = (x.cols() * work + 64) * size_of::<T>();
        pool::for_ranges(x.rows(), work, |rows| rows.for_each(fill));
    }
}

fn careful_norm<T: Real>(x: Row<T>, p: f64) -> f64 {
    if p <= 1.0 {
        // Such powers lie between the cell and 1, so they need no scaling.
        return root(power_sum(x, p), p);
    }
    let peak = peak(x);
    if p == f64::INFINITY || peak == 0.0 || !peak.is_finite() {
        return peak;
    }
    peak * root(scaled_power_sum(x, peak, p), p)
}

/// Σ `$term` along one row.
macro_rules! total {
    ($work:expr, $x:ident => $term:expr) => {
        along::<T>($x.len(), $work, f64::add, |cols| {
            with_simd!(|simd| sum!(sum, simd, cols, $x = $x => $term))
        })
    };
}

/// Σ |x|^p
fn power_sum<T: Real>(x: Row<T>, p: f64) -> f64 {
    match p {
        1.0 => total!(1, x => x.abs()),
        2.0 => total!(1, x => x * x),
        _ => scaled_power_sum(x, 1.0, p),
    }
}

/// Σ |x / unit|^p
fn scaled_power_sum<T: Real>(x: Row<T>, unit: f64, p: f64) -> f64 {
    total!(POWER_WORK, x => math::pow(x.abs() / unit, x.constant(p)))
}

/// The greatest |x|, or NaN if there is one.
fn peak<T: Real>(x: Row<T>) -> f64 {
    let join = |a: f64, b: f64| if a > b || a.is_nan() { a } else { b };
    along::<T>(x.len(), 1, join, |cols| {
        with_simd!(|simd| {
            let peaks: Vector<T, _> = fold::lanewise(
                simd,
                x.slice(cols),
                0.0,
                #[inline(always)]
                |peak, x| raise_peak(peak, x),
            );
            if peaks.eq(peaks).all() { peaks.max_lane().to_f64() } else { f64::NAN }
        })
    })
}

#[inline(always)]
fn raise_peak<T: Real, S: Simd>(peak: Vector<T, S>, x: Vector<T, S>) -> Vector<T, S> {
    x.eq(x).select(peak.raise_to(x.abs()), x)
}

/// The `p`th root, corrected for the rounding of 1 / p, which the logarithm of `sum` magnifies.
fn root(sum: f64, p: f64) -> f64 {
    let inverse = p.recip();
    let root = sum.powf(inverse);
    let correction = inverse.mul_add(-p, 1.0) * inverse * sum.ln();
    if root.is_normal() && correction.is_finite() { root.mul_add(correction, root) } else { root }
}
