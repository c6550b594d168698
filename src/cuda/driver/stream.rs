//! Each thread's stream, and waiting for it.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::{null_mut, without_provenance_mut};

use super::loader::{CUcontext, CUstream, Driver, call};
use super::{Device, module, with_device};
use crate::base::error::{Result, error, require};
use crate::base::operand::Operand;

/// `CU_STREAM_LEGACY`, which orders with every blocking stream of the program.
const LEGACY: CUstream = without_provenance_mut(1);

/// `CU_STREAM_PER_THREAD`
pub(super) const PER_THREAD: CUstream = without_provenance_mut(2);

thread_local! {
    /// Null unless the program has chosen one.
    static CHOSEN: Cell<CUstream> = const { Cell::new(null_mut()) };
    static DEFAULT: Cell<CUstream> = const { Cell::new(LEGACY) };
}

/// # Safety
/// The stream must be null or stay valid for as long as it is this thread's.
pub unsafe fn set_stream(stream: *mut c_void) {
    CHOSEN.set(stream.cast());
}

/// While it lives, this thread's default is its own stream and not the legacy one.
pub struct DefaultStream;

impl DefaultStream {
    pub fn per_thread() -> Self {
        DEFAULT.set(PER_THREAD);
        Self
    }
}

impl Drop for DefaultStream {
    fn drop(&mut self) {
        DEFAULT.set(LEGACY);
    }
}

/// The stream for work in `context`. On that of another, the driver would run a kernel in that one.
pub(super) fn current(driver: &Driver, context: CUcontext) -> Result<CUstream> {
    let (chosen, mut owner) = (CHOSEN.get(), context);
    if chosen.addr() > PER_THREAD.addr() {
        // SAFETY: the promise made to `set_stream`.
        unsafe { call!(driver, cuStreamGetCtx(chosen, &mut owner)) }?;
    }
    require!(
        owner == context,
        Place,
        "this thread's stream belongs to another context; expected that of the operands"
    );
    Ok(if chosen.is_null() { DEFAULT.get() } else { chosen })
}

impl Device {
    pub fn on_legacy_stream(self) -> Self {
        Self { stream: LEGACY, ..self }
    }
}

/// Waits for this thread's stream where `x` lies, and reports an index that a kernel skipped there.
pub fn synchronize(x: Operand) -> Result<()> {
    with_device([x], |&Device { driver, stream, .. }, _| {
        let flag = module::bad_index(driver)?;
        let mut report = [0_i64; 3];
        let bytes = size_of_val(&report);
        // SAFETY: `BadIndex` is three words, and a copy to pageable memory is over when it returns.
        unsafe {
            call!(driver, cuMemcpyDtoHAsync_v2(report.as_mut_ptr().cast(), flag, bytes, stream))?;
            call!(driver, cuStreamSynchronize(stream))?;
        }
        let [seen, value, limit] = report;
        if seen == 0 {
            return Ok(());
        }
        // SAFETY: the same three words.
        unsafe { call!(driver, cuMemsetD8Async(flag, 0, bytes, stream)) }?;
        Err(error!(
            Index,
            "a kernel skipped an index of {value}; expected at least 0 and less than {limit}"
        ))
    })
}
