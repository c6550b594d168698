//! Copies from one element type to another.

use super::{check, dispatch, elementwise, transpose};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::{Quantum, Transpose};

/// Overwrites `y` with `x` or its transpose. Each holds floats of either width.
pub fn convert(y: Output, x: Operand, transpose: Transpose) -> Result<()> {
    let (rows, cols) = transpose.apply(y.rows(), y.cols());
    check::shape(x, rows, cols)?;
    match (y.dtype() == x.dtype(), transpose) {
        (true, Transpose::No) => elementwise::copy(y, x),
        (true, Transpose::Yes) => transpose::transpose(y, x),
        (false, _) => {
            check::apart(*y, [x])?;
            dispatch!(untyped y, convert::convert(y, x, transpose))
        }
    }
}

/// `y = keep · y + start + step · column`, in 32-bit integers that wrap.
pub fn ramp(y: Output, keep: i32, start: i32, step: i32) -> Result<()> {
    dispatch!(untyped y, convert::ramp(y, keep, start, step))
}

/// Overwrites bytes with 1 where `x` is positive, else 0.
pub fn signs(y: Output, x: Operand) -> Result<()> {
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::signs(y, x))
}

/// Overwrites bytes with `scale · x`, rounded to even. What does not fit wraps, unless it `clamps`.
pub fn quantize(y: Output, quantum: Quantum, x: Operand, scale: f64, clamps: bool) -> Result<()> {
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::quantize(y, quantum, x, scale, clamps))
}

/// Overwrites `y` with `scale` times the integers in the bytes of `x`.
pub fn dequantize(y: Output, x: Operand, quantum: Quantum, scale: f64) -> Result<()> {
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::dequantize(y, x, quantum, scale))
}
