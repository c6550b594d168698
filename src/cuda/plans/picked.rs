//! Rows and columns that indices or addresses pick: `kernels/picked.cuh`.

use super::{FULL_CHIP, each_cell, sweep};
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::operand::Output;
use crate::base::picked::Picked;
use crate::base::settings::Update;
use crate::cuda::driver::{Indices, with_device};

/// Each of a thread's packs has two loads.
const DEPTH: usize = 2;

/// The kernels' `first` and `stride`.
fn origin<X>(rows: Picked<X>) -> [usize; 2] {
    rows.matrix().map_or([0; 2], |(first, stride)| [first.addr(), stride])
}

pub fn read(y: Operand, x: Picked<Operand>, update: Update) -> Result<()> {
    with_device([y, x.picks()], |device, [y, picks]| unsafe {
        sweep::launch(device, "read_picked", DEPTH, y, (y, Indices(picks), origin(x), update))
    })
}

pub fn write(y: Picked<Output>, x: Operand, update: Update) -> Result<()> {
    assert!(update != Update::Multiply);
    with_device([x, y.picks()], |device, [x, picks]| unsafe {
        each_cell::launch(
            device,
            ("write_picked", x.dtype),
            x.cells(),
            (x, Indices(picks), origin(y), update),
        )
    })
}

pub fn add_in_order(y: Operand, alpha: f64, x: Operand, indices: Operand) -> Result<()> {
    with_device([x, y, indices], |device, [x, y, indices]| {
        // Every class reads all indices, so there are no more than would fill the chip.
        let classes = (FULL_CHIP / y.cols).min(x.rows / 16).clamp(1, 256).next_power_of_two();
        let arguments = (y, alpha, x, Indices(indices), classes);
        unsafe { each_cell::launch(device, ("add_in_order", y.dtype), classes * y.cols, arguments) }
    })
}

/// `x` is known only to start where it does.
pub fn read_cols(y: Operand, x: Operand, indices: Operand, update: Update) -> Result<()> {
    with_device([y, x, indices], |device, [y, x, indices]| unsafe {
        sweep::launch(device, "read_cols", DEPTH, y, (y, x, Indices(indices), update))
    })
}
