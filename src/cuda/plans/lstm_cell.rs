//! One step of an LSTM: `kernels/lstm_cell.cuh`.

use super::{BLOCK, each_cell};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::operand::Output;
use crate::base::settings::lstm_cell::{Repair, Statistics};
use crate::cuda::driver::with_device;

/// The units of a block of the backward pass. Few make many blocks, and eight floats fill a sector.
const UNITS: usize = 8;

pub fn forward(y: Operand, x: Operand, peepholes: Operand) -> Result<()> {
    with_device([y, x, peepholes], |device, all @ [y, ..]| unsafe {
        each_cell::launch(device, ("lstm_cell", y.dtype), y.cells() / 2, all)
    })
}

pub fn backward(
    dx: Option<Operand>,
    statistics: Option<Statistics<Output, Output>>,
    [x, peepholes, dy]: [Operand; 3],
    Repair { slope_sums, settings, count }: Repair<Operand, Operand>,
) -> Result<()> {
    let none = x.without_cells();
    let [a, b, c, d] = statistics.map_or([none; 4], |statistics| statistics.all().map(Into::into));
    let operands = [peepholes, dx.unwrap_or(none), a, b, c, d, x, dy, settings, slope_sums];
    with_device(operands, |device, all @ [peepholes, ..]| {
        let (grid, block) = ([peepholes.cols.div_ceil(UNITS), 1], [UNITS, BLOCK / UNITS]);
        unsafe { device.launch(("lstm_cell_grad", peepholes.dtype), grid, block, (all, count)) }
    })
}
