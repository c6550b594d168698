//! The ways in which Kaldi lays out an operand, where that takes more than a shape and a stride.

use std::mem::offset_of;
use std::ops::Range;

use super::arguments::{In, Out, size};
use super::types::CuBlockMatrixData;
use crate::base::element::DType;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Operand, Output};
use crate::base::settings::{Quantum, Transpose};
use crate::base::sparse::Sparse;
use crate::cpu::grid::Indices;
use crate::ops::hmm::Graph;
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
    if across == 1 && (down != 1 || rows == 1) || cols == 1 && down != 1 {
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

/// The first and the second column of some pairs.
pub fn coordinates(pairs: Operand) -> [Operand; 2] {
    [0, 1].map(|k| pairs.block(0..pairs.rows(), k..k + 1))
}

/// The weights, rows and columns of some `MatrixElement`s.
pub fn elements(x: In, len: usize) -> Result<(Operand, [Operand; 2])> {
    let at = coordinates(x.pairs(len)?);
    Ok((x.fields(len, 2 * size_of::<i32>(), x.dtype(), 1)?, at))
}

/// The number of entries that a sparse matrix's starts lead to.
pub fn entries(starts: Operand) -> Result<usize> {
    Ok(check::extent(starts)?.saturating_sub(1))
}

pub fn csr<'a>(
    rows: usize,
    starts: In<'a>,
    columns: In<'a>,
    values: In<'a>,
) -> Result<Sparse<Operand<'a>>> {
    let starts = starts.column(rows + 1)?;
    let len = entries(starts)?;
    Ok(Sparse { starts, columns: columns.column(len)?, values: values.column(len)?, base: 0 })
}

/// The arcs of `states` states.
pub fn graph<'a>(states: usize, ranges: In<'a>, arcs: In<'a>) -> Result<Graph<'a>> {
    let ranges = ranges.pairs(states)?;
    let len = entries(coordinates(ranges)[1])?;
    Graph::new(
        ranges,
        arcs.fields(len, 0, DType::F32, 1)?,
        arcs.fields(len, size_of::<f32>(), DType::I32, 2)?,
    )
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

/// One block of a block-diagonal matrix, with its place in the whole.
pub struct Block<'a> {
    pub cells: Output<'a>,
    pub rows: Range<usize>,
    pub cols: Range<usize>,
}

/// The blocks that `count` descriptors give, each checked.
pub fn blocks<'a>(
    descriptors: In<'a>,
    count: usize,
    dtype: DType,
) -> Result<impl Iterator<Item = Result<Block<'a>>> + Clone> {
    let sizes = Indices::from(descriptors.fields(count, 0, DType::I32, 5)?);
    let addresses = Indices::from(descriptors.addresses(count, offset_of!(CuBlockMatrixData, 1))?);
    Ok((0..count).map(move |at| {
        let field = |k| size("a block's offset or size", sizes.cell(at, k));
        let (top, left, rows, cols) = (field(0)?, field(1)?, field(2)?, field(3)?);
        let cells: Out = descriptors.follow(addresses.get(at), dtype);
        Ok(Block {
            cells: cells.shaped(rows, cols, field(4)?)?,
            rows: top..top + rows,
            cols: left..left + cols,
        })
    }))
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

/// The outputs and inputs of a batch of copies.
pub fn copies<'a>(
    count: usize,
    sizes: [Out<'a>; 4],
    [to, from]: [Out<'a>; 2],
) -> Result<impl Iterator<Item = Result<(Output<'a>, Operand<'a>)>> + Clone> {
    let integers = |array: Out<'a>| array.column(count).map(|array| Indices::from(*array));
    let columns =
        [integers(sizes[0])?, integers(sizes[1])?, integers(sizes[2])?, integers(sizes[3])?];
    let addresses =
        [Indices::from(*to.addresses(count, 0)?), Indices::from(*from.addresses(count, 0)?)];
    Ok((0..count).map(move |at| {
        let field = |k: usize| size(sizes[k].name(), columns[k].get(at));
        let y: Out = to.follow(addresses[0].get(at), to.dtype());
        let x: In = from.follow(addresses[1].get(at), from.dtype());
        let (rows, cols) = (field(0)?, field(1)?);
        let (y, x) = (y.shaped(rows, cols, field(2)?)?, x.shaped(rows, cols, field(3)?)?);
        check::apart_or_same(*y, [x]).map(|()| (y, x))
    }))
}

/// Works on each item, once all of them have passed their checks.
pub fn for_all<T>(
    items: impl Iterator<Item = Result<T>> + Clone,
    work: impl Fn(T) -> Result<()>,
) -> Result<()> {
    items.clone().try_for_each(|item| item.map(drop))?;
    items.flatten().try_for_each(work)
}
