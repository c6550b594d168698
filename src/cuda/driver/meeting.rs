//! Where the blocks of one launch join their results: `kernels/engines/meeting.cuh`.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::loader::call;
use super::{Device, Scratch, stream};
use crate::base::error::Result;

const ROOMS: usize = 16;
const COUNTER_BYTES: usize = 256 * size_of::<u32>();

/// What one of the module's rooms holds.
pub const RESULT_BYTES: usize = 128 << 10;

/// Work on a thread's own stream runs in order, so the first threads to ask keep a room each. That spares
/// Kaldi's many small sums three calls to the driver.
fn own_room() -> Option<usize> {
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    thread_local!(static OWN: Cell<Option<usize>> = const { Cell::new(None) });
    let number = OWN.get().unwrap_or_else(|| TAKEN.fetch_add(1, Relaxed));
    OWN.set(Some(number));
    (number < ROOMS).then_some(number)
}

impl Device {
    /// The kernels' `Meeting`, which is valid until the first of the pair is dropped. With no `bytes` of
    /// results, it must not be used.
    pub fn meeting(&self, bytes: usize) -> Result<(Option<Scratch<'_>>, (u64, usize))> {
        if bytes == 0 {
            return Ok((None, (0, 0)));
        }
        if let Some(number) =
            (self.stream == stream::PER_THREAD && bytes <= RESULT_BYTES).then(own_room).flatten()
        {
            return Ok((None, (0, number)));
        }
        let scratch = Scratch::new(self, COUNTER_BYTES + bytes.next_multiple_of(16))?;
        let address = scratch.address;
        // SAFETY: the counters are the start of the allocation.
        unsafe { call!(self.driver, cuMemsetD8Async(address, 0, COUNTER_BYTES, self.stream)) }?;
        Ok((Some(scratch), (address, 0)))
    }
}
