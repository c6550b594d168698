//! Operations on the rows or columns that indices or addresses name.

use std::ops::{Range, RangeInclusive};

use super::{check, dispatch, elementwise};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};
use crate::base::picked::Picked;
use crate::base::settings::Update;

#[inline(always)]
pub fn gather_rows(y: Output, x: Operand, indices: Operand) -> Result<()> {
    check::alike([*y, x])?;
    let (y, x) = (y.as_floats(), x.as_floats());
    check::shape(x, x.rows(), y.cols())?;
    let indices = check::integers(indices, y.rows(), *y)?;
    check::apart(*y, [x, indices])?;
    check::in_range(indices, x.rows())?;
    dispatch!(y, gather::gather_rows(y, x, indices))
}

pub fn scatter_add_rows(y: Output, alpha: f64, x: Operand, indices: Operand) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, x.rows(), y.cols())?;
    let indices = check::integers(indices, x.rows(), *y)?;
    check::apart(*y, [x, indices])?;
    check::in_range(indices, y.rows())?;
    dispatch!(y, picked::add_in_order(y, alpha, x, indices))
}

pub fn gather_cols(y: Output, x: Operand, indices: Operand, missing: f64) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, y.rows(), x.cols())?;
    let indices = check::integers(indices, y.cols(), *y)?;
    check::apart(*y, [x, indices])?;
    dispatch!(y, gather::gather_cols(y, x, indices, missing))
}

pub fn splice(y: Output, x: Operand, offsets: Operand) -> Result<()> {
    check::floats([*y, x])?;
    if y.is_empty() {
        return Ok(());
    }
    let (name, rows, cols) = (x.name(), x.rows(), x.cols());
    require!(
        !x.is_empty(),
        Shape,
        "{name} is {rows} x {cols}; expected at least 1 x 1 to copy from"
    );
    let offsets = check::integers(offsets, y.cols().div_ceil(cols), *y)?;
    check::apart(*y, [x, offsets])?;
    dispatch!(y, gather::splice(y, x, offsets))
}

/// Updates each column of `y` with the one picked for it. Where none is, assigning clears the column.
pub fn from_picked_cols(y: Output, x: Operand, indices: Operand, update: Update) -> Result<()> {
    check::floats([*y, x])?;
    check::integer_matrix(indices, y.cols(), 1, *y)?;
    check::shape(x, y.rows(), x.cols())?;
    check::apart(*y, [x, indices])?;
    dispatch!(y, picked::read_cols(y, x, indices, update))
}

/// Updates each row of `y` with the row picked for it. Where none is, assigning clears the row.
pub fn from_picked(y: Output, x: Picked<Operand>, update: Update) -> Result<()> {
    x.check_like(*y)?;
    check::integers(x.picks(), y.rows(), *y)?;
    check::apart(*y, [x.picks()])?;
    dispatch!(y, picked::read(y, x, update))
}

/// Updates each picked row with its row of `x`. On a device, rows that repeat take them in any order.
pub fn to_picked(y: Picked<Output>, x: Operand, update: Update) -> Result<()> {
    y.check_like(x)?;
    check::integers(y.picks(), x.rows(), x)?;
    dispatch!(x, picked::write(y, x, update))
}

/// Overwrites `y` with the rows of `x` from `first` on, each number clamped to `within`.
pub fn clamped_rows(
    y: Output,
    x: Operand,
    first: i64,
    within: RangeInclusive<usize>,
) -> Result<()> {
    check::floats([*y, x])?;
    check::shape(x, x.rows().max(within.end() + 1), y.cols())?;
    let (low, high) = within.into_inner();
    check::apart(*y, [x.block(low..high + 1, 0..x.cols())])?;
    let row_of = |source: usize| (source as i64 - first).clamp(0, y.rows() as i64) as usize;
    let (top, bottom) = (row_of(low), row_of(high + 1));
    let copy = |to: Range<usize>, from: Range<usize>| {
        elementwise::copy(y.block(to, 0..y.cols()), x.block(from, 0..x.cols()))
    };
    let start = (first + top as i64).clamp(low as i64, high as i64) as usize;
    copy(0..top, low..low + 1)?;
    copy(top..bottom, start..start + (bottom - top))?;
    copy(bottom..y.rows(), high..high + 1)
}
