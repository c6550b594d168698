//! Sums and variances down columns: `kernels/columns.cuh` and `kernels/variance.cuh`.

use super::{BLOCK, FULL_CHIP, WARP};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::cuda::driver::{Device, DeviceMatrix, Extents, RESULT_BYTES, Scratch, with_device};

/// The rows that a thread should have before a second launch pays.
const ROWS_EACH: usize = 16;

pub fn col_sum(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    with_device([y, x], |device, [y, x]| sum(device, y, alpha, x, None, beta))
}

pub fn col_dot(y: Operand, alpha: f64, a: Operand, b: Operand, beta: f64) -> Result<()> {
    with_device([y, a, b], |device, [y, a, b]| sum(device, y, alpha, a, Some(b), beta))
}

/// `y = alpha · Σ x · factors + beta · y`
pub fn sum(
    device: &Device,
    y: DeviceMatrix,
    alpha: f64,
    x: DeviceMatrix,
    factors: Option<DeviceMatrix>,
    beta: f64,
) -> Result<()> {
    if y.cols == 0 {
        return Ok(());
    }
    let (grid @ [strips, bands], block @ [lanes, _]) = plan_of_sums(x);
    let (_scratch, meeting) =
        device.meeting(if bands > 1 { bands * strips * lanes * 16 } else { 0 })?;
    let arguments = (meeting, y, alpha, x, beta);
    match factors {
        None => unsafe { device.launch(("col_sum", x.dtype), grid, block, arguments) },
        Some(factors) => unsafe {
            device.launch(("col_dot", x.dtype), grid, block, (arguments, factors))
        },
    }
}

/// `y = Σ a · b + beta · y` over all cells, where `beta` is 0 or 1.
pub fn whole_dot(
    device: &Device,
    y: DeviceMatrix,
    [a, b]: [DeviceMatrix; 2],
    beta: f64,
) -> Result<()> {
    let (grid @ [strips, bands], block) = plan_of_sums(a);
    let (_scratch, meeting) =
        device.meeting(if strips * bands > 1 { strips * bands * a.dtype.size() } else { 0 })?;
    unsafe { device.launch(("whole_dot", a.dtype), grid, block, (meeting, y, a, b, beta)) }
}

pub fn col_var(y: Operand, x: Operand) -> Result<()> {
    with_device([y, x], |device, [y, x]| {
        let (grid @ [_, bands], block) = plan(x);
        // Its square is at most 1 / (2 · rows), and a few scaled cells add up without overflow.
        let scale = 0.5_f64.powi((x.rows.max(256).ilog2() / 2 + 1) as i32);
        if bands == 1 {
            return unsafe {
                device.launch(("col_moments", x.dtype), grid, block, (y, 0_u64, x, scale))
            };
        }
        let moments = Scratch::new(device, bands * x.cols * 4 * x.dtype.size())?;
        unsafe {
            device.launch(("col_moments", x.dtype), grid, block, (y, moments.address, x, scale))
        }?;
        let height = bands.div_ceil(4).next_power_of_two().min(BLOCK / 2);
        let (grid, block) = ([x.cols.div_ceil(BLOCK / height), 1], [BLOCK / height, height]);
        unsafe {
            device.launch(("col_var", x.dtype), grid, block, (y, moments.address, bands, scale))
        }
    })
}

/// As [`plan`], where more bands cost no launch. So even a small matrix fills the chip.
fn plan_of_sums(x: DeviceMatrix) -> (Extents, Extents) {
    let packs = DeviceMatrix { rows: 1, ..x }.packs().max(1);
    let lanes = (BLOCK / x.rows.div_ceil(4).next_power_of_two().min(BLOCK))
        .max(WARP / 2)
        .min(packs.next_power_of_two());
    let (strips, height) = (packs.div_ceil(lanes), BLOCK / lanes);
    let most = RESULT_BYTES / (16 * lanes.max(WARP / 2) * strips);
    // A thread that has all its rows under way at once would gain nothing.
    let bands = if x.rows <= 4 * height { 1 } else { most.min(x.rows / height).max(1) };
    ([strips, bands], [lanes, height])
}

/// The grid, as strips of columns by bands of rows, and the block.
fn plan(x: DeviceMatrix) -> (Extents, Extents) {
    // Every row follows the packs of the first.
    let packs = DeviceMatrix { rows: 1, ..x }.packs();
    // A small matrix takes thin strips, which makes more blocks; a flat one takes wide strips.
    let thinnest = if x.rows * packs < FULL_CHIP { WARP / 4 } else { WARP };
    let lanes = (BLOCK / x.rows.div_ceil(4).next_power_of_two().min(BLOCK))
        .max(thinnest)
        .min(packs.next_power_of_two());
    let (strips, height) = (packs.div_ceil(lanes), BLOCK / lanes);
    let bands = (FULL_CHIP / BLOCK / strips).min(x.rows / (height * ROWS_EACH)).max(1);
    ([strips, bands], [lanes, height])
}
