//! NVIDIA's codes, each thread's last error, and the text that explains it. Nothing here allocates.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_uint};
use std::fmt;

use crate::intern::intern;
use crate::rekern::{self, Status, rk_last_error, rk_take_error};
use crate::shared::counted;
use crate::shared::text::Text;

/// A `cudaError_t`, a `CUresult` or a library's status. The first two share their values.
pub type Code = c_uint;

pub const SUCCESS: Code = 0;
pub const INVALID_VALUE: Code = 1;
pub const MEMORY_ALLOCATION: Code = 2;
pub const INVALID_PITCH_VALUE: Code = 12;
pub const INVALID_MEMCPY_DIRECTION: Code = 21;
pub const INVALID_DEVICE: Code = 101;
pub const INVALID_RESOURCE_HANDLE: Code = 400;
const LAUNCH_FAILURE: Code = 719;
const NOT_SUPPORTED: Code = 801;

pub type Result<T = ()> = std::result::Result<T, Error>;

/// A failure on its way to an entry point. Its cause waits in `TEXT`, which keeps stack frames small.
pub struct Error {
    code: Code,
}

impl Error {
    #[cold]
    pub fn new(code: Code, cause: fmt::Arguments) -> Self {
        TEXT.set(Text::of(cause));
        EXPLAINED.set(code);
        Self { code }
    }

    /// Puts the entry point's name before the cause.
    #[cold]
    pub fn within(self, symbol: &str) -> Self {
        Self::new(self.code, format_args!("{symbol}: {}", TEXT.get().as_str()))
    }

    pub fn code(&self) -> Code {
        self.code
    }

    /// Makes this the thread's last error.
    #[cold]
    fn record(self) {
        let summary = summary(self.code)[1].to_str().unwrap_or_default();
        TEXT.set(Text::of(format_args!("{summary} ({})", TEXT.get().as_str())));
        LAST.set(self.code);
    }
}

/// An error with this code and formatted cause.
macro_rules! error {
    ($code:expr, $($cause:tt)*) => {
        $crate::error::Error::new($code, format_args!($($cause)*))
    };
}

/// Returns such an error unless the condition holds.
macro_rules! require {
    ($condition:expr, $($error:tt)*) => {
        if !$condition {
            return Err($crate::error::error!($($error)*));
        }
    };
}

pub(crate) use {error, require};

/// From now on, a kernel's failure can wait for `cudaGetLastError`.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: unsafe extern "C" fn() = crate::shared::private::rekern_private_attach_runtime;

// These have no destructor, so they still work in a C++ static destructor.
thread_local! {
    static LAST: Cell<Code> = const { Cell::new(SUCCESS) };
    /// The code of the latest failure, which `TEXT` explains. Reading the error does not clear it.
    static EXPLAINED: Cell<Code> = const { Cell::new(SUCCESS) };
    static TEXT: Cell<Text> = const { Cell::new(Text::EMPTY) };
}

/// Runs the body of a runtime call, and makes its failure the thread's last error.
#[inline]
pub fn runtime_call(symbol: &str, body: impl FnOnce() -> Result) -> Code {
    let Err(error) = counted(symbol, body) else { return SUCCESS };
    // This failure is later than any that rekern still holds.
    rk_take_error();
    error.within(symbol).record();
    LAST.get()
}

/// Runs the body of a call to one of the libraries. Programs report only its status, so the cause is
/// printed, as NVIDIA's libraries print theirs.
#[inline]
pub fn library_call(symbol: &str, body: impl FnOnce() -> Result) -> Code {
    let Err(error) = counted(symbol, body) else { return SUCCESS };
    let code = error.within(symbol).code();
    print(format_args!("{}", TEXT.get().as_str()));
    code
}

#[cold]
pub fn print(message: fmt::Arguments) {
    let line = Text::of(format_args!("rekern: {message}\n"));
    // SAFETY: it only reads the line. `eprintln!` would take a lock, which a `fork` could catch held.
    unsafe { libc::write(libc::STDERR_FILENO, line.as_str().as_ptr().cast(), line.as_str().len()) };
}

/// The thread's last error, which is rekern's if that has refused a call since the last look.
#[unsafe(no_mangle)]
pub extern "C" fn cudaPeekAtLastError() -> Code {
    if let Err(error) = check(rk_take_error(), code_of) {
        error.record();
    }
    LAST.get()
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetLastError() -> Code {
    let code = cudaPeekAtLastError();
    LAST.set(SUCCESS);
    code
}

/// A C string that stays as it is for the life of the process, as NVIDIA's do.
#[unsafe(no_mangle)]
pub extern "C" fn cudaGetErrorString(code: Code) -> *const c_char {
    let is_explained = code != SUCCESS && code == EXPLAINED.get();
    is_explained.then(|| intern(&TEXT.get())).flatten().unwrap_or(summary(code)[1].as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetErrorName(code: Code) -> *const c_char {
    summary(code)[0].as_ptr()
}

/// Turns the status of a call to rekern into an error, with the code that `code_of` picks.
pub fn check(status: Status, code_of: fn(Status) -> Code) -> Result {
    if status == rekern::OK {
        return Ok(());
    }
    // SAFETY: rekern returns a C string that lasts until this thread's next call to it.
    let message = unsafe { CStr::from_ptr(rk_last_error()) };
    Err(error!(code_of(status), "{}", message.to_str().unwrap_or_default()))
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

/// The name and the text of each `cudaError_t` in the header.
fn summary(code: Code) -> [&'static CStr; 2] {
    match code {
        SUCCESS => [c"cudaSuccess", c"no error"],
        INVALID_VALUE => [c"cudaErrorInvalidValue", c"invalid argument"],
        MEMORY_ALLOCATION => [c"cudaErrorMemoryAllocation", c"out of memory"],
        3 => [c"cudaErrorInitializationError", c"initialization error"],
        9 => [c"cudaErrorInvalidConfiguration", c"invalid configuration argument"],
        INVALID_PITCH_VALUE => [c"cudaErrorInvalidPitchValue", c"invalid pitch argument"],
        17 => [c"cudaErrorInvalidDevicePointer", c"invalid device pointer"],
        INVALID_MEMCPY_DIRECTION => {
            [c"cudaErrorInvalidMemcpyDirection", c"invalid copy direction for memcpy"]
        }
        35 => [c"cudaErrorInsufficientDriver", c"insufficient driver"],
        100 => [c"cudaErrorNoDevice", c"no CUDA-capable device is detected"],
        INVALID_DEVICE => [c"cudaErrorInvalidDevice", c"invalid device ordinal"],
        216 => [c"cudaErrorDeviceAlreadyInUse", c"device already in use"],
        INVALID_RESOURCE_HANDLE => [c"cudaErrorInvalidResourceHandle", c"invalid resource handle"],
        LAUNCH_FAILURE => [c"cudaErrorLaunchFailure", c"unspecified launch failure"],
        NOT_SUPPORTED => [c"cudaErrorNotSupported", c"operation not supported"],
        999 => [c"cudaErrorUnknown", c"unknown error"],
        _ => [c"unrecognized error code"; 2],
    }
}
