//! Plans for `kernels/engines/rows.cuh`, where a team of threads holds a row or a segment of one.

use super::arguments::{Argument, Matrix};
use super::device::Device;
use super::scratch::Scratch;
use super::{BLOCK, FULL_CHIP, WARP};
use crate::error::Result;

/// The packs that a thread holds, of all its inputs together: `kHeld`.
pub const HELD: usize = 8;

/// `kRowThreads`
const LARGEST_TEAM: usize = 512;

/// `sizeof(Summary)`
const SUMMARY_BYTES: usize = 32;

/// What a kernel writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Rows,
    OneValueForEachRow,
}

/// Launches a kernel that takes a `Split` and then `arguments`, and makes a `Segment<T, inputs>` of
/// `lead`.
pub fn launch(
    device: &Device,
    kernel: &'static str,
    (lead, inputs): (Matrix, usize),
    output: Output,
    arguments: impl Argument,
) -> Result<()> {
    let (kernel, packs, held) = ((kernel, lead.dtype), lead.packs(), HELD / inputs);
    if packs <= LARGEST_TEAM * held {
        let [team, teams] = block(lead.rows, packs, held);
        let whole = [1_usize, 1, 0, 0];
        return device.launch(
            kernel,
            [lead.rows.div_ceil(teams), 1],
            [team, teams],
            (whole, arguments),
        );
    }
    let parts = packs.div_ceil(BLOCK * held);
    let summaries = Scratch::new(device, lead.rows * parts * SUMMARY_BYTES)?;
    let pass = |launched: usize, is_first: bool| {
        let split = (parts, launched, u64::from(is_first), summaries.address);
        device.launch(kernel, [lead.rows * launched, 1], [BLOCK, 1], (split, arguments))
    };
    pass(parts, true)?;
    pass(if output == Output::Rows { parts } else { 1 }, false)
}

/// The threads of a team that takes up to `each` packs apiece, and the teams in a block.
pub fn block(rows: usize, packs: usize, each: usize) -> [usize; 2] {
    // Four neighbours read whole sectors, and few rows need larger teams to fill the chip.
    let wanted = (FULL_CHIP / rows).clamp(4, BLOCK).min(packs);
    let team = packs.div_ceil(each).max(wanted);
    if team > WARP {
        [team.next_multiple_of(WARP), 1]
    } else {
        [team.next_power_of_two(), 4 * WARP / team.next_power_of_two()]
    }
}
