//! Operands that are made of indices, and those whose size only indices give.

use super::arguments::In;
use super::lists::OnHost;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::sparse::Sparse;
use crate::ops::check;
use crate::ops::hmm::Graph;

/// The first and the second column of some pairs.
pub fn coordinates(pairs: Operand) -> [Operand; 2] {
    [0, 1].map(|k| pairs.block(0..pairs.rows(), k..k + 1))
}

/// The weights, rows and columns of some `MatrixElement`s.
pub fn elements(x: In, len: usize) -> Result<(Operand, [Operand; 2])> {
    let at = coordinates(x.pairs(len)?);
    Ok((x.fields(len, 2 * size_of::<i32>(), x.dtype(), 1)?, at))
}

/// The rows or columns of `data` that some indices reach.
pub fn reach(indices: Operand, data: In) -> Result<usize> {
    bound(indices, data, 0)
}

/// The entries of `data` that end where the last of some ranges does.
pub fn entries(ends: Operand, data: In) -> Result<usize> {
    bound(ends, data, 1)
}

/// Reading indices on a device means waiting for it, so there the first cell stands for all. Only a
/// null pointer is worth the wait, as it may be right.
fn bound(indices: Operand, data: In, beyond: usize) -> Result<usize> {
    let extent = match check::extent(indices) {
        None if data.optional().is_some() => return Ok(indices.rows().min(1)),
        None => check::extent(OnHost::of(indices)?.operand()?),
        known => known,
    };
    Ok(extent.unwrap_or(0).saturating_sub(beyond))
}

pub fn csr<'a>(
    rows: usize,
    starts: In<'a>,
    columns: In<'a>,
    values: In<'a>,
) -> Result<Sparse<Operand<'a>>> {
    let starts = starts.column(rows + 1)?;
    let len = entries(starts, values)?;
    Ok(Sparse { starts, columns: columns.column(len)?, values: values.column(len)?, base: 0 })
}

/// The arcs of `states` states.
pub fn graph<'a>(states: usize, ranges: In<'a>, arcs: In<'a>) -> Result<Graph<'a>> {
    let ranges = ranges.pairs(states)?;
    let len = entries(coordinates(ranges)[1], arcs)?;
    let weights = arcs.fields(len, 0, DType::F32, 1)?;
    Graph::new(ranges, weights, arcs.fields(len, size_of::<f32>(), DType::I32, 2)?)
}
