//! Sums down columns: `kernels/columns.cuh`.

use super::arguments::Matrix;
use super::device::{Device, Extents, visit};
use super::scratch::Scratch;
use super::{BLOCK, FULL_CHIP, WARP};
use crate::error::Result;
use crate::operand::Operand;

/// The rows that a thread should have before a second launch pays.
const ROWS_EACH: usize = 16;

pub fn col_sum(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    visit([y, x], |device, [y, x]| {
        let ([_, bands], _) = plan(x);
        if bands == 1 {
            return sum_bands(device, y, alpha, x, beta);
        }
        let (_scratch, band_sums) = Scratch::matrix(device, bands, x.cols, x.dtype)?;
        sum_bands(device, band_sums, 1.0, x, 0.0)?;
        sum_bands(device, y, alpha, band_sums, beta)
    })
}

/// The corrected two-pass algorithm. `y` holds the means in between.
pub fn col_var(y: Operand, x: Operand) -> Result<()> {
    visit([y, x], |device, [y, x]| {
        let (rows, (grid @ [_, bands], block)) = (x.rows as f64, plan(x));
        let band_sums = || Scratch::matrix(device, bands, x.cols, x.dtype);
        let [(_first, drifts), (_second, spreads)] = [band_sums()?, band_sums()?];
        sum_bands(device, drifts, 1.0, x, 0.0)?;
        sum_bands(device, y, rows.recip(), drifts, 0.0)?;
        device.launch(("col_deviations", x.dtype), grid, block, (drifts, spreads, x, y))?;
        let ([strips, _], block) = plan(drifts);
        device.launch(("col_var", x.dtype), [strips, 1], block, (y, drifts, spreads, rows))
    })
}

/// Cuts `x` into as many bands as `y` has rows, and sums each into its row.
fn sum_bands(device: &Device, y: Matrix, alpha: f64, x: Matrix, beta: f64) -> Result<()> {
    let ([strips, _], block) = plan(x);
    device.launch(("col_sum", x.dtype), [strips, y.rows], block, (y, alpha, x, beta))
}

/// The grid, as strips of columns by bands of rows, and the block.
fn plan(x: Matrix) -> (Extents, Extents) {
    // Every row follows the packs of the first.
    let packs = Matrix { rows: 1, ..x }.packs();
    // A small matrix takes narrow strips, which makes more blocks; a flat one takes wide strips.
    let narrowest = if x.rows * packs < FULL_CHIP { WARP / 4 } else { WARP };
    let lanes = (BLOCK / x.rows.div_ceil(4).next_power_of_two().min(BLOCK))
        .max(narrowest)
        .min(packs.next_power_of_two());
    let (strips, height) = (packs.div_ceil(lanes), BLOCK / lanes);
    let bands = (FULL_CHIP / BLOCK / strips).min(x.rows / (height * ROWS_EACH)).max(1);
    ([strips, bands], [lanes, height])
}
