//! Reductions over groups, ranges and blocks of cells, and their gradients.

use super::formulas::Add;
use super::{norm, reduce};
use crate::base::error::Result;
use crate::base::settings::Transpose;
use crate::cpu::engines::columns::{self, Total};
use crate::cpu::engines::fold::{self, PLAIN_ADDITIONS};
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel;
use crate::cpu::engines::rows::Term;
use crate::cpu::grid::{Grid, GridMut, Indices, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real, Simd, for_blocks};

type ReduceRows<'a, T> = dyn Fn(GridMut<T>, Grid<T>) -> Result<()> + Sync + 'a;

/// A row of groups is a small matrix, with a group in each row. So is a column of them, if that is longer.
fn reduce_groups<T: Real>(y: GridMut<T>, x: Grid<T>, reduce_rows: &ReduceRows<T>) -> Result<()> {
    let (groups @ 1.., work) = (y.cols(), 4 * x.row_bytes()) else { return Ok(()) };
    // The same for every band, whatever the threads.
    let (by_columns, height) =
        if groups < 32 && y.rows() > groups { (true, 256) } else { (false, 1) };
    parallel::for_row_groups((y, x), y.rows(), height, height * work, |_, (y, x)| {
        let size = x.cols() / groups;
        let reduce = |y, x| reduce_rows(y, x).expect("it allocates nothing");
        if by_columns {
            (0..groups).for_each(|at| {
                reduce(y.col_range(at..at + 1), x.col_range(at * size..(at + 1) * size))
            });
        } else {
            (0..y.rows()).for_each(|row| {
                reduce(y.row(row).as_grid(groups, 1), x.row(row).as_grid(groups, size))
            });
        }
    });
    Ok(())
}

pub fn max<T: Real>(y: GridMut<T>, x: Grid<T>) -> Result<()> {
    reduce_groups(y, x, &|y, x| reduce::row_extremes(y, x, 1.0))
}

pub fn norm<T: Real>(y: GridMut<T>, x: Grid<T>, p: f64) -> Result<()> {
    reduce_groups(y, x, &|y, x| {
        if p != 0.0 {
            return norm::row_norm(y, x, p);
        }
        for group in 0..y.rows() {
            let nonzero = (0..x.cols()).filter(|&col| x.get(group, col) != T::ZERO);
            y.set(group, 0, T::of(nonzero.count() as f64));
        }
        Ok(())
    })
}

/// Sets each cell of `y` from that cell of `x`, and from its group's cell in each of `shared`.
fn spread<T: Real, const N: usize>(
    y: GridMut<T>,
    x: Grid<T>,
    shared: [Grid<T>; N],
    cell: impl Fn(T, [T; N]) -> T + Sync,
) -> Result<()> {
    let Some(size) = y.cols().checked_div(shared[0].cols()) else { return Ok(()) };
    parallel::for_rows((y, x, shared), y.rows(), 8 * y.row_bytes(), |_, (y, x, shared)| {
        for row in 0..y.rows() {
            for (group, cols) in parallel::pieces(y.cols(), size).enumerate() {
                let (y, x) = (y.row(row).slice(cols.clone()), x.row(row).slice(cols));
                let shared = shared.map(|grid| grid.get(row, group));
                (0..y.len()).for_each(|col| y.set(col, cell(x.get(col), shared)));
            }
        }
    });
    Ok(())
}

pub fn scale<T: Real>(y: GridMut<T>, factors: Grid<T>) -> Result<()> {
    spread(y, y.read_only(), [factors], |y, [factor]| y * factor)
}

pub fn mark_maxima<T: Real>(y: GridMut<T>, x: Grid<T>, maxima: Grid<T>) -> Result<()> {
    spread(y, x, [maxima], |x, [max]| if x == max { T::ONE } else { T::ZERO })
}

pub fn norm_grad<T: Real>(
    dx: GridMut<T>,
    x: Grid<T>,
    y: Grid<T>,
    dy: Grid<T>,
    p: f64,
) -> Result<()> {
    if p == 2.0 {
        return spread(
            dx,
            x,
            [y, dy],
            |x, [y, dy]| if y <= T::ZERO { T::ZERO } else { x / y } * dy,
        );
    }
    if p == 1.0 {
        let sign = |x: T| {
            T::from(u8::from(x >= T::ZERO)) - T::from(u8::from(x <= T::ZERO || x.to_f64().is_nan()))
        };
        return spread(dx, x, [dy], |x, [dy]| sign(x) * dy);
    }
    spread(dx, x, [y, dy], |x, [y, dy]| {
        let (x, y) = (x.to_f64(), y.to_f64());
        let size = match p {
            _ if y <= 0.0 => 0.0,
            f64::INFINITY => f64::from(x.abs() == y),
            _ => (x.abs() / y).powf(p - 1.0),
        };
        T::of(if x >= 0.0 { size } else { -size } * dy.to_f64())
    })
}

/// `y += alpha · Σ rows`
#[inline(always)]
fn add_rows<'a, T: Real, S: Simd>(
    simd: S,
    y: RowMut<T>,
    alpha: f64,
    rows: impl Iterator<Item = Row<'a, T>> + Clone,
) {
    for_blocks!(first: [T; N: while 4], simd, y.len() => {
        let (cols, at) = (first.index..first.index + N * first.count, |k| first.moved_to(k * first.count));
        let sums = fold::sums_over(simd, rows.clone(), #[inline(always)] |x, sums: &mut [_; N]| {
            let x = x.slice(cols.clone());
            for (k, sum) in sums.iter_mut().enumerate() {
                *sum = *sum + x.load(at(k));
            }
        });
        let y = y.slice(cols);
        for (k, sum) in sums.into_iter().enumerate() {
            y.store(at(k), sum.mul_add(alpha, y.load(at(k))));
        }
    });
}

pub fn add_row_ranges<T: Real>(y: GridMut<T>, x: Grid<T>, ranges: Indices) -> Result<()> {
    let work = (2 + x.rows() / y.rows().max(1)) * y.row_bytes();
    parallel::for_rows((y, ranges, Whole(x)), y.rows(), work, |_, (y, ranges, Whole(x))| {
        with_simd!(row_bytes: y.row_bytes(), move |simd| for row in 0..y.rows() {
            let (y, x) = (y.row(row), x.row_range(ranges.range(row)));
            match x.rows() {
                0 => {}
                1..=PLAIN_ADDITIONS => add_rows(simd, y, 1.0, (0..x.rows()).map(|row| x.row(row))),
                _ => columns::reduce(Total { alpha: 1.0, beta: 1.0 }, y, [x], &mut []),
            }
        });
    });
    Ok(())
}

pub fn sum_col_ranges<T: Real>(y: GridMut<T>, x: Grid<T>, ranges: Indices) -> Result<()> {
    /// Rows that share one reading of a range.
    const GROUP: usize = 4;
    let views = (y, x, Whole(ranges));
    parallel::for_row_groups(
        views,
        y.rows(),
        GROUP,
        4 * GROUP * x.row_bytes(),
        |_, (y, x, Whole(ranges))| {
            for group in parallel::pieces(y.rows(), GROUP) {
                // A short group does its last row again.
                let rows: [_; GROUP] =
                    std::array::from_fn(|k| (group.start + k).min(group.end - 1));
                for col in 0..y.cols() {
                    let x = x.col_range(ranges.range(col));
                    let (cells, mut sums) = (rows.map(|row| x.row(row)), [T::ZERO; GROUP]);
                    if x.cols() <= PLAIN_ADDITIONS {
                        (0..x.cols()).for_each(|from| {
                            (0..GROUP).for_each(|k| sums[k] += cells[k].get(from))
                        });
                    } else {
                        sums = cells.map(|cells| {
                            T::of(with_simd!(|simd| reduce::Product.sum(simd, [cells])))
                        });
                    }
                    (0..GROUP).for_each(|k| y.set(rows[k], col, sums[k]));
                }
            }
        },
    );
    Ok(())
}

pub fn add_blocks<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    x: Grid<T>,
    transpose: Transpose,
) -> Result<()> {
    let (height, width) = transpose.apply(y.rows(), y.cols());
    let (bottom, right) = (x.rows(), x.cols());
    let next = move |&(top, left): &(usize, usize)| match left + width < right {
        true => Some((top, left + width)),
        false => (top + height < bottom).then_some((top + height, 0)),
    };
    let corners = std::iter::successors(Some((0, 0)), next);
    let work = (2 + bottom / height * (right / width)) * y.row_bytes();
    parallel::for_rows((y, Whole(x)), y.rows(), work, |rows, (y, Whole(x))| {
        let (rows, corners) = ((0..y.rows()).map(|row| y.row(row)).zip(rows), corners.clone());
        if transpose == Transpose::No {
            return with_simd!(row_bytes: y.row_bytes(), move |simd| for (y, row) in rows {
                add_rows(simd, y, alpha, corners.clone().map(|(top, left)| x.row(top + row).slice(left..left + width)));
            });
        }
        for (y, row) in rows {
            for col in 0..y.len() {
                let terms =
                    corners.clone().map(|(top, left)| x.get(top + col, left + row).to_f64());
                y.set(col, T::of(y.get(col).to_f64() + alpha * Compensated::of(terms)));
            }
        }
    });
    Ok(())
}

pub fn add_to_blocks<T: Real>(y: GridMut<T>, alpha: f64, x: Grid<T>) -> Result<()> {
    for rows in parallel::pieces(y.rows(), x.rows()) {
        for y in parallel::pieces(y.cols(), x.cols()).map(|cols| y.block(rows.clone(), cols)) {
            map(Add, y, [x.block(0..y.rows(), 0..y.cols()), y.read_only()], [alpha, 1.0]);
        }
    }
    Ok(())
}
