//! Makes a context current for one call.

use std::ffi::c_int;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU64, Ordering};

use super::loader::{CUcontext, Driver, call};
use crate::base::error::Result;

/// A current context. Dropping it gives the thread its own back.
pub struct Context {
    driver: &'static Driver,
    pub handle: CUcontext,
    is_pushed: bool,
}

impl Context {
    /// For a null `handle`, it is the thread's if that is on the device, else the primary one.
    pub fn enter(driver: &'static Driver, mut handle: CUcontext, ordinal: c_int) -> Result<Self> {
        let mut current = null_mut();
        // SAFETY: each call writes only its outputs, and `drop` undoes the push.
        unsafe {
            call!(driver, cuCtxGetCurrent(&mut current))?;
            if handle.is_null() {
                handle = context_on(driver, ordinal, current)?;
            }
            if handle != current {
                call!(driver, cuCtxPushCurrent_v2(handle))?;
            }
        }
        Ok(Self { driver, handle, is_pushed: handle != current })
    }

    /// The key for what a context owns. Its handle will not do: a reset uses that again.
    pub fn id(&self) -> Result<u64> {
        let mut id = 0;
        // SAFETY: the context is current.
        unsafe { call!(self.driver, cuCtxGetId(self.handle, &mut id)) }?;
        Ok(id)
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if self.is_pushed {
            // SAFETY: this pops what `enter` pushed.
            unsafe { (self.driver.cuCtxPopCurrent_v2)(&mut null_mut()) };
        }
    }
}

fn context_on(driver: &Driver, ordinal: c_int, current: CUcontext) -> Result<CUcontext> {
    /// The devices whose primary context is held for good, so that it outlasts the work queued in it.
    static RETAINED: AtomicU64 = AtomicU64::new(0);
    let (mut device, mut current_device, mut primary) = (0, -1, null_mut());
    // SAFETY: each call writes only its outputs, and the last gives up a second reference.
    unsafe {
        call!(driver, cuDeviceGet(&mut device, ordinal))?;
        if !current.is_null() {
            call!(driver, cuCtxGetDevice(&mut current_device))?;
        }
        if current_device == device {
            return Ok(current);
        }
        call!(driver, cuDevicePrimaryCtxRetain(&mut primary, device))?;
        let bit = 1_u64.unbounded_shl(ordinal as u32);
        if RETAINED.fetch_or(bit, Ordering::AcqRel) & bit != 0 {
            call!(driver, cuDevicePrimaryCtxRelease_v2(device))?;
        }
    }
    Ok(primary)
}
