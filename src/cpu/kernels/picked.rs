//! Rows and columns that move between a dense matrix and the places that indices or addresses pick.

use std::ops::Range;

use super::gather::{copy, gather_cols};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::picked::Picked;
use crate::base::settings::Update;
use crate::cpu::engines::parallel::{self, AssertSync};
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::grid::{Grid, GridMut, Indices, PickedRows, Row, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Scratch;
use crate::cpu::simd::{Compensated, Real, Simd};

/// A thread's share of a row that others add to as well. A narrower one would cost more than it saves.
const STRIP_BYTES: usize = 1024;

pub fn read<T: Real>(y: Output, x: Picked<Operand>, update: Update) -> Result<()> {
    // SAFETY: the tasks only read these rows, and write only `y`, which lies apart from them.
    let x = unsafe { AssertSync::new(PickedRows::<T, _>::beside(*y, x)?) };
    let y = GridMut::<T>::from(y);
    parallel::for_rows(y, y.rows(), 3 * y.row_bytes(), |rows, y| {
        let x = *x.get();
        with_simd!(row_bytes: y.row_bytes(), move |simd| for row in 0..y.rows() {
            match x.row(rows.start + row) {
                Some(x) => update_row(simd, y.row(row), x, update),
                None if update == Update::Assign => y.row(row).clear(),
                None => {}
            }
        });
    });
    Ok(())
}

pub fn write<T: Real>(y: Picked<Output>, x: Operand, update: Update) -> Result<()> {
    let (y, x) = (PickedRows::<T, _>::beside(x, y)?, Grid::<T>::from(x));
    let mut memory = ScatterMemory::new();
    let is_ordered = y.ascend();
    let terms = if matches!(update, Update::Add(_)) && !is_ordered { x.rows() } else { 0 };
    let (spills, sides) =
        memory.for_rows((0..terms).map(|at| y.key(at)), terms, [usize::MAX, x.cols()])?;
    let write_rows =
        |y: PickedRows<T, Output>, rows: Range<usize>, x: Grid<T>, sides: GridMut<T>| {
            let mut spills = spills;
            with_simd!(row_bytes: x.row_bytes(), move |simd| for row in 0..x.rows() {
                if let Some(y) = y.row(rows.start + row) {
                    spills.before(simd, row, y, sides);
                    update_row(simd, y, x.row(row), update);
                }
            });
        };
    if is_ordered {
        // SAFETY: no two of the rows share a cell, and there are no sums on the side.
        let shared = unsafe { AssertSync::new((y, sides)) };
        parallel::for_rows(x, x.rows(), 3 * x.row_bytes(), |rows, x| {
            write_rows(shared.get().0, rows, x, shared.get().1)
        });
    } else {
        // Rows that may repeat are written serially, in order.
        write_rows(y, 0..x.rows(), x, sides);
        spills.finish(sides, |term, _| y.row(term).expect("it was picked"));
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
    if y.cols() == 1 && y.rows() <= x.rows() {
        return add_to_column(y, alpha, x, indices);
    }
    let mut memory = ScatterMemory::new();
    let targets = (0..x.rows()).map(|row| Some(indices.checked(row)));
    let (spills, sides) = memory.for_rows(targets, x.rows(), [y.rows(), y.cols()])?;
    let (group, views) = (STRIP_BYTES / size_of::<T>(), ([y, sides], x, Whole(indices)));
    let work = x.rows().saturating_mul(3 * STRIP_BYTES);
    parallel::for_col_groups(views, y.cols(), group, work, |_, ([y, sides], x, Whole(indices))| {
        let mut due = spills;
        with_simd!(row_bytes: y.row_bytes(), move |simd| for row in 0..x.rows() {
            let y = y.row(indices.checked(row));
            due.before(simd, row, y, sides);
            update_row(simd, y, x.row(row), Update::Add(alpha));
        });
        spills.finish(sides, |term, _| y.row(indices.checked(term)));
    });
    Ok(())
}

/// Counting each cell's additions would take longer than compensating them all.
#[inline(never)]
fn add_to_column<T: Real>(y: GridMut<T>, alpha: f64, x: Grid<T>, indices: Indices) -> Result<()> {
    let (mut scratch, alpha) = (Scratch::<Compensated<f64>, 4096>::new(), T::of(alpha).to_f64());
    let sums = scratch.zeroed(y.rows())?;
    for row in 0..x.rows() {
        let (sum, term) = (&mut sums[indices.checked(row)], alpha * x.get(row, 0).to_f64());
        // For floats, a double is precise enough.
        *sum = if T::SINGLE { Compensated { sum: sum.sum + term, ..*sum } } else { sum.plus(term) };
    }
    for (row, sum) in sums.iter().map(|sum| sum.total()).enumerate().filter(|&(_, sum)| sum != 0.0)
    {
        y.set(row, 0, T::of(y.get(row, 0).to_f64() + sum));
    }
    Ok(())
}

#[inline(always)]
fn update_row<T: Real, S: Simd>(simd: S, y: RowMut<T>, x: Row<T>, update: Update) {
    let x = x.first(y.len());
    match update {
        // A partial vector is stored in pieces, which takes longer than so few cells do.
        Update::Assign if y.len() < 4 => (0..y.len()).for_each(|col| y.set(col, x.get(col))),
        _ if y.len() < 4 => (0..y.len()).for_each(|col| {
            y.set(col, T::of(update.apply(y.get(col).to_f64(), x.get(col).to_f64())))
        }),
        Update::Assign => copy(simd, y, x),
        Update::Add(alpha) => y.write_with(
            simd,
            #[inline(always)]
            |at| x.load(at).mul_add(alpha, y.load(at)),
        ),
        Update::Multiply => y.write_with(
            simd,
            #[inline(always)]
            |at| y.load(at) * x.load(at),
        ),
    }
}

pub fn read_cols<T: Real>(
    y: GridMut<T>,
    x: Grid<T>,
    indices: Operand,
    update: Update,
) -> Result<()> {
    /// Rows that share one reading and one check of an index.
    const GROUP: usize = 4;
    let Update::Add(alpha) = update else {
        assert!(update == Update::Assign);
        return gather_cols(y, x, indices.into(), 0.0);
    };
    let views = (y, x, Whole(Grid::<i32>::from(indices)));
    parallel::for_row_groups(
        views,
        y.rows(),
        GROUP,
        6 * GROUP * y.row_bytes(),
        |_, (y, x, Whole(indices))| {
            let grouped = y.rows() / GROUP * GROUP;
            (0..grouped)
                .step_by(GROUP)
                .for_each(|first| add_cols::<T, GROUP>(y, T::of(alpha), x, first, indices));
            (grouped..y.rows()).for_each(|row| add_cols::<T, 1>(y, T::of(alpha), x, row, indices));
        },
    );
    Ok(())
}

/// Does `N` rows from `first` on.
#[inline(always)]
fn add_cols<T: Real, const N: usize>(
    y: GridMut<T>,
    alpha: T,
    x: Grid<T>,
    first: usize,
    indices: Grid<i32>,
) {
    let (y, x) = (y.block(first..first + N, 0..indices.rows()), x.row_range(first..first + N));
    for col in 0..indices.rows() {
        // A negative index becomes a huge one.
        let from = indices.get(col, 0) as usize;
        if from < x.cols() {
            (0..N).for_each(|row| y.set(row, col, y.get(row, col) + alpha * x.get(row, from)));
        }
    }
}
