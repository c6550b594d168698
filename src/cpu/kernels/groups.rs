//! Reductions over groups, ranges and blocks of cells, and their gradients.

use super::formulas::Add;
use super::{norm, reduce};
use crate::base::error::Result;
use crate::base::settings::Transpose;
use crate::cpu::engines::columns::{self, Total};
use crate::cpu::engines::map::map;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, Indices, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Compensated, Real, for_vectors};

type ReduceRows<'a, T> = dyn Fn(GridMut<T>, Grid<T>) -> Result<()> + Sync + 'a;

/// A row of groups is a small matrix, with a group in each row.
fn reduce_groups<T: Real>(y: GridMut<T>, x: Grid<T>, reduce_rows: &ReduceRows<T>) -> Result<()> {
    let (groups @ 1.., work) = (y.cols(), 4 * x.row_bytes()) else { return Ok(()) };
    parallel::for_rows((y, x), y.rows(), work, |_, (y, x)| {
        for row in 0..y.rows() {
            reduce_rows(
                y.row(row).as_grid(groups, 1),
                x.row(row).as_grid(groups, x.cols() / groups),
            )
            .expect("it allocates nothing");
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
    spread(dx, x, [y, dy], |x, [y, dy]| {
        let (x, y) = (x.to_f64(), y.to_f64());
        let size = match p {
            1.0 => f64::from(x != 0.0),
            _ if y <= 0.0 => 0.0,
            f64::INFINITY => f64::from(x.abs() == y),
            _ => (x.abs() / y).powf(p - 1.0),
        };
        T::of(if x >= 0.0 { size } else { -size } * dy.to_f64())
    })
}

pub fn add_row_ranges<T: Real>(y: GridMut<T>, x: Grid<T>, ranges: Indices) -> Result<()> {
    let work = (2 + x.rows() / y.rows().max(1)) * y.row_bytes();
    parallel::for_rows((y, ranges, Whole(x)), y.rows(), work, |_, (y, ranges, Whole(x))| {
        for (row, rows) in (0..y.rows()).map(|row| (row, ranges.range(row))) {
            if !rows.is_empty() {
                columns::reduce(
                    Total { alpha: 1.0, beta: 1.0 },
                    y.row(row),
                    [x.row_range(rows)],
                    &mut [],
                );
            }
        }
    });
    Ok(())
}

pub fn sum_col_ranges(y: FloatsMut, x: Floats, ranges: Indices) -> Result<()> {
    y.fill(|row, col| Compensated::of(ranges.range(col).map(|from| x.get(row, from))));
    Ok(())
}

pub fn add_blocks<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    x: Grid<T>,
    transpose: Transpose,
) -> Result<()> {
    let (height, width) = transpose.apply(y.rows(), y.cols());
    let (down, across) = (x.rows() / height, x.cols() / width);
    let corners =
        move || (0..down).flat_map(move |p| (0..across).map(move |q| (p * height, q * width)));
    let work = (2 + down * across) * y.row_bytes();
    parallel::for_rows((y, Whole(x)), y.rows(), work, |rows, (y, Whole(x))| {
        for (y, row) in (0..y.rows()).map(|row| y.row(row)).zip(rows) {
            if transpose == Transpose::Yes {
                for col in 0..y.len() {
                    let terms = corners().map(|(top, left)| x.get(top + col, left + row).to_f64());
                    y.set(col, T::of(y.get(col).to_f64() + alpha * Compensated::of(terms)));
                }
                continue;
            }
            with_simd!(|simd| for_vectors!(at: T, simd, 0..y.len() => {
                let mut sum = Compensated::zero(simd);
                for (top, left) in corners() {
                    sum = sum.plus(x.row(top + row).load(at.moved_to(left + at.index)));
                }
                y.store(at, sum.total().mul_add(alpha, y.load(at)))
            }));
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
