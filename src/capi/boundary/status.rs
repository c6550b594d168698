//! Status codes and the error functions.

use std::ffi::c_char;

use super::report;
use crate::base::error::ErrorKind;

/// `RK_OK`, or the reason for a failure. Later releases may add codes.
pub type rk_status = i32;

/// Success.
pub const RK_OK: rk_status = 0;
/// One argument is wrong in itself: a null or misaligned pointer, a bad stride, size or setting.
pub const RK_ERROR_ARGUMENT: rk_status = 1;
/// The operands' shapes disagree.
pub const RK_ERROR_SHAPE: rk_status = 2;
/// An operand has the wrong `dtype`.
pub const RK_ERROR_TYPE: rk_status = 3;
/// A label or an index is out of range.
pub const RK_ERROR_INDEX: rk_status = 4;
/// An output overlaps another operand.
pub const RK_ERROR_OVERLAP: rk_status = 5;
/// Host and device operands are mixed.
pub const RK_ERROR_PLACE: rk_status = 6;
/// This build or back end does not have the operation.
pub const RK_ERROR_UNSUPPORTED: rk_status = 7;
/// Scratch memory could not be allocated.
pub const RK_ERROR_MEMORY: rk_status = 8;
/// The CUDA driver or cuBLAS failed.
pub const RK_ERROR_DEVICE: rk_status = 9;
/// A defect in rekern.
pub const RK_ERROR_INTERNAL: rk_status = 10;

pub fn of(kind: ErrorKind) -> rk_status {
    match kind {
        ErrorKind::Argument => RK_ERROR_ARGUMENT,
        ErrorKind::Shape => RK_ERROR_SHAPE,
        ErrorKind::Type => RK_ERROR_TYPE,
        ErrorKind::Index => RK_ERROR_INDEX,
        ErrorKind::Overlap => RK_ERROR_OVERLAP,
        ErrorKind::Place => RK_ERROR_PLACE,
        ErrorKind::Unsupported => RK_ERROR_UNSUPPORTED,
        ErrorKind::Memory => RK_ERROR_MEMORY,
        ErrorKind::Device => RK_ERROR_DEVICE,
        ErrorKind::Internal => RK_ERROR_INTERNAL,
    }
}

/// Hears of a failure in a legacy symbol or an adapter, on the thread that made the call. It may
/// return, exit or throw a C++ exception.
pub type rk_error_handler =
    Option<unsafe extern "C-unwind" fn(status: rk_status, message: *const c_char)>;

/// The message of this thread's last failure, or "" if it has had none. The text stays until the
/// thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn rk_last_error() -> *const c_char {
    report::last_message()
}

/// Returns the status of this thread's last failure and resets it to `RK_OK`. The message stays.
#[unsafe(no_mangle)]
pub extern "C" fn rk_take_error() -> rk_status {
    report::take_status()
}

/// Installs the process's handler and returns the one before. NULL stands for the default, which
/// prints one line to stderr and aborts. It returns instead if the failure is that of a TNet or Kaldi
/// symbol on host memory and hostrt is loaded, whose `cudaGetLastError` then reports it.
#[unsafe(no_mangle)]
pub extern "C" fn rk_set_error_handler(handler: rk_error_handler) -> rk_error_handler {
    report::swap_handler(handler)
}

/// Passes the status of a native call, unless it is `RK_OK`, to the handler with this thread's last
/// message. It is for wrappers that cannot return a status: `rk_report(rk_exp(y, x));`
#[unsafe(no_mangle)]
pub extern "C-unwind" fn rk_report(status: rk_status) {
    if status != RK_OK {
        report::handle(status, false);
    }
}
