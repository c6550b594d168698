//! The ways in which Kaldi lays out a dense operand, where that takes more than a shape and a stride.

use std::ops::Range;

use super::arguments::In;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Operand, Output};
use crate::base::settings::{Quantum, Transpose};
use crate::ops::{check, elementwise};

/// The rows that a launch of one block for each row covers.
pub fn first_rows(d: Layout, blocks: usize) -> Layout {
    d.cropped(blocks, usize::MAX)
}

/// The shape with one column for each group of `size`.
pub fn grouped(d: Layout, size: usize) -> Result<Layout> {
    let cols = d.cols;
    require!(
        size > 0 && cols.is_multiple_of(size),
        Argument,
        "group_size is {size}; expected a divisor of the {cols} columns"
    );
    Ok(Layout { cols: cols / size, ..d })
}

/// The shape with a group of `size` for each column.
pub fn ungrouped(d: Layout, size: usize) -> Result<Layout> {
    require!(size > 0, Argument, "group_size is 0; expected at least 1");
    Ok(Layout { cols: d.cols * size, ..d })
}

/// The bytes of a matrix of small integers.
pub fn in_bytes(d: Layout, stride: usize, quantum: Quantum) -> Layout {
    Layout { rows: d.rows, cols: d.cols * quantum.bytes(), stride: stride * quantum.bytes() }
}

/// A matrix with a stride for each axis, which is how Kaldi passes a transpose.
pub fn with_strides(
    x: In,
    (rows, cols): (usize, usize),
    [down, across]: [usize; 2],
) -> Result<(Operand, Transpose)> {
    // A stride along an axis with one cell means nothing, and may be 1 by chance.
    let has_whole_rows = across == 1 || cols == 1;
    let is_one_row = across == 1 && rows == 1;
    if is_one_row || has_whole_rows && down != 1 {
        return Ok((x.shaped(rows, cols, down)?, Transpose::No));
    }
    require!(
        down == 1 || rows * cols == 0,
        Argument,
        "{} has the strides {down} and {across}; expected one to be 1",
        x.name()
    );
    Ok((x.shaped(cols, rows, across)?, Transpose::Yes))
}

/// A result that Kaldi finishes from one part for each block. The first row gets the whole of it, and
/// `rest` makes the others neutral.
pub fn partials<const N: usize>(
    parts: Output,
    inputs: [Operand; N],
    whole: impl FnOnce(Output) -> Result<()>,
    rest: impl FnOnce(Output) -> Result<()>,
) -> Result<()> {
    if parts.is_empty() {
        return Ok(());
    }
    check::apart(*parts, inputs)?;
    whole(parts.block(0..1, 0..parts.cols()))?;
    rest(parts.block(1..parts.rows(), 0..parts.cols()))
}

pub fn filling(value: f64) -> impl Fn(Output) -> Result<()> {
    move |y| elementwise::fill(y, value)
}

/// Some rows and columns of a factor that may be stored transposed.
pub fn factor_block(
    (x, transpose): (Operand, Transpose),
    rows: Range<usize>,
    cols: Range<usize>,
) -> Result<Operand> {
    let (height, width) = transpose.apply(x.rows(), x.cols());
    require!(
        rows.end <= height && cols.end <= width,
        Shape,
        "a block reaches {} x {} in {}; expected at most {height} x {width}",
        rows.end,
        cols.end,
        x.name()
    );
    Ok(if transpose == Transpose::No { x.block(rows, cols) } else { x.block(cols, rows) })
}
