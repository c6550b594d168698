//! Sums that are scaled and added to their output: diagonals and traces of products.

use std::ops::Add;

use super::reduce::{Product, blend};
use crate::base::error::Result;
use crate::cpu::engines::fold;
use crate::cpu::engines::parallel::pieces;
use crate::cpu::engines::rows::Term;
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Compensated, MAX_LANES, Real, Vector, for_vectors, lanes};

pub fn add_whole_dot<T: Real>(y: GridMut<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    let total = fold::along::<T, _>((a, b), a.rows(), 2 * a.cols(), f64::add, |rows, (a, b)| {
        let mut total = Compensated::<f64>::default();
        // Short rows would spend their time on sums across lanes.
        with_simd!(|simd| if a.cols() <= 4 * MAX_LANES {
            for_vectors!(at: T, simd, 0..a.cols() => {
                let [sums] = fold::sums_over(simd, rows.clone(), #[inline(always)] |row, [sum]| {
                    *sum = a.row(row).load(at).mul_add(b.row(row).load(at), *sum);
                });
                total = total.plus(sums.sum_lanes().to_f64())
            });
        } else {
            for row in rows {
                total = total.plus(Product.sum(simd, [a.row(row), b.row(row)]));
            }
        });
        total.total()
    });
    blend(y, 0, total, 1.0);
    Ok(())
}

/// Gives `take` each run of the cells on the diagonal of `a · b`, with the number of its first.
fn diagonal<T: Real>(a: Grid<T>, b: Grid<T>, take: &mut dyn FnMut(usize, &[T])) {
    with_simd!(|simd| for rows in pieces(a.rows(), lanes::<T, _>(simd)) {
        let (down, mut sums) = (At::up_to(simd, rows.clone()), Compensated::zero(simd));
        for_vectors!(across: T, simd, 0..a.cols() => {
            let (columns, mut run) = (a.load_transposed(down, across), Vector::zero(simd));
            for (k, column) in columns[..across.count].iter().enumerate() {
                run = column.mul_add(b.row(across.index + k).load(down), run);
            }
            sums = sums.plus(run)
        });
        take(rows.start, &sums.total().lanes()[..rows.len()]);
    });
}

pub fn add_product_diagonal<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    a: Grid<T>,
    b: Grid<T>,
    beta: f64,
) -> Result<()> {
    diagonal(a, b, &mut |first, cells| {
        (first..).zip(cells).for_each(|(at, cell)| blend(y, at, alpha * cell.to_f64(), beta));
    });
    Ok(())
}

pub fn product_trace<T: Real>(y: GridMut<T>, a: Grid<T>, b: Grid<T>) -> Result<()> {
    let mut sums = [Compensated::<f64>::default(); MAX_LANES];
    diagonal(a, b, &mut |_, cells| {
        sums.iter_mut().zip(cells).for_each(|(sum, cell)| *sum = sum.plus(cell.to_f64()))
    });
    y.set(0, 0, T::of(Compensated::of(sums.map(Compensated::<f64>::total))));
    Ok(())
}
