//! Where memory lies, and the order of work on a CUDA device.

use std::ffi::c_void;

use crate::cuda::driver;
use crate::{Element, Place, Result, View, ops};

/// The GPU code in this build, such as `"sm_80,sm_90,compute_90"`, or `"none"` if it had no nvcc.
pub fn cuda_architectures() -> &'static str {
    driver::ARCHITECTURES
}

/// [`Place::Cuda`] for device, managed, pinned and registered memory. It never initialises CUDA.
pub fn place_of<T>(data: *const T) -> Result<Place> {
    driver::place_of("data", data.cast()).map_err(|error| error.within("place_of"))
}

/// Queues this thread's later device work on a `CUstream`. Null restores the default: the legacy
/// stream, which orders with every blocking stream.
///
/// # Safety
/// The stream must stay valid for as long as it is this thread's.
pub unsafe fn set_stream(stream: *mut c_void) {
    // SAFETY: the caller's promise.
    unsafe { driver::set_stream(stream) }
}

/// Waits for this thread's stream on the device that holds `x`.
///
/// [`ErrorKind::Index`](crate::ErrorKind::Index) means that a kernel there has skipped a label or an
/// index out of range since the last such report. For a host or an empty view it does nothing.
pub fn synchronize<T: Element>(x: View<'_, T>) -> Result<()> {
    ops::synchronize(x.operand("x")).map_err(|error| error.within("synchronize"))
}
