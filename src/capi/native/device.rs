//! Where memory lies, and the order of work on a CUDA device.

use std::ffi::c_void;

use super::functions;
use super::types::{FromC, OutPointer, RK_CUDA, RK_HOST, rk_matrix};
use crate::base::operand::Place;
use crate::capi::boundary::report::guard;
use crate::capi::boundary::status::rk_status;
use crate::cuda::driver;
use crate::ops;

/// Overwrites *place with the back end that the legacy symbols pick for `data`: `RK_CUDA` for
/// device, managed, pinned and registered memory, else `RK_HOST`. It never initialises CUDA.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_place_of(place: *mut u32, data: *const c_void) -> rk_status {
    guard("rk_place_of", || {
        // SAFETY: the header asks for a pointer to one integer.
        let out = unsafe { OutPointer::<u32>::from_c(place, "place") }?;
        out.write(driver::place_of("data", data.cast()).map(|place| match place {
            Place::Host => RK_HOST,
            Place::Cuda => RK_CUDA,
        }))
    })
}

/// Queues this thread's later device work, legacy symbols included, on a `cudaStream_t` of the
/// operands' device. NULL restores the default: the legacy stream, which orders with every
/// blocking stream.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn rk_set_stream(stream: *mut c_void) {
    // SAFETY: the header asks for a stream.
    unsafe { driver::set_stream(stream) }
}

functions! {
    /// Waits for this thread's stream on the device that holds x; calls on device memory only queue
    /// their work. `RK_ERROR_INDEX` means that a kernel there has skipped a label or an index out of
    /// range since the last such report. For a host or an empty matrix it does nothing.
    fn rk_synchronize(x: rk_matrix) => ops::synchronize;
}
