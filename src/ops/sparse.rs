//! Operations on matrices in compressed sparse rows.

use super::dispatch::Convert;
use super::{check, dispatch, on_host};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output, Place};
use crate::base::settings::{Transpose, Update};
use crate::base::sparse::Sparse;
use crate::cpu::grid::Indices;
use crate::cpu::kernels::sparse::{Rows, RowsMut};

impl<'a> Convert<Rows<'a>> for Sparse<Operand<'a>> {
    fn convert(self) -> Rows<'a> {
        let Self { starts, columns, values, base } = self;
        Sparse { starts: starts.into(), columns: columns.into(), values: values.into(), base }
    }
}

impl<'a> Convert<RowsMut<'a>> for Sparse<Output<'a>> {
    fn convert(self) -> RowsMut<'a> {
        let Self { starts, columns, values, base } = self;
        Sparse { starts: starts.into(), columns: columns.into(), values: values.into(), base }
    }
}

/// The starts ascend within `len` entries. Returns the first and the last.
fn check_starts(starts: Operand, base: i64, len: usize) -> Result<[usize; 2]> {
    let (name, starts, end) = (starts.name(), Indices::from(starts), base + len as i64);
    let mut least = base;
    for (at, start) in starts.iter().enumerate() {
        require!(
            (least..=end).contains(&start),
            Index,
            "{name}[{at}] is {start}; expected {least} to {end}"
        );
        least = start;
    }
    Ok([starts.get(0), least].map(|start| (start - base) as usize))
}

/// `x` is a sound matrix of this shape, apart from the outputs.
fn check_matrix(
    x: Sparse<Operand>,
    (rows, cols): (usize, usize),
    outputs: &[Option<Output>],
) -> Result<()> {
    check::floats([x.values])?;
    check::integer_matrix(x.starts, rows + 1, 1, x.values)?;
    check::integer_matrix(x.columns, x.columns.rows(), 1, x.values)?;
    check::all_apart(outputs, &[x.starts, x.columns, x.values].map(Some))?;
    if x.starts.place() != Place::Host {
        return Ok(());
    }
    let [first, end] = check_starts(x.starts, x.base, x.columns.rows())?;
    let (name, columns, valid) =
        (x.columns.name(), Indices::from(x.columns), x.base..x.base + cols as i64);
    let bounds = Indices::from(x.columns.block(first..end, 0..1)).bounds();
    if bounds.is_none_or(|(least, most)| valid.contains(&least) && valid.contains(&most)) {
        return Ok(());
    }
    for (at, column) in (first..end).map(|at| (at, columns.get(at))) {
        require!(
            valid.contains(&column),
            Index,
            "{name}[{at}] is {column}; expected at least {} and less than {}",
            valid.start,
            valid.end
        );
    }
    Ok(())
}

/// Updates the cells of `y` for which `x`, or its transpose, has an entry.
pub fn to_dense(y: Output, x: Sparse<Operand>, transpose: Transpose, update: Update) -> Result<()> {
    check::any_floats(x.values, x.columns.rows(), 1, *y)?;
    check::floats([*y])?;
    check_matrix(x, transpose.apply(y.rows(), y.cols()), &[Some(y)])?;
    dispatch!(y, sparse::to_dense(y, x, transpose, update))
}

/// Overwrites a column with each entry of `x`, or of its transpose, times that cell of `dense`.
pub fn entry_products(
    y: Output,
    dense: Operand,
    x: Sparse<Operand>,
    transpose: Transpose,
) -> Result<()> {
    check::all_shaped([*y, x.values], x.columns.rows(), 1)?;
    check::alike([*y, dense])?;
    check::apart(*y, [dense])?;
    check_matrix(x, transpose.apply(dense.rows(), dense.cols()), &[Some(y)])?;
    dispatch!(y, sparse::entry_products(y, dense, x, transpose))
}

/// Fills in the entries of a matrix whose `starts` are known, from the given rows of `x`.
pub fn select_rows(
    starts: Operand,
    [columns, values]: [Output; 2],
    x: Sparse<Operand>,
    rows: Operand,
) -> Result<()> {
    check::floats([*values, x.values])?;
    check::integer_matrix(*columns, values.rows(), 1, *values)?;
    check::integer_matrix(starts, rows.rows() + 1, 1, *values)?;
    let (outputs, height) = ([Some(columns), Some(values)], x.starts.rows() - 1);
    check::all_apart(&outputs, &[Some(starts), Some(rows)])?;
    check_matrix(x, (height, i32::MAX as usize), &outputs)?;
    if rows.place() == Place::Host {
        check_selection(starts, columns.rows(), x.starts, rows)?;
    }
    dispatch!(untyped values, sparse::select_rows(starts, columns, values, x, rows))
}

/// Each of `rows` exists, and `starts` leaves just its room among `len` entries.
fn check_selection(starts: Operand, len: usize, from: Operand, rows: Operand) -> Result<()> {
    check::in_range(rows, from.rows() - 1)?;
    check_starts(starts, 0, len)?;
    let (name, [starts, from, rows]) = (starts.name(), [starts, from, rows].map(Indices::from));
    for row in 0..rows.len() {
        let [room, needed] = [(starts, row), (from, rows.checked(row))]
            .map(|(starts, at)| starts.get(at + 1) - starts.get(at));
        require!(room == needed, Shape, "{name} gives row {row} {room} entries; expected {needed}");
    }
    Ok(())
}

/// Overwrites `y` with the transpose of `x`. If `y` has no values, it gets only the pattern.
pub fn transpose(y: Sparse<Output>, x: Sparse<Operand>) -> Result<()> {
    check_matrix(
        x,
        (x.starts.rows() - 1, y.starts.rows() - 1),
        &[y.starts, y.columns, y.values].map(Some),
    )?;
    check::on_host(y.starts)?;
    on_host!(untyped y.starts, sparse::transpose(y, x))
}

/// `c = alpha · a · b + beta · c`, where each of `c`, `a` and `b` may be stored transposed.
pub fn multiply(
    c: Output,
    alpha: f64,
    a: Sparse<Operand>,
    b: Operand,
    beta: f64,
    transposes: [Transpose; 3],
) -> Result<()> {
    let [trans_c, trans_a, trans_b] = transposes;
    let ((rows, cols), (depth, _)) =
        (trans_c.apply(c.rows(), c.cols()), trans_b.apply(b.rows(), b.cols()));
    let (b_rows, b_cols) = trans_b.apply(depth, cols);
    check::floats([*c, a.values, b])?;
    check::shape(b, b_rows, b_cols)?;
    check::apart(*c, [b])?;
    check_matrix(a, trans_a.apply(rows, depth), &[Some(c)])?;
    check::on_host(c)?;
    on_host!(c, sparse::multiply(c, alpha, a, b, beta, transposes))
}
