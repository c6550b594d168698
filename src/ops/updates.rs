//! Element-wise steps with a second output or a fourth input.

use super::{check, dispatch};
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

/// `y = slope · x`, with a column's first slope where `signs` is positive, and else its second.
pub fn two_slopes(y: Output, signs: Operand, x: Operand, slopes: [Operand; 2]) -> Result<()> {
    check::all_shaped(slopes, 1, y.cols())?;
    check::alike([*y, slopes[0]])?;
    check::same_shape(*y, [signs, x])?;
    check::apart(*y, slopes)?;
    dispatch!(y, updates::two_slopes(y, [signs, x], slopes))
}

/// Moves to `limit` the cells that lie beyond it in the direction of `sign`, and marks those with 1.
pub fn limit_and_mark(y: Output, marks: Output, limit: f64, sign: f64) -> Result<()> {
    check::floats([*y])?;
    check::any_floats(*marks, y.rows(), y.cols(), *y)?;
    if marks.dtype() != DType::F32 {
        return Err(check::wrong_type(marks.name(), marks.dtype(), "f32"));
    }
    check::apart(*y, [*marks])?;
    dispatch!(y, updates::limit_and_mark(y, marks, limit, sign))
}

/// `y = ln y`. A negative cell stays, and sets the flag.
pub fn log_or_flag(y: Output, flag: Output) -> Result<()> {
    check::floats([*y, *flag])?;
    check::shape(*flag, 1, 1)?;
    check::apart(*y, [*flag])?;
    dispatch!(y, updates::log_or_flag(y, flag))
}

/// Moves each weight towards 0 by `l1`. One that a step along its gradient would then take across 0
/// is cleared, with its gradient.
pub fn l1_step(weights: Output, gradient: Output, l1: f64, rate: f64) -> Result<()> {
    check::all_shaped([*weights, *gradient], weights.rows(), weights.cols())?;
    check::apart(*weights, [*gradient])?;
    dispatch!(weights, updates::l1_step(weights, gradient, l1, rate))
}

/// Multiplies `y` by the ratio of `counts / total` to `target`, kept within a factor of `most`. A share
/// outside 0 to 1.01 sets the flag instead.
pub fn scale_by_share(
    y: Output,
    flag: Output,
    counts: Operand,
    [target, most, total]: [f64; 3],
) -> Result<()> {
    check::all_shaped([*y, counts], y.rows(), y.cols())?;
    check::integer_matrix(*flag, 1, 1, *y)?;
    check::all_apart(&[Some(y), Some(flag)], &[Some(counts)])?;
    dispatch!(untyped y, updates::scale_by_share(y, flag, counts, [target, most, total]))
}
