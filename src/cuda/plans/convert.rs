//! Copies from one element type to another, and counting: `kernels/convert.cuh`.

use super::each_cell::untyped;
use super::{BLOCK, FULL_CHIP, WARP};
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::cuda::driver::{DeviceMatrix, Floats, with_device};

/// The kernels' `Numbers`.
fn numbers(x: DeviceMatrix) -> (DeviceMatrix, u64) {
    (x, x.dtype as u64)
}

pub fn cast(y: Operand, x: Operand) -> Result<()> {
    untyped!("cast" [y, x] (numbers(y), numbers(x)))
}

pub fn cast_transposed(y: Operand, x: Operand) -> Result<()> {
    untyped!("cast_transposed" [y, x] (Floats(y), Floats(x)))
}

pub fn ramp(y: Operand, keep: i64, start: i64, step: i64) -> Result<()> {
    untyped!("ramp"[y](numbers(y), [keep, start, step]))
}

/// The copies whose descriptions fill a launch's 4 KiB of parameters.
const BATCH: usize = 128;

/// The operands know their addresses on the device of `lead`, and their extents are C's `int`s.
pub fn copy_batch<'a>(
    lead: Operand,
    count: usize,
    item: &dyn Fn(usize) -> Result<(Output<'a>, Operand<'a>)>,
) -> Result<()> {
    with_device([lead], |device, _| {
        for first in (0..count).step_by(BATCH) {
            let (mut words, mut cells, len) = ([[0; 4]; BATCH], 0, BATCH.min(count - first));
            for (at, copy) in (first..).zip(&mut words[..len]) {
                let (y, x) = item(at)?;
                let [to, from] = [*y, x].map(|x| x.mapping().map_or(0, |mapping| mapping.address));
                let [width, to_stride, from_stride] = [y.cols(), y.stride(), x.stride()]
                    .map(|cells| (cells * y.dtype().size() / 4) as u64);
                *copy = [to, from, y.rows() as u64 | width << 32, to_stride | from_stride << 32];
                cells = cells.max(y.rows() * y.cols());
            }
            let (grid, block) = (
                [len, (cells / (4 * BLOCK)).clamp(1, FULL_CHIP / BLOCK / len)],
                [WARP, BLOCK / WARP],
            );
            unsafe {
                device.launch_words("copy_batch", DType::F64, grid, block, words.as_flattened())
            }?;
        }
        Ok(())
    })
}
