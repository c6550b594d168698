//! Copies from one element type to another.

use super::{check, dispatch, elementwise, transpose};
use crate::base::element::DType;
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output};
use crate::base::settings::{Quantum, Transpose};

/// Overwrites `y` with `x` or its transpose. Each holds floats of either width.
pub fn convert(y: Output, x: Operand, transpose: Transpose) -> Result<()> {
    let (rows, cols) = transpose.apply(y.rows(), y.cols());
    check::shape(x, rows, cols)?;
    match transpose {
        Transpose::No => elementwise::copy(y, x),
        Transpose::Yes if y.dtype() == x.dtype() => transpose::transpose(y, x),
        Transpose::Yes => {
            check::floats([*y])?;
            check::any_floats(x, rows, cols, *y)?;
            check::apart(*y, [x])?;
            dispatch!(untyped y, convert::cast_transposed(y, x))
        }
    }
}

/// Overwrites `y` with `x`, which holds another type and broadcasts.
pub fn cast(y: Output, x: Operand) -> Result<()> {
    check::same_place(x, *y)?;
    check::broadcasts(x, y.rows(), y.cols())?;
    check::apart(*y, [x])?;
    dispatch!(untyped y, convert::cast(y, x))
}

/// Makes some copies between matrices of one type and place, once all have passed their checks.
pub fn copy_batch<'a>(
    count: usize,
    item: &dyn Fn(usize) -> Result<(Output<'a>, Operand<'a>)>,
) -> Result<()> {
    let mut lead = None;
    for at in 0..count {
        let (y, x) = item(at)?;
        check::same_shape(*y, [x])?;
        lead = lead.or((!y.is_empty()).then_some(*y));
    }
    match lead {
        #[cfg(feature = "cuda")]
        Some(lead) if lead.place() == crate::base::operand::Place::Cuda => {
            crate::cuda::plans::convert::copy_batch(lead, count, item)
        }
        _ => (0..count).try_for_each(|at| item(at).and_then(|(y, x)| elementwise::copy(y, x))),
    }
}

pub fn fill_integers(y: Output, value: f64) -> Result<()> {
    let (dtype, end) = (y.dtype(), (1_u64 << (8 * y.dtype().size() - 1)) as f64);
    let fits = (-end..end).contains(&value) && value.fract() == 0.0;
    require!(fits, Argument, "value is {value}; expected a whole number that {dtype} holds");
    ramp(y, 0, value as i64, 0)
}

/// `y = keep · y + start + step · column`, in integers that wrap.
pub fn ramp(y: Output, keep: i64, start: i64, step: i64) -> Result<()> {
    check::integer_matrix(*y, y.rows(), y.cols(), *y)?;
    dispatch!(untyped y, convert::ramp(y, keep, start, step))
}

/// `bytes` has `width` of them for each of some single-precision floats.
fn check_bytes(bytes: Operand, width: usize, floats: Operand) -> Result<()> {
    for (operand, dtype) in [(bytes, DType::Byte), (floats, DType::F32)] {
        require!(
            operand.dtype() == dtype,
            Type,
            "{} holds {}; expected {dtype}",
            operand.name(),
            operand.dtype()
        );
    }
    check::same_place(bytes, floats)?;
    check::shape(bytes, floats.rows(), floats.cols() * width)
}

/// Overwrites bytes with 1 where `x` is positive, else 0.
pub fn signs(y: Output, x: Operand) -> Result<()> {
    check_bytes(*y, 1, x)?;
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::signs(y, x))
}

/// Overwrites bytes with `scale · x`, rounded to even. What does not fit wraps, unless it `clamps`.
pub fn quantize(y: Output, quantum: Quantum, x: Operand, scale: f64, clamps: bool) -> Result<()> {
    check_bytes(*y, quantum.bytes(), x)?;
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::quantize(y, quantum, x, scale, clamps))
}

/// Overwrites `y` with `scale` times the integers in the bytes of `x`.
pub fn dequantize(y: Output, x: Operand, quantum: Quantum, scale: f64) -> Result<()> {
    check_bytes(x, quantum.bytes(), *y)?;
    check::apart(*y, [x])?;
    dispatch!(untyped y, quantize::dequantize(y, x, quantum, scale))
}
