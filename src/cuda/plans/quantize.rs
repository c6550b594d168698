//! Floats to small integers and back: `kernels/convert.cuh`.

use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Quantum;

pub fn signs(y: Operand, x: Operand) -> Result<()> {
    untyped!("signs" [x, y] (y, x))
}

pub fn quantize(y: Operand, quantum: Quantum, x: Operand, scale: f64, clamps: bool) -> Result<()> {
    let range = if clamps { quantum.range() } else { [i32::MIN, i32::MAX] };
    untyped!("quantize" [x, y] (y, x, scale, range.map(i64::from)))
}

pub fn dequantize(y: Operand, x: Operand, quantum: Quantum, scale: f64) -> Result<()> {
    untyped!("dequantize" [y, x] (y, x, scale, i64::from(quantum.range()[0])))
}
