//! The first maximum of a row, skipping NaN.

use std::ops::Range;

use crate::base::element::{DType, Element};
use crate::base::error::{Result, error};
use crate::base::operand::Operand;
use crate::cpu::engines::across_rows::{self, Columns};
use crate::cpu::engines::rows::{self, Reduction};
use crate::cpu::engines::streaming::PREFETCH_BYTES;
use crate::cpu::engines::{fold, parallel};
use crate::cpu::grid::{Grid, IndicesMut, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::{Real, Simd, Vector, each, for_vectors, lanes};

/// The vectors in a block. A search finds the best block first, so only that is read twice.
const BLOCK: usize = 4;

/// The cells that a mask is applied to at once.
const MASKED: usize = 1024;

#[inline(always)]
fn first_max<T: Real, S: Simd>(simd: S, x: Row<T>) -> Option<usize> {
    first_maxima(simd, [x])[0]
}

/// Searches rows of one length together, which keeps more of their cache lines under way.
#[inline(always)]
fn first_maxima<'a, T: Real, S: Simd, const N: usize>(
    simd: S,
    rows: [Row<'a, T>; N],
) -> [Option<usize>; N] {
    let (len, step) = (rows[0].len(), BLOCK * lanes::<T, S>(simd));
    if len <= step {
        return each(
            rows,
            #[inline(always)]
            |x| first_equal(x, Vector::splat(simd, fold::max(simd, x))),
        );
    }
    // Blocks are numbered down from the bits of the greatest float, so the first has the greatest.
    let (first, one) = (T::of(f64::INFINITY).bits() - 1, Vector::splat(simd, T::with_bits(1)));
    assert!(((len / step) as u64) < first - T::of(T::MIN_NORMAL).bits());
    let lowest = Vector::splat(simd, T::of(f64::NEG_INFINITY));
    let mut number = Vector::splat(simd, T::with_bits(first));
    let mut bests = each(
        rows,
        #[inline(always)]
        |x| (x.first(len), lowest, number),
    );
    // The last block overlaps the one before.
    let block = |x: Row<'a, T>, start: usize| x.slice(start.min(len - step)..len).first(step);
    for start in (0..len).step_by(step) {
        bests = each(
            bests,
            #[inline(always)]
            |(x, best, found)| {
                let (cells, mut max) = (block(x, start), lowest);
                cells.prefetch(PREFETCH_BYTES / 2);
                for_vectors!(at: T, simd, 0..step => max = max.raise_to(cells.load(at)));
                (x, best.raise_to(max), max.gt(best).select(number, found))
            },
        );
        number = number.sub_bits(one);
    }
    each(
        bests,
        #[inline(always)]
        |(x, best, found)| {
            let max = best.max_lane();
            if max == T::of(f64::NEG_INFINITY) {
                return (0..len).find(|&col| x.get(col) == max);
            }
            let max = Vector::splat(simd, max);
            let start = (first - best.eq(max).select(found, 0.0).max_lane().bits()) as usize * step;
            first_equal(block(x, start), max).map(|col| start.min(len - step) + col)
        },
    )
}

/// Reads all of a block, because a branch that stopped early would be mispredicted.
#[inline(always)]
fn first_equal<T: Real, S: Simd>(x: Row<T>, value: Vector<T, S>) -> Option<usize> {
    let mut found = 0;
    for_vectors!(at: T, value.simd(), 0..x.len() => found |= at.padded(x.load(at), f64::NAN).eq(value).bits() << at.index);
    (found != 0).then_some(found.trailing_zeros() as usize)
}

/// For each lane, the first of the vectors with its maximum, or -1.
#[inline(always)]
fn first_in_lanes<T: Real, S: Simd>(columns: &[Vector<T, S>]) -> Vector<T, S> {
    let [mut best, mut found, mut col] = each(
        [f64::NEG_INFINITY, -1.0, columns.len() as f64],
        #[inline(always)]
        |value| columns[0].constant(value),
    );
    for &x in columns.iter().rev() {
        col = col - 1.0;
        (best, found) = (best.raise_to(x), x.ge(best).select(col, found));
    }
    found
}

/// Of two columns in order, the one with the first maximum.
#[inline(always)]
fn better<T: Real>(x: Row<T>, earlier: Option<usize>, later: Option<usize>) -> Option<usize> {
    match (earlier, later) {
        (Some(a), Some(b)) if x.get(b) > x.get(a) => later,
        _ => earlier.or(later),
    }
}

/// Copies a block at a time with NaN in the cells that do not count, whatever the mask's width.
#[inline(always)]
fn first_masked_max<T: Real, M: Element, S: Simd>(
    simd: S,
    x: Row<T>,
    mask: Row<M>,
) -> Option<usize> {
    let mut cells = Stack::<{ MASKED * size_of::<f64>() }>::new();
    let cells = cells.zeroed(x.len().min(MASKED));
    let mut best = None;
    for start in (0..x.len()).step_by(MASKED) {
        let len = MASKED.min(x.len() - start);
        let (block, mask) = (x.slice(start..start + len), mask.slice(start..start + len));
        let kept = RowMut::over(cells).first(len);
        for col in 0..len {
            let value = block.get(col);
            kept.set(col, if mask.get(col) == M::default() { T::of(f64::NAN) } else { value });
        }
        best = better(x, best, first_max(simd, kept.read_only()).map(|col| start + col));
    }
    best
}

/// A column as the `f64` that a reduction carries: `found` counted from `start`, or -1.
#[inline(always)]
fn carried(start: usize, found: Option<usize>) -> f64 {
    found.map_or(-1, |col| (start + col) as i64) as f64
}

fn join<T: Real>(x: Row<T>, earlier: f64, later: f64) -> f64 {
    let [earlier, later] = [earlier, later].map(|col| (col >= 0.0).then_some(col as usize));
    carried(0, better(x, earlier, later))
}

#[inline(always)]
pub fn argmax<T: Real>(index: IndicesMut, x: Grid<T>, mask: Option<Operand>) -> Result<()> {
    match mask.map(|mask| (mask, mask.dtype())) {
        None => unmasked(index, x),
        Some((mask, DType::F32)) => masked(index, x, Grid::<f32>::from(mask)),
        Some((mask, DType::F64)) => masked(index, x, Grid::<f64>::from(mask)),
        Some((mask, DType::I32)) => masked(index, x, Grid::<i32>::from(mask)),
        Some((mask, DType::I64)) => masked(index, x, Grid::<i64>::from(mask)),
        Some((mask, DType::Byte)) => {
            return Err(error!(Type, "{} holds bytes; expected numbers", mask.name()));
        }
    }
    Ok(())
}

#[derive(Clone, Copy)]
struct FirstMax;

impl<T: Real> Reduction<T, Grid<'_, T>> for FirstMax {
    const WORK: usize = 1;

    #[inline(always)]
    fn of<S: Simd>(self, simd: S, x: Grid<T>, row: usize, cols: Range<usize>) -> f64 {
        carried(cols.start, first_max(simd, x.row(row).slice(cols)))
    }

    fn join(self, x: Grid<T>, row: usize, earlier: f64, later: f64) -> f64 {
        join(x.row(row), earlier, later)
    }
}

impl<T: Real, M: Element> Reduction<T, (Grid<'_, T>, Grid<'_, M>)> for FirstMax {
    const WORK: usize = 4;

    #[inline(always)]
    fn of<S: Simd>(
        self,
        simd: S,
        (x, mask): (Grid<T>, Grid<M>),
        row: usize,
        cols: Range<usize>,
    ) -> f64 {
        let (x, mask) = (x.row(row).slice(cols.clone()), mask.row(row).slice(cols.clone()));
        carried(cols.start, first_masked_max(simd, x, mask))
    }

    fn join(self, (x, _): (Grid<T>, Grid<M>), row: usize, earlier: f64, later: f64) -> f64 {
        join(x.row(row), earlier, later)
    }
}

#[inline(always)]
fn unmasked<T: Real>(index: IndicesMut, x: Grid<T>) {
    if !across_rows::suits(x) {
        return rows::reduce(FirstMax, (index, x), [x.rows(), x.cols()], |index, _, row, col| {
            index.set(row, col as i64)
        });
    }
    across_rows::for_bands((index, x), x, 2, |(index, x)| {
        with_simd!(|simd| {
            let mut columns = Columns::new(simd);
            for rows in across_rows::groups(simd, x) {
                let found = first_in_lanes(columns.read(x.row_range(rows.clone())));
                index.set_rows(rows, |lane| found.lanes()[lane].to_f64() as i32);
            }
        })
    });
}

fn masked<T: Real, M: Element>(index: IndicesMut, x: Grid<T>, mask: Grid<M>) {
    rows::reduce(FirstMax, (index, (x, mask)), [x.rows(), x.cols()], |index, _, row, col| {
        index.set(row, col as i64)
    });
}

pub fn argmax_match<T: Real>(matches: IndicesMut, a: Grid<T>, b: Grid<T>) -> Result<()> {
    if !across_rows::suits(a) {
        parallel::for_rows(
            (matches, a, b),
            a.rows(),
            fold::row_work::<T>(a.cols(), 2),
            |_, (matches, a, b)| {
                with_simd!(|simd| for row in 0..a.rows() {
                    let [in_a, in_b] = first_maxima(simd, [a.row(row), b.row(row)]);
                    matches.set(row, (in_a.is_some() && in_a == in_b).into());
                })
            },
        );
        return Ok(());
    }
    across_rows::for_bands((matches, a, b), a, 4, |(matches, a, b)| {
        with_simd!(|simd| {
            let mut columns = Columns::new(simd);
            for rows in across_rows::groups(simd, a) {
                let in_a = first_in_lanes(columns.read(a.row_range(rows.clone())));
                let in_b = first_in_lanes(columns.read(b.row_range(rows.clone())));
                let agree = (in_a.ge(0.0) & in_a.eq(in_b)).bits();
                matches.set_rows(rows, |lane| (agree >> lane & 1) as i32);
            }
        })
    });
    Ok(())
}
