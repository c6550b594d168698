//! Matrices in compressed sparse rows, as plain loops.

use std::ops::Range;

use crate::base::error::Result;
use crate::base::settings::{Transpose, Update};
use crate::base::sparse::Sparse;
use crate::cpu::grid::{Floats, FloatsMut, Indices, IndicesMut};
use crate::cpu::simd::Compensated;

pub type Rows<'a> = Sparse<Indices<'a>, Floats<'a>>;
pub type RowsMut<'a> = Sparse<IndicesMut<'a>, FloatsMut<'a>>;

impl Rows<'_> {
    fn rows(self) -> usize {
        self.starts.len() - 1
    }

    fn row(self, row: usize) -> Range<usize> {
        (self.starts.get(row) - self.base) as usize..(self.starts.get(row + 1) - self.base) as usize
    }

    fn column(self, entry: usize) -> usize {
        (self.columns.get(entry) - self.base) as usize
    }

    /// Each entry's number, and its row and column in this matrix or its transpose.
    fn entries(self, transpose: Transpose) -> impl Iterator<Item = (usize, (usize, usize))> {
        let of_row =
            move |row| self.row(row).map(move |at| (at, transpose.apply(row, self.column(at))));
        (0..self.rows()).flat_map(of_row)
    }
}

pub fn to_dense(y: FloatsMut, x: Rows, transpose: Transpose, update: Update) -> Result<()> {
    for (entry, (row, col)) in x.entries(transpose) {
        y.set(row, col, update.apply(y.get(row, col), x.values.get(entry, 0)));
    }
    Ok(())
}

pub fn entry_products(y: FloatsMut, dense: Floats, x: Rows, transpose: Transpose) -> Result<()> {
    for (entry, (row, col)) in x.entries(transpose) {
        y.set(entry, 0, dense.get(row, col) * x.values.get(entry, 0));
    }
    Ok(())
}

pub fn select_rows(
    starts: Indices,
    columns: IndicesMut,
    values: FloatsMut,
    x: Rows,
    rows: Indices,
) -> Result<()> {
    for row in 0..rows.len() {
        for (to, from) in (starts.checked(row)..).zip(x.row(rows.checked(row))) {
            columns.set(to, x.columns.get(from));
            values.set(to, 0, x.values.get(from, 0));
        }
    }
    Ok(())
}

/// A counting sort by column, in which the starts of `y` are the counters.
pub fn transpose(y: RowsMut, x: Rows) -> Result<()> {
    let add = |row: usize, amount: i64| y.starts.set(row, y.starts.get(row) + amount);
    let rows = y.starts.len() - 1;
    (0..=rows).for_each(|row| y.starts.set(row, 0));
    x.entries(Transpose::Yes).for_each(|(_, (row, _))| add(row, 1));
    (0..rows).for_each(|row| add(row + 1, y.starts.get(row)));
    // Each counter now runs back from its row's end to its start.
    for col in (0..x.rows()).rev() {
        for entry in x.row(col).rev() {
            add(x.column(entry), -1);
            let to = y.starts.checked(x.column(entry));
            y.columns.set(to, col as i64 + y.base);
            if y.values.rows() > 0 {
                y.values.set(to, 0, x.values.get(entry, 0));
            }
        }
    }
    (0..=rows).for_each(|row| add(row, y.base));
    Ok(())
}

pub fn multiply(
    c: FloatsMut,
    alpha: f64,
    a: Rows,
    b: Floats,
    beta: f64,
    [trans_c, trans_a, trans_b]: [Transpose; 3],
) -> Result<()> {
    let term =
        |entry: usize, inner: usize, col| a.values.get(entry, 0) * b.get_in(trans_b, inner, col);
    let scaled = |row, col| if beta == 0.0 { 0.0 } else { beta * c.get(row, col) };
    if trans_a == Transpose::No {
        c.fill(|down, across| {
            let (row, col) = trans_c.apply(down, across);
            let terms = a.row(row).map(|entry| term(entry, a.column(entry), col));
            alpha * Compensated::of(terms) + scaled(down, across)
        });
        return Ok(());
    }
    c.fill(scaled);
    for (entry, (row, inner)) in a.entries(trans_a) {
        for col in 0..trans_c.apply(c.rows(), c.cols()).1 {
            c.set_in(
                trans_c,
                row,
                col,
                c.get_in(trans_c, row, col) + alpha * term(entry, inner, col),
            );
        }
    }
    Ok(())
}
