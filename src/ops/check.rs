//! The rules that operands must meet together. Each is inlined, with its message out of line.

use crate::base::element::DType;
use crate::base::error::{Error, Result, error, no_kernel, require};
use crate::base::operand::{AnyOperand, Operand, Output, Place};
use crate::cpu::grid::Indices;

/// Every operand has the type and place of the first, which is a float.
#[inline(always)]
pub fn floats<const N: usize>(operands: [Operand; N]) -> Result<()> {
    let lead = operands[0];
    if !lead.dtype().is_float() {
        return Err(no_float(lead.name(), lead.dtype()));
    }
    alike(operands)
}

/// Every operand has the type and place of the first.
#[inline(always)]
pub fn alike<const N: usize>(operands: [Operand; N]) -> Result<()> {
    let lead = operands[0];
    for other in operands {
        if other.dtype() != lead.dtype() {
            return Err(types_differ(other.name(), other.dtype(), lead.name(), lead.dtype()));
        }
        same_place(other, lead)?;
    }
    Ok(())
}

#[inline(always)]
pub fn same_place(operand: Operand, lead: Operand) -> Result<()> {
    if operand.place() != lead.place() {
        return Err(places_differ(operand.name(), operand.place(), lead.name(), lead.place()));
    }
    Ok(())
}

/// For an operation that has no CUDA kernel.
#[inline(always)]
pub fn on_host<'a>(lead: impl Into<Operand<'a>>) -> Result<()> {
    let lead = lead.into();
    if lead.place() == Place::Host { Ok(()) } else { Err(no_kernel(lead.name())) }
}

/// Floats of one type and place, each of this shape.
pub fn all_shaped<const N: usize>(operands: [Operand; N], rows: usize, cols: usize) -> Result<()> {
    floats(operands)?;
    operands.into_iter().try_for_each(|operand| shape(operand, rows, cols))
}

/// A matrix of integers of this shape, in the place of `lead`.
pub fn integer_matrix(operand: Operand, rows: usize, cols: usize, lead: Operand) -> Result<()> {
    if !matches!(operand.dtype(), DType::I32 | DType::I64) {
        return Err(wrong_type(operand.name(), operand.dtype(), "i32 or i64"));
    }
    same_place(operand, lead)?;
    shape(operand, rows, cols)
}

/// Floats of either width and of this shape, in the place of `lead`.
pub fn any_floats(operand: Operand, rows: usize, cols: usize, lead: Operand) -> Result<()> {
    floats([operand])?;
    same_place(operand, lead)?;
    shape(operand, rows, cols)
}

#[inline(always)]
pub fn shape(operand: Operand, rows: usize, cols: usize) -> Result<()> {
    if operand.rows() != rows || operand.cols() != cols {
        return Err(wrong_shape(operand.name(), operand.rows(), operand.cols(), rows, cols, ""));
    }
    Ok(())
}

/// Each extent is the given one, or 1 to be repeated.
#[inline(always)]
pub fn broadcasts(operand: Operand, rows: usize, cols: usize) -> Result<()> {
    let fits = |extent, wanted| extent == wanted || extent == 1;
    if !(fits(operand.rows(), rows) && fits(operand.cols(), cols)) {
        let or = ", or one row, column or value to repeat";
        return Err(wrong_shape(operand.name(), operand.rows(), operand.cols(), rows, cols, or));
    }
    Ok(())
}

/// A row or a column of `len` elements, returned as a column.
#[inline(always)]
pub fn vector<'a, X: AnyOperand<'a>>(given: X, len: usize) -> Result<X> {
    let (operand, column): (Operand, Operand) = (given.into(), given.to_column().into());
    if column.rows() != len || column.cols() != 1 {
        let or = ", or the same as a row";
        return Err(wrong_shape(operand.name(), operand.rows(), operand.cols(), len, 1, or));
    }
    Ok(given.to_column())
}

/// A vector of `len` integers in the place of `lead`, returned as a column.
#[inline(always)]
pub fn integers<'a, X: AnyOperand<'a>>(given: X, len: usize, lead: Operand) -> Result<X> {
    let operand = given.into();
    if !matches!(operand.dtype(), DType::I32 | DType::I64) {
        return Err(wrong_type(operand.name(), operand.dtype(), "i32 or i64"));
    }
    same_place(operand, lead)?;
    vector(given, len)
}

/// The output holds integers that can number `count` things.
#[inline(always)]
pub fn can_number(output: Operand, count: usize) -> Result<()> {
    match output.dtype() {
        DType::I64 => Ok(()),
        DType::I32 if count <= 1 << 31 => Ok(()),
        DType::I32 => Err(wrong_type(output.name(), DType::I32, "i64, as its values reach 2^31")),
        float => Err(wrong_type(output.name(), float, "i32 or i64")),
    }
}

/// Two bounds, of which neither is NaN.
pub fn ordered(low: f64, high: f64) -> Result<()> {
    require!(low <= high, Argument, "low is {low}; expected at most high, which is {high}");
    Ok(())
}

/// Every index is below `limit`. Indices on a device cannot be read here; kernels skip bad ones.
#[inline(always)]
pub fn in_range(indices: Operand, limit: usize) -> Result<()> {
    in_range_or(indices, limit, None)
}

/// As [`in_range`], with one more value allowed.
#[inline(always)]
pub fn in_range_or(indices: Operand, limit: usize, allowed: Option<i64>) -> Result<()> {
    if indices.place() != Place::Host {
        return Ok(());
    }
    let (name, indices) = (indices.name(), Indices::from(indices));
    match indices.bounds() {
        Some((least, most)) if !is_below(least, limit) || !is_below(most, limit) => {
            out_of_range(name, indices, limit, allowed)
        }
        _ => Ok(()),
    }
}

/// As [`in_range`], where a negative index stands for none.
pub fn in_range_or_none(indices: Operand, limit: usize) -> Result<()> {
    let (name, most) = (indices.name(), extent(indices).unwrap_or(0));
    require!(most <= limit, Index, "{name} holds {}; expected less than {limit}", most - 1);
    Ok(())
}

/// One more than the greatest of a column of indices: what they need of a matrix whose size is not
/// given. Indices on a device cannot be read.
pub fn extent(indices: Operand) -> Option<usize> {
    let on_host = (indices.place() == Place::Host).then(|| Indices::from(indices))?;
    Some(on_host.bounds().map_or(0, |(_, most)| (most + 1).max(0) as usize))
}

/// Each row of `ranges` is a start and an end. One that is not empty lies within `0..limit`.
pub fn ranges(ranges: Operand, limit: usize) -> Result<()> {
    if ranges.place() != Place::Host {
        return Ok(());
    }
    let (name, ranges) = (ranges.name(), Indices::from(ranges));
    for at in 0..ranges.len() {
        let (start, end) = (ranges.cell(at, 0), ranges.cell(at, 1));
        require!(
            end <= start || start >= 0 && is_below(end - 1, limit),
            Index,
            "{name}[{at}] is from {start} to {end}; expected a range within 0 to {limit}"
        );
    }
    Ok(())
}

#[inline(always)]
fn is_below(index: i64, limit: usize) -> bool {
    usize::try_from(index).is_ok_and(|index| index < limit)
}

#[cold]
fn out_of_range(name: &str, indices: Indices, limit: usize, allowed: Option<i64>) -> Result<()> {
    for (at, index) in indices.iter().enumerate() {
        require!(
            is_below(index, limit) || Some(index) == allowed,
            Index,
            "{name}[{at}] is {index}; expected at least 0 and less than {limit}"
        );
    }
    Ok(())
}

/// The output shares no memory with any of the others.
#[inline(always)]
pub fn apart<const N: usize>(output: Operand, others: [Operand; N]) -> Result<()> {
    for other in others {
        if output.overlaps(other) {
            return Err(overlap(output.name(), output.data(), other.name(), other.data(), ""));
        }
    }
    Ok(())
}

/// No output that is given shares memory with another, or with an input.
pub fn all_apart(outputs: &[Option<Output>], inputs: &[Option<Operand>]) -> Result<()> {
    for (at, output) in outputs.iter().enumerate() {
        let Some(output) = *output else { continue };
        let later = outputs[at + 1..].iter().flatten().map(|&later| *later);
        later
            .chain(inputs.iter().flatten().copied())
            .try_for_each(|other| apart(*output, [other]))?;
    }
    Ok(())
}

/// Each input either is the output or shares no memory with it.
#[inline(always)]
pub fn apart_or_same<const N: usize>(output: Operand, inputs: [Operand; N]) -> Result<()> {
    for input in inputs {
        if !output.is(input) && output.overlaps(input) {
            let or = " or the very same matrix";
            return Err(overlap(output.name(), output.data(), input.name(), input.data(), or));
        }
    }
    Ok(())
}

/// The rules of an element-wise or row-wise operation: floats of one shape, in place or apart.
#[inline(always)]
pub fn same_shape<const N: usize>(output: Operand, inputs: [Operand; N]) -> Result<()> {
    floats([output])?;
    for input in inputs {
        alike([output, input])?;
        shape(input, output.rows(), output.cols())?;
    }
    apart_or_same(output, inputs)
}

#[cold]
pub fn no_float(name: &str, dtype: DType) -> Error {
    wrong_type(name, dtype, "f32 or f64")
}

#[cold]
pub fn wrong_type(name: &str, dtype: DType, expected: &str) -> Error {
    error!(Type, "{name} holds {dtype}; expected {expected}")
}

#[cold]
fn types_differ(name: &str, dtype: DType, lead: &str, expected: DType) -> Error {
    error!(Type, "{name} holds {dtype}; expected {expected}, like {lead}")
}

#[cold]
fn places_differ(name: &str, place: Place, lead: &str, expected: Place) -> Error {
    error!(Place, "{name} is on {place}; expected it on {expected}, like {lead}")
}

#[cold]
fn wrong_shape(
    name: &str,
    rows: usize,
    cols: usize,
    height: usize,
    width: usize,
    or: &str,
) -> Error {
    error!(Shape, "{name} is {rows} x {cols}; expected {height} x {width}{or}")
}

#[cold]
fn overlap(output: &str, at: *mut u8, other: &str, other_at: *mut u8, or: &str) -> Error {
    error!(
        Overlap,
        "{output} at {at:p} overlaps {other} at {other_at:p}; expected separate memory{or}"
    )
}
