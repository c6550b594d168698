//! Operations on groups, ranges and blocks of cells.
//!
//! A row is cut into equal groups, one for each column of the narrower operand.

use super::{check, dispatch};
use crate::base::error::{Result, require, shown};
use crate::base::operand::{Operand, Output};
use crate::base::settings::Transpose;

fn check_power(p: f64) -> Result<()> {
    // A comparison with NaN would spring the caller's trap.
    require!(!p.is_nan() && p >= 0.0, Argument, "power is {}; expected at least 0", shown(p));
    Ok(())
}

/// `narrow` has a column for each of some equal groups of the columns of `wide`.
fn check_groups(wide: Operand, narrow: Operand) -> Result<()> {
    check::floats([wide, narrow])?;
    check::shape(narrow, wide.rows(), narrow.cols())?;
    let (groups, cols) = (narrow.cols(), wide.cols());
    require!(
        cols.is_multiple_of(groups) && cols >= groups,
        Shape,
        "{} has {groups} columns; expected a divisor of the {cols} of {}",
        narrow.name(),
        wide.name()
    );
    Ok(())
}

pub fn max(y: Output, x: Operand) -> Result<()> {
    check_groups(x, *y)?;
    check::apart(*y, [x])?;
    dispatch!(y, groups::max(y, x))
}

/// With `p` 0, it counts the cells that are not 0.
pub fn norm(y: Output, x: Operand, p: f64) -> Result<()> {
    check_groups(x, *y)?;
    check_power(p)?;
    check::apart(*y, [x])?;
    dispatch!(y, groups::norm(y, x, p))
}

pub fn norm_grad(dx: Output, x: Operand, y: Operand, dy: Operand, p: f64) -> Result<()> {
    check::all_shaped([*dx, x], x.rows(), x.cols())?;
    check::all_shaped([y, dy], y.rows(), y.cols())?;
    check_groups(x, y)?;
    check_power(p)?;
    check::apart_or_same(*dx, [x, y, dy])?;
    dispatch!(dx, groups::norm_grad(dx, x, y, dy, p))
}

/// Multiplies each group by its factor.
pub fn scale(y: Output, factors: Operand) -> Result<()> {
    check_groups(*y, factors)?;
    check::apart_or_same(*y, [factors])?;
    dispatch!(y, groups::scale(y, factors))
}

/// Overwrites `y` with 1 where `x` equals its group's maximum, else 0.
pub fn mark_maxima(y: Output, x: Operand, maxima: Operand) -> Result<()> {
    check::all_shaped([*y, x], x.rows(), x.cols())?;
    check_groups(x, maxima)?;
    check::apart_or_same(*y, [x, maxima])?;
    dispatch!(y, groups::mark_maxima(y, x, maxima))
}

/// Adds to each row of `y` its range of the rows of `x`.
pub fn add_row_ranges(y: Output, x: Operand, ranges: Operand) -> Result<()> {
    check::floats([*y, x])?;
    check::integer_matrix(ranges, y.rows(), 2, *y)?;
    check::shape(x, x.rows(), y.cols())?;
    check::apart(*y, [x, ranges])?;
    check::ranges(ranges, x.rows())?;
    dispatch!(y, groups::add_row_ranges(y, x, ranges))
}

/// Overwrites each column of `y` with the sum of its range of the columns of `x`.
pub fn sum_col_ranges(y: Output, x: Operand, ranges: Operand) -> Result<()> {
    check::floats([*y, x])?;
    check::integer_matrix(ranges, y.cols(), 2, *y)?;
    check::shape(x, y.rows(), x.cols())?;
    check::apart(*y, [x, ranges])?;
    check::ranges(ranges, x.cols())?;
    dispatch!(y, groups::sum_col_ranges(y, x, ranges))
}

/// Adds `alpha` times each block of `x`, or its transpose, to `y`.
pub fn add_blocks(y: Output, alpha: f64, x: Operand, transpose: Transpose) -> Result<()> {
    check::floats([*y, x])?;
    check::apart_or_same(*y, [x])?;
    if transpose == Transpose::Yes {
        check::apart(*y, [x])?;
    }
    if y.is_empty() || x.is_empty() {
        return Ok(());
    }
    let (rows, cols) = transpose.apply(y.rows(), y.cols());
    check::shape(x, x.rows().next_multiple_of(rows), x.cols().next_multiple_of(cols))?;
    dispatch!(y, groups::add_blocks(y, alpha, x, transpose))
}

/// Adds `alpha · x` to each block of `y`. The last blocks may be cut short.
pub fn add_to_blocks(y: Output, alpha: f64, x: Operand) -> Result<()> {
    check::floats([*y, x])?;
    if y.is_empty() {
        return Ok(());
    }
    let (name, height, width) = (x.name(), x.rows(), x.cols());
    require!(
        !x.is_empty(),
        Shape,
        "{name} is {height} x {width}; expected at least 1 x 1 to repeat"
    );
    check::apart_or_same(*y, [x])?;
    dispatch!(y, groups::add_to_blocks(y, alpha, x))
}
