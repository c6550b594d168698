//! One value for each column: sums, dot products and variances.

use super::formulas::Fill;
use crate::base::error::Result;
use crate::cpu::engines::columns::{Statistic, Total, band_cells, reduce, total};
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel::piece;
use crate::cpu::grid::{Grid, GridMut, Row, RowMut};
use crate::cpu::simd::{At, Real, Simd, Vector};

/// A sample has at least this many rows, whose mean is then seldom a third of a deviation out,
const SAMPLE_ROWS: usize = 256;

/// and at least every this many, so that one outlier in it cannot move the mean that far.
const SAMPLE_STEP: usize = 16;

/// In place of a variance that needs a more careful attempt.
const RETRY: f64 = -1.0;

pub fn col_sum<T: Real>(y: GridMut<T>, alpha: f64, x: Grid<T>, beta: f64) -> Result<()> {
    total(Total { alpha, beta }, y.row(0), x)
}

pub fn col_dot<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    b: Grid<T>,
    beta: f64,
) -> Result<()> {
    reduce(Total { alpha, beta }, y.row(0), [a, b], &mut band_cells(a, 1)?);
    Ok(())
}

/// The corrected two-pass algorithm. The correction also makes up for a mean that is only near, so
/// that of a sample of the rows is tried first.
pub fn col_var<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    if x.rows() == 0 {
        map(Fill, y, [], [f64::NAN]);
        return Ok(());
    }
    let (y, mut cells) = (y.row(0), band_cells(x, 2)?);
    let is_settled = |y: RowMut<T>| (0..y.len()).all(|col| y.get(col) != T::of(RETRY));
    if let step @ 2.. = (x.rows() / SAMPLE_ROWS).min(SAMPLE_STEP) {
        variances(y, x, x.every(0, step), Attempt::SampleMean, &mut cells);
        if is_settled(y) {
            return Ok(());
        }
    }
    variances(y, x, x, Attempt::TrueMean, &mut cells);
    const WIDTH: usize = 64;
    for cols in (0..y.len().div_ceil(WIDTH)).map(|strip| piece(strip, WIDTH, y.len())) {
        let (y, x, mut scaled) = (y.slice(cols.clone()), x.col_range(cols), [T::ZERO; WIDTH]);
        if !is_settled(y) {
            variances(RowMut::over(&mut scaled[..y.len()]), x, x, Attempt::ScaledDown, &mut []);
            (0..y.len())
                .filter(|&col| y.get(col) == T::of(RETRY))
                .for_each(|col| y.set(col, scaled[col]));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// It fails where the correction would cancel too many digits.
    SampleMean,
    /// It fails where the sum of squares overflows, which the variance need not.
    TrueMean,
    ScaledDown,
}

/// `y` holds the first row, and then the means, both scaled.
fn variances<T: Real>(
    y: RowMut<T>,
    x: Grid<T>,
    sample: Grid<T>,
    attempt: Attempt,
    cells: &mut [T],
) {
    // Enough for 2^40 rows of the greatest values, and too little to lose a sum that overflowed.
    let octaves = if T::SINGLE { -85 } else { -540 };
    let scale = if attempt == Attempt::ScaledDown { 2_f64.powi(octaves) } else { 1.0 };
    (0..y.len()).for_each(|col| y.set(col, x.get(0, col) * T::of(scale)));
    reduce(Mean { rows: sample.rows() as f64, scale }, y, [sample], cells);
    reduce(Variance { rows: x.rows() as f64, scale, attempt }, y, [x], cells);
}

/// It sums differences from the first row, so the mean of a constant column is exact.
#[derive(Clone, Copy)]
struct Mean {
    rows: f64,
    scale: f64,
}

impl Statistic<1> for Mean {
    #[inline(always)]
    fn terms<T: Real, S: Simd>(
        self,
        [x]: [Vector<T, S>; 1],
        first: Row<T>,
        at: At<T, S>,
    ) -> [Vector<T, S>; 1] {
        [x.mul_add(self.scale, -first.load(at))]
    }

    #[inline(always)]
    fn finish<T: Real, S: Simd>(self, [sum]: [Vector<T, S>; 1], y: RowMut<T>, at: At<T, S>) {
        y.store(at, y.load(at) + sum / self.rows);
    }
}

#[derive(Clone, Copy)]
struct Variance {
    rows: f64,
    scale: f64,
    attempt: Attempt,
}

impl Statistic<2> for Variance {
    #[inline(always)]
    fn terms<T: Real, S: Simd>(
        self,
        [x]: [Vector<T, S>; 1],
        mean: Row<T>,
        at: At<T, S>,
    ) -> [Vector<T, S>; 2] {
        let deviation = x.mul_add(self.scale, -mean.load(at));
        [deviation, deviation * deviation]
    }

    #[inline(always)]
    fn finish<T: Real, S: Simd>(self, sums: [Vector<T, S>; 2], y: RowMut<T>, at: At<T, S>) {
        let (drift, spread) = (sums[0] / self.rows, sums[1] / self.rows);
        let variance = (spread - drift * drift).raise_to(0.0);
        let overflows = !sums[1].lt(f64::INFINITY);
        let cancels = variance.gt(0.0) & (drift * drift * 8.0).gt(variance);
        let result = match self.attempt {
            Attempt::SampleMean => (overflows | cancels).select(RETRY, variance),
            Attempt::TrueMean => overflows.select(RETRY, variance),
            Attempt::ScaledDown => variance / self.scale / self.scale,
        };
        y.store(at, result);
    }
}
