//! One value for each row: sums, dot products, maxima, norms and approximate equality.

use super::fold::{self, along, each_row};
use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::math;
use super::real::Real;
use super::vector::Vector;
use crate::error::Result;

/// The work of raising one cell to a power, in operands streamed.
const POWER_WORK: usize = 24;

/// Σ `$term` along rows of one length. Within `$term`, each row's name stands for its cells.
macro_rules! total {
    ($work:expr, [$first:ident $(, $other:ident)*] => $term:expr) => {
        along::<T>($first.len(), $work, |a, b| a + b, |cols| {
            let $first = $first.slice(cols.clone());
            $(let $other = $other.slice(cols.clone());)*
            with_simd!(|simd| fold::sum(simd, $first.len(), #[inline(always)] |at| {
                let $first = $first.load(at);
                $(let $other = $other.first(cols.end - cols.start).load(at);)*
                $term
            }))
            .to_f64()
        })
    };
}

#[inline(always)]
pub fn row_sum<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    each_row(x, 1, |row| {
        let x = x.row(row);
        y.set(row, 0, T::of(total!(1, [x] => x)));
    });
    Ok(())
}

#[inline(always)]
pub fn row_dot<T: Real>(y: Grid<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    each_row(a, 2, |row| {
        let (a, b) = (a.row(row), b.row(row));
        y.set(row, 0, T::of(total!(2, [a, b] => a * b)));
    });
    Ok(())
}

#[inline(always)]
pub fn row_max<T: Real>(y: Grid<T>, x: Grid<T>) -> Result<()> {
    each_row(x, 1, |row| {
        let x = x.row(row);
        let max = along::<T>(x.len(), 1, f64::max, |cols| {
            with_simd!(|simd| fold::max(simd, x.slice(cols))).to_f64()
        });
        y.set(row, 0, T::of(max));
    });
    Ok(())
}

#[inline(always)]
pub fn row_norm<T: Real>(y: Grid<T>, x: Grid<T>, p: f64) -> Result<()> {
    let p = T::of(p).to_f64();
    let work = if [1.0, 2.0, f64::INFINITY].contains(&p) { 1 } else { POWER_WORK };
    each_row(x, work, |row| y.set(row, 0, T::of(norm(x.row(row), p))));
    Ok(())
}

#[cfg(feature = "mats")]
pub fn row_power_sum<T: Real>(y: Grid<T>, x: Grid<T>, p: f64) -> Result<()> {
    each_row(x, POWER_WORK, |row| y.set(row, 0, T::of(power_sum(x.row(row), p))));
    Ok(())
}

pub fn row_close<T: Real>(
    close: Indices,
    a: Grid<T>,
    b: Grid<T>,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    each_row(a, 3, |row| {
        let (a, b) = (a.row(row), b.row(row));
        let apart = total!(3, [a, b] => {
            let tolerance = a.abs().loose_max(b.abs()).mul_add(relative, absolute);
            (a.eq(b) | (a - b).abs().lt(tolerance)).select(0.0, 1.0)
        });
        close.set(row, (apart == 0.0).into());
    });
    Ok(())
}

#[inline(always)]
fn norm<T: Real>(x: Row<T>, p: f64) -> f64 {
    if p == 2.0 {
        let squares = power_sum(x, p);
        // Above this, even squares that were flushed to 0 cannot have mattered.
        let trusted = x.len() as f64 * T::MIN_NORMAL * (1_u64 << T::FRACTION_BITS) as f64;
        if squares >= trusted && squares < f64::INFINITY {
            return squares.sqrt();
        }
    }
    careful_norm(x, p)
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

/// Σ |x|^p
#[inline(always)]
fn power_sum<T: Real>(x: Row<T>, p: f64) -> f64 {
    match p {
        1.0 => total!(1, [x] => x.abs()),
        2.0 => total!(1, [x] => x * x),
        _ => scaled_power_sum(x, 1.0, p),
    }
}

/// Σ |x / unit|^p
fn scaled_power_sum<T: Real>(x: Row<T>, unit: f64, p: f64) -> f64 {
    total!(POWER_WORK, [x] => math::pow(x.abs() / unit, x.constant(p)))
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
                |peak, x| x.eq(x).select(peak.raise_to(x.abs()), x),
            );
            if peaks.eq(peaks).all() { peaks.max_lane().to_f64() } else { f64::NAN }
        })
    })
}

/// The `p`th root, corrected for the rounding of 1 / p, which the logarithm of `sum` magnifies.
fn root(sum: f64, p: f64) -> f64 {
    let inverse = p.recip();
    let root = sum.powf(inverse);
    let correction = inverse.mul_add(-p, 1.0) * inverse * sum.ln();
    if root.is_normal() && correction.is_finite() { root.mul_add(correction, root) } else { root }
}
