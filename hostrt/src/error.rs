//! NVIDIA's codes, each thread's last error, and the text that explains it.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_uint};

use crate::rekern::{self, Status, rk_last_error, rk_take_error};

/// A `cudaError_t`, a `CUresult` or a `cublasStatus_t`. The first two share their values.
pub type Code = c_uint;

pub const SUCCESS: Code = 0;
pub const INVALID_VALUE: Code = 1;
pub const MEMORY_ALLOCATION: Code = 2;
pub const INVALID_PITCH_VALUE: Code = 12;
pub const INVALID_MEMCPY_DIRECTION: Code = 21;
pub const INVALID_DEVICE: Code = 101;
const LAUNCH_FAILURE: Code = 719;
const NOT_SUPPORTED: Code = 801;

pub type Result<T = ()> = std::result::Result<T, Error>;

pub struct Error {
    pub code: Code,
    pub cause: String,
}

/// Returns an error with this code and formatted cause, unless the condition holds.
macro_rules! require {
    ($condition:expr, $code:expr, $($cause:tt)*) => {
        if !$condition {
            return Err($crate::error::Error { code: $code, cause: format!($($cause)*) });
        }
    };
}

pub(crate) use require;

const TEXT_BYTES: usize = 640;

// These have no destructor, so they still work in a C++ static destructor.
thread_local! {
    static LAST: Cell<Code> = const { Cell::new(SUCCESS) };
    /// The code of the latest failure, which `TEXT` explains. Reading the error does not clear it.
    static EXPLAINED: Cell<Code> = const { Cell::new(SUCCESS) };
    static TEXT: Cell<[u8; TEXT_BYTES]> = const { Cell::new([0; TEXT_BYTES]) };
}

/// Runs the body of a runtime call, and makes its failure the thread's last error.
#[inline]
pub fn runtime_call(symbol: &str, body: impl FnOnce() -> Result) -> Code {
    let Err(Error { code, cause }) = body() else { return SUCCESS };
    // This failure is later than any that rekern still holds.
    rk_take_error();
    record(code, &format!("{symbol}: {cause}"));
    code
}

/// The thread's last error, which is rekern's if that has refused a call since the last look.
pub fn peek() -> Code {
    match rk_take_error() {
        rekern::OK => {}
        status => record(code_of(status), &rekern_message()),
    }
    LAST.get()
}

pub fn take() -> Code {
    let code = peek();
    LAST.set(SUCCESS);
    code
}

#[cold]
fn record(code: Code, cause: &str) {
    LAST.set(code);
    explain(code, &format!("{} ({cause})", summary(code).to_string_lossy()));
}

/// Makes `text` the description of `code` until the thread's next failure.
#[cold]
pub fn explain(code: Code, text: &str) {
    let mut bytes = [0; TEXT_BYTES];
    let len = text.floor_char_boundary(TEXT_BYTES - 1);
    bytes[..len].copy_from_slice(&text.as_bytes()[..len]);
    TEXT.set(bytes);
    EXPLAINED.set(code);
}

pub fn describe(code: Code) -> *const c_char {
    if code != SUCCESS && code == EXPLAINED.get() {
        TEXT.with(|text| text.as_ptr().cast_const().cast())
    } else {
        summary(code).as_ptr()
    }
}

/// Turns the status of a call to rekern into an error, with the code that `code_of` picks.
pub fn check(status: Status, code_of: fn(Status) -> Code) -> Result {
    require!(status == rekern::OK, code_of(status), "{}", rekern_message());
    Ok(())
}

/// The runtime's code for one of rekern's failures.
pub fn code_of(status: Status) -> Code {
    match status {
        rekern::ERROR_MEMORY => MEMORY_ALLOCATION,
        rekern::ERROR_UNSUPPORTED => NOT_SUPPORTED,
        rekern::ERROR_DEVICE | rekern::ERROR_INTERNAL => LAUNCH_FAILURE,
        _ => INVALID_VALUE,
    }
}

fn rekern_message() -> String {
    // SAFETY: rekern returns a C string that lasts until this thread's next call to it.
    unsafe { CStr::from_ptr(rk_last_error()) }.to_string_lossy().into_owned()
}

/// One text for each `cudaError_t` in the header.
fn summary(code: Code) -> &'static CStr {
    match code {
        SUCCESS => c"no error",
        INVALID_VALUE => c"invalid argument",
        MEMORY_ALLOCATION => c"out of memory",
        3 => c"initialization error",
        9 => c"invalid configuration argument",
        INVALID_PITCH_VALUE => c"invalid pitch argument",
        17 => c"invalid device pointer",
        INVALID_MEMCPY_DIRECTION => c"invalid copy direction for memcpy",
        35 => c"insufficient driver",
        100 => c"no CUDA-capable device is detected",
        INVALID_DEVICE => c"invalid device ordinal",
        LAUNCH_FAILURE => c"unspecified launch failure",
        NOT_SUPPORTED => c"operation not supported",
        999 => c"unknown error",
        _ => c"unrecognized error code",
    }
}
