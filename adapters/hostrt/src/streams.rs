//! Streams and events. Every call has finished when it returns, so there is never anything to wait for.

use std::ffi::{c_uint, c_void};

use crate::error::{INVALID_RESOURCE_HANDLE, INVALID_VALUE, error};
use crate::export::{Out, export, required};
use crate::handle::Handle;

export! {
    runtime_call;

    fn cudaStreamCreate(pStream: Out<Handle>) {
        required("pStream", pStream, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cudaStreamCreateWithFlags(pStream: Out<Handle>, _flags: c_uint) {
        required("pStream", pStream, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cudaStreamDestroy(stream: Handle) {
        stream.check(INVALID_RESOURCE_HANDLE)
    }

    fn cudaStreamSynchronize / cudaStreamSynchronize_ptsz(_stream: Handle) {
        Ok(())
    }

    fn cudaStreamWaitEvent / cudaStreamWaitEvent_ptsz(_stream: Handle, event: Handle, _flags: c_uint) {
        event.check(INVALID_RESOURCE_HANDLE)
    }

    fn cudaLaunchHostFunc / cudaLaunchHostFunc_ptsz(
        _stream: Handle, function: Option<unsafe extern "C" fn(*mut c_void)>, userData: *mut c_void
    ) {
        let function = function.ok_or_else(|| error!(INVALID_VALUE, "fn is null"))?;
        // SAFETY: the program asked for exactly this call.
        unsafe { function(userData) };
        Ok(())
    }

    fn cudaEventCreate(event: Out<Handle>) {
        required("event", event, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cudaEventCreateWithFlags(event: Out<Handle>, _flags: c_uint) {
        required("event", event, INVALID_VALUE).map(|set| set(Handle::new()))
    }

    fn cudaEventRecord / cudaEventRecord_ptsz(event: Handle, _stream: Handle) {
        event.check(INVALID_RESOURCE_HANDLE)
    }

    fn cudaEventSynchronize(event: Handle) {
        event.check(INVALID_RESOURCE_HANDLE)
    }

    fn cudaEventDestroy(event: Handle) {
        event.check(INVALID_RESOURCE_HANDLE)
    }
}
