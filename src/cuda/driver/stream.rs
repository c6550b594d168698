//! Each thread's stream, and waiting for it.

use std::cell::Cell;
use std::ffi::c_void;
use std::ptr::without_provenance_mut;

use super::loader::{CUstream, call};
use super::{Device, module, with_device};
use crate::base::error::{Result, error};
use crate::base::operand::Operand;

/// `CU_STREAM_LEGACY`, which orders with every blocking stream of the program.
const LEGACY: CUstream = without_provenance_mut(1);

thread_local! {
    static STREAM: Cell<CUstream> = const { Cell::new(LEGACY) };
}

/// # Safety
/// The stream must be null or stay valid for as long as it is this thread's.
pub unsafe fn set_stream(stream: *mut c_void) {
    STREAM.set(if stream.is_null() { LEGACY } else { stream.cast() });
}

pub fn current() -> CUstream {
    STREAM.get()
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
