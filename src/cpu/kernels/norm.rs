//! The p-norms of rows, with no overflow on the way.

use super::reduce::Square;
use crate::base::error::Result;
use crate::cpu::engines::across_rows::{self, Columns};
use crate::cpu::engines::fold::{self, along};
use crate::cpu::engines::parallel;
use crate::cpu::engines::rows::{self, Term};
use crate::cpu::grid::{Grid, GridMut, Row};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, Vector, math};

/// The work of raising one cell to a power, in operands streamed.
const POWER_WORK: usize = 24;

#[inline(always)]
pub fn row_norm<T: Real>(y: GridMut<T>, x: Grid<T>, p: f64) -> Result<()> {
    if p != 2.0 {
        other_norms(y, x, T::of(p).to_f64());
        return Ok(());
    }
    // Above this, even squares that were flushed to 0 cannot have mattered.
    let least = x.cols() as f64 * T::MIN_NORMAL * (1_u64 << T::FRACTION_BITS) as f64;
    rows::sum(Square, (y, [x]), move |y, [x], row, squares| {
        let is_sound = (least..f64::INFINITY).contains(&squares);
        y.set(row, 0, T::of(if is_sound { squares.sqrt() } else { careful_norm(x.row(row), p) }))
    });
    Ok(())
}

fn other_norms<T: Real>(y: GridMut<T>, x: Grid<T>, p: f64) {
    if !across_rows::suits(x) || p < 1.0 {
        return each_row(y, x, p, careful_norm);
    }
    across_rows::for_bands((y, x), x, POWER_WORK, |(y, x)| {
        with_simd!(|simd| {
            let mut columns = Columns::new(simd);
            for rows in across_rows::groups(simd, x) {
                let norms = norms_in_lanes(columns.read(x.row_range(rows.clone())), p);
                rows.zip(norms.lanes()).for_each(|(row, &norm)| y.set(row, 0, norm));
            }
        })
    });
}

/// [`careful_norm`] of the row in each lane. Its sum is too small to magnify the rounding of 1 / p.
#[inline(always)]
fn norms_in_lanes<T: Real, S: Simd>(columns: &[Vector<T, S>], p: f64) -> Vector<T, S> {
    let [mut peak, mut sum] = [columns[0].constant(0.0); 2];
    if p == 1.0 {
        for &x in columns {
            sum = sum + x.abs();
        }
        return sum;
    }
    for &x in columns {
        peak = raise_peak(peak, x);
    }
    if p == f64::INFINITY {
        return peak;
    }
    for &x in columns {
        sum = sum + math::pow(x.abs() / peak, x.constant(p));
    }
    let norm = peak * math::pow(sum, sum.constant(p.recip()));
    (peak.gt(0.0) & peak.lt(f64::INFINITY)).select(norm, peak)
}

pub fn row_power_sum<T: Real>(y: GridMut<T>, x: Grid<T>, p: f64) -> Result<()> {
    each_row(y, x, p, power_sum);
    Ok(())
}

/// For a function of a row that may take several passes, and can share out a long row by itself.
fn each_row<T: Real>(y: GridMut<T>, x: Grid<T>, p: f64, function: fn(Row<T>, f64) -> f64) {
    let fill = |(y, x): (GridMut<T>, Grid<T>)| {
        (0..y.rows()).for_each(|row| y.set(row, 0, T::of(function(x.row(row), p))))
    };
    let work = if [1.0, 2.0, f64::INFINITY].contains(&p) { 1 } else { POWER_WORK };
    if fold::is_long::<T>(x.cols(), work) {
        fold::for_long_rows((y, x), x.rows(), fold::row_work::<T>(x.cols(), work), fill);
    } else {
        let work = (x.cols() * work + 64) * size_of::<T>();
        parallel::for_rows((y, x), x.rows(), work, |_, views| fill(views));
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
    peak * root(rows::total(Power { unit: peak, p }, x), p)
}

#[derive(Clone, Copy)]
struct Size;

impl Term<1> for Size {
    #[inline(always)]
    fn of<T: Real, S: Simd>(self, [x]: [Vector<T, S>; 1]) -> Vector<T, S> {
        x.abs()
    }
}

/// |x / unit|^p
#[derive(Clone, Copy)]
struct Power {
    unit: f64,
    p: f64,
}

impl Term<1> for Power {
    const WORK: usize = POWER_WORK;

    #[inline(always)]
    fn of<T: Real, S: Simd>(self, [x]: [Vector<T, S>; 1]) -> Vector<T, S> {
        math::pow(x.abs() / self.unit, x.constant(self.p))
    }

    /// One accumulator is enough for so slow a term, and spares four copies of it.
    #[inline(always)]
    fn sum<T: Real, S: Simd>(self, simd: S, rows @ [x]: [Row<T>; 1]) -> f64 {
        fold::sum_in::<1, 1, T, S, _>(
            simd,
            rows,
            x.len(),
            #[inline(always)]
            |rows, at| self.at(rows, at),
        )
        .to_f64()
    }
}

/// Σ |x|^p
fn power_sum<T: Real>(x: Row<T>, p: f64) -> f64 {
    match p {
        1.0 => rows::total(Size, x),
        2.0 => rows::total(Square, x),
        _ => rows::total(Power { unit: 1.0, p }, x),
    }
}

/// The greatest |x|, or NaN if there is one.
fn peak<T: Real>(x: Row<T>) -> f64 {
    let join = |a: f64, b: f64| if a > b || a.is_nan() { a } else { b };
    along::<T, _>(x, x.len(), 1, join, |cols, x| {
        with_simd!(|simd| {
            let peaks: Vector<T, _> = fold::lanewise(
                simd,
                x.slice(cols),
                0.0,
                std::convert::identity,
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
