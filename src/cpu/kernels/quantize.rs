//! Floats to 8- and 16-bit integers and back. The compiler vectorises these loops.

use super::convert::saturated;
use crate::base::element::Byte;
use crate::base::error::Result;
use crate::base::settings::Quantum;
use crate::cpu::engines::parallel;
use crate::cpu::grid::{Grid, GridMut};
use crate::cpu::platform::isa::with_simd;

pub fn signs(y: GridMut<Byte>, x: Grid<f32>) -> Result<()> {
    encode::<1>(y, x, |x| (x > 0.0).into());
    Ok(())
}

pub fn quantize(
    y: GridMut<Byte>,
    quantum: Quantum,
    x: Grid<f32>,
    scale: f64,
    clamps: bool,
) -> Result<()> {
    let [low, high] = if clamps { quantum.range() } else { [i32::MIN, i32::MAX] };
    let integer = move |x: f32| saturated((x * scale as f32).round_ties_even()).max(low).min(high);
    if quantum.bytes() == 1 {
        encode::<1>(y, x, integer)
    } else {
        encode::<2>(y, x, integer)
    }
    Ok(())
}

pub fn dequantize(y: GridMut<f32>, x: Grid<Byte>, quantum: Quantum, scale: f64) -> Result<()> {
    let ([low, _], scale) = (quantum.range(), scale as f32);
    if quantum.bytes() == 1 {
        decode::<1>(y, x, low, scale)
    } else {
        decode::<2>(y, x, low, scale)
    }
    Ok(())
}

/// Keeps the lowest `BYTES` of each integer.
fn encode<const BYTES: usize>(
    y: GridMut<Byte>,
    x: Grid<f32>,
    integer: impl Fn(f32) -> i32 + Copy + Sync,
) {
    parallel::for_rows((y, x), x.rows(), 2 * x.row_bytes(), |_, (y, x)| {
        with_simd!(move |_simd| for row in 0..x.rows() {
            let (y, x) = (y.row(row).as_grid(x.cols(), BYTES), x.row(row));
            for col in 0..x.len() {
                let bits = integer(x.get(col));
                let bytes = if BYTES == 1 { [bits as u8; 2] } else { (bits as u16).to_ne_bytes() };
                (0..BYTES).for_each(|k| y.set(col, k, Byte(bytes[k])));
            }
        });
    });
}

/// `low` is the least value of the type.
fn decode<const BYTES: usize>(y: GridMut<f32>, x: Grid<Byte>, low: i32, scale: f32) {
    parallel::for_rows((y, x), y.rows(), 2 * y.row_bytes(), |_, (y, x)| {
        with_simd!(move |_simd| for row in 0..y.rows() {
            let (y, x) = (y.row(row), x.row(row).as_grid(y.cols(), BYTES));
            for col in 0..y.len() {
                let bytes = [x.get(col, 0).0, x.get(col, BYTES - 1).0];
                let bits = if BYTES == 1 { bytes[0].into() } else { u16::from_ne_bytes(bytes) };
                // Flipping the sign bit gives the distance from the least value.
                y.set(col, ((i32::from(bits) ^ -low) + low) as f32 * scale);
            }
        });
    });
}
