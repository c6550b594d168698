//! Rows and columns that move between a dense matrix and the places that indices or addresses pick.

use std::ops::Range;

use super::gather::{copy, gather_cols};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::picked::Picked;
use crate::base::settings::Update;
use crate::cpu::engines::parallel::{self, AssertSync};
use crate::cpu::grid::{Grid, GridMut, Indices, PickedRows, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::Real;

/// A thread's share of a row that others add to as well. A narrower one would cost more than it saves.
const STRIP_BYTES: usize = 1024;

pub fn read<T: Real>(y: Output, x: Picked<Operand>, update: Update) -> Result<()> {
    // SAFETY: the tasks only read these rows, and write only `y`, which lies apart from them.
    let x = unsafe { AssertSync::new(PickedRows::<T, _>::beside(*y, x)?) };
    let y = GridMut::<T>::from(y);
    parallel::for_rows(y, y.rows(), 3 * y.row_bytes(), |rows, y| {
        for (y, at) in (0..y.rows()).map(|row| y.row(row)).zip(rows) {
            match x.get().row(at) {
                Some(x) => update_row(y, x, update),
                None if update == Update::Assign => y.clear(),
                None => {}
            }
        }
    });
    Ok(())
}

pub fn write<T: Real>(y: Picked<Output>, x: Operand, update: Update) -> Result<()> {
    let (y, x) = (PickedRows::<T, _>::beside(x, y)?, Grid::<T>::from(x));
    let write_rows = |y: &PickedRows<T, Output>, rows: Range<usize>, x: Grid<T>| {
        for (x, at) in (0..x.rows()).map(|row| x.row(row)).zip(rows) {
            y.row(at).inspect(|&y| update_row(y, x, update));
        }
    };
    if y.ascend() {
        // SAFETY: no two of the rows share a cell.
        let y = unsafe { AssertSync::new(y) };
        parallel::for_rows(x, x.rows(), 3 * x.row_bytes(), |rows, x| write_rows(y.get(), rows, x));
    } else {
        // Rows that may repeat are written serially, in order.
        write_rows(&y, 0..x.rows(), x);
    }
    Ok(())
}

/// The threads share the columns, so each cell gets its terms in order.
pub fn add_in_order<T: Real>(
    y: GridMut<T>,
    alpha: f64,
    x: Grid<T>,
    indices: Indices,
) -> Result<()> {
    let (group, views) = (STRIP_BYTES / size_of::<T>(), (y, x, Whole(indices)));
    let work = x.rows().saturating_mul(3 * STRIP_BYTES);
    parallel::for_col_groups(views, y.cols(), group, work, |_, (y, x, Whole(indices))| {
        for row in 0..x.rows() {
            update_row(y.row(indices.checked(row)), x.row(row), Update::Add(alpha));
        }
    });
    Ok(())
}

fn update_row<T: Real>(y: RowMut<T>, x: Row<T>, update: Update) {
    let x = x.first(y.len());
    with_simd!(move |simd| match update {
        Update::Assign => copy(simd, y, x),
        Update::Add(alpha) => {
            y.write_with(
                simd,
                #[inline(always)]
                |at| x.load(at).mul_add(alpha, y.load(at)),
            )
        }
        Update::Multiply => y.write_with(
            simd,
            #[inline(always)]
            |at| y.load(at) * x.load(at)
        ),
    });
}

pub fn read_cols<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    indices: Operand,
    update: Update,
) -> Result<()> {
    if update == Update::Assign {
        return gather_cols(y, x, indices.into(), 0.0);
    }
    let views = (y, x, Whole(Grid::<i32>::from(indices)));
    parallel::for_rows(views, y.rows(), 6 * y.row_bytes(), |_, (y, x, Whole(indices))| {
        for (y, x) in (0..y.rows()).map(|row| (y.row(row), x.row(row))) {
            for col in 0..y.len() {
                // A negative index becomes a huge one.
                let from = indices.get(col, 0) as usize;
                if from < x.len() {
                    y.set(col, T::of(update.apply(y.get(col).to_f64(), x.get(from).to_f64())));
                }
            }
        }
    });
    Ok(())
}
