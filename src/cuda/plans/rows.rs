//! Plans for `kernels/engines/rows.cuh`, where a team of threads holds a row or a segment of one.

use super::{BLOCK, FULL_CHIP, WARP};
use crate::base::error::Result;
use crate::cuda::driver::{Argument, Device, DeviceMatrix, Scratch};

/// The packs that a thread holds, of all its inputs together: `kHeld`.
pub const HELD: usize = 8;

/// `kRowThreads`
const LARGEST_TEAM: usize = 512;

/// `sizeof(Summary)`
const SUMMARY_BYTES: usize = 32;

enum Pass {
    Summarise,
    Join,
    Follow,
}

/// What a kernel writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Writes {
    Rows,
    OneValueForEachRow,
}

/// Launches a kernel that takes a `Split` and then `arguments`, and makes a `Segment<T, inputs>` of
/// `lead`.
pub unsafe fn launch(
    device: &Device,
    kernel: &'static str,
    (lead, inputs): (DeviceMatrix, usize),
    output: Writes,
    arguments: impl Argument,
) -> Result<()> {
    let (kernel, packs, held) = ((kernel, lead.dtype), lead.packs(), HELD / inputs);
    if packs <= LARGEST_TEAM * held {
        let [team, teams] = block(lead.rows, packs, held);
        let whole = [1, 1, Pass::Join as usize, 0];
        return unsafe {
            device.launch(kernel, [lead.rows.div_ceil(teams), 1], [team, teams], (whole, arguments))
        };
    }
    let parts = packs.div_ceil(BLOCK * held);
    let summaries = Scratch::new(device, lead.rows * (parts + 1) * SUMMARY_BYTES)?;
    let pass = |launched: usize, pass: Pass| {
        let split = (parts, launched, pass as u64, summaries.address);
        unsafe { device.launch(kernel, [lead.rows * launched, 1], [BLOCK, 1], (split, arguments)) }
    };
    pass(parts, Pass::Summarise)?;
    match output {
        Writes::OneValueForEachRow => pass(1, Pass::Join),
        // Every segment can afford to read one summary for each of its threads.
        Writes::Rows if parts <= BLOCK => pass(parts, Pass::Join),
        Writes::Rows => pass(1, Pass::Join).and_then(|()| pass(parts - 1, Pass::Follow)),
    }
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
