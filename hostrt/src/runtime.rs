//! The symbols of `cuda_runtime_api.h`. As in C, the caller vouches for its host pointers.

use std::cell::Cell;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::mem::MaybeUninit;

use crate::error::{
    self, Code, INVALID_DEVICE, INVALID_MEMCPY_DIRECTION, INVALID_VALUE, Result, SUCCESS, error,
    require, runtime_call,
};
use crate::heap::Heap;
use crate::transfer::{self, Region};

const CACHE_LINE: usize = 64;

/// Where a call leaves a result. C passes a null pointer as `None`, and may pass one place twice.
pub type Out<'a, T> = Option<&'a Cell<MaybeUninit<T>>>;

/// The function that writes the result.
fn required<T>(name: &str, out: Out<T>) -> Result<impl Fn(T)> {
    let out = out.ok_or_else(|| error!(INVALID_VALUE, "{name} is null"))?;
    Ok(|value| out.set(MaybeUninit::new(value)))
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaMalloc(devPtr: Out<*mut c_void>, size: usize) -> Code {
    runtime_call("cudaMalloc", || {
        required("devPtr", devPtr)?(Heap::lock().allocate(size)?);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaMallocPitch(
    devPtr: Out<*mut c_void>,
    pitch: Out<usize>,
    width: usize,
    height: usize,
) -> Code {
    runtime_call("cudaMallocPitch", || {
        let (set_pointer, set_pitch) = (required("devPtr", devPtr)?, required("pitch", pitch)?);
        let row_bytes = pitch_for(width);
        set_pointer(Heap::lock().allocate(row_bytes.saturating_mul(height))?);
        set_pitch(row_bytes);
        Ok(())
    })
}

/// Whole cache lines, and one more where the cells of a column would crowd into a few cache sets.
fn pitch_for(width: usize) -> usize {
    let lines = width.div_ceil(CACHE_LINE);
    (lines + usize::from(lines > 0 && lines.is_multiple_of(16))).saturating_mul(CACHE_LINE)
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaFree(devPtr: *mut c_void) -> Code {
    runtime_call("cudaFree", || if devPtr.is_null() { Ok(()) } else { Heap::lock().free(devPtr) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaMemset(devPtr: *mut c_void, value: c_int, count: usize) -> Code {
    runtime_call("cudaMemset", || {
        let to = Region::new("devPtr", devPtr, count, [count, 1], true)?;
        // SAFETY: the region lies in a live allocation.
        to.map_or(Ok(()), |to| unsafe { transfer::fill(to, value as u8) })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaMemcpy(
    dst: *mut c_void,
    src: *const c_void,
    count: usize,
    kind: c_uint,
) -> Code {
    // SAFETY: the caller's promise.
    runtime_call("cudaMemcpy", || unsafe { copy(dst, count, src, count, [count, 1], kind) })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaMemcpy2D(
    dst: *mut c_void,
    dpitch: usize,
    src: *const c_void,
    spitch: usize,
    width: usize,
    height: usize,
    kind: c_uint,
) -> Code {
    // SAFETY: the caller's promise.
    runtime_call("cudaMemcpy2D", || unsafe {
        copy(dst, dpitch, src, spitch, [width, height], kind)
    })
}

/// # Safety
/// A side that is not in an allocation must be valid for its rows.
unsafe fn copy(
    dst: *mut c_void,
    dpitch: usize,
    src: *const c_void,
    spitch: usize,
    shape: [usize; 2],
    kind: c_uint,
) -> Result {
    require!(kind <= 4, INVALID_MEMCPY_DIRECTION, "kind is {kind}; expected a cudaMemcpyKind");
    let (to_device, from_device) = (matches!(kind, 1 | 3), matches!(kind, 2 | 3));
    let to = Region::new("dst", dst, dpitch, shape, to_device)?;
    let from = Region::new("src", src, spitch, shape, from_device)?;
    // SAFETY: the regions have one shape, and each is in an allocation or is the caller's promise.
    to.zip(from).map_or(Ok(()), |(to, from)| unsafe { transfer::copy(to, from) })
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetLastError() -> Code {
    error::take()
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaPeekAtLastError() -> Code {
    error::peek()
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetErrorString(error: Code) -> *const c_char {
    error::describe(error)
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetDeviceCount(count: Out<c_int>) -> Code {
    runtime_call("cudaGetDeviceCount", || required("count", count).map(|set| set(1)))
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaGetDevice(device: Out<c_int>) -> Code {
    runtime_call("cudaGetDevice", || required("device", device).map(|set| set(0)))
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaSetDevice(device: c_int) -> Code {
    runtime_call("cudaSetDevice", || {
        require!(device == 0, INVALID_DEVICE, "device is {device}; expected 0, the only one");
        Ok(())
    })
}

/// Every call has finished by the time it returns.
#[unsafe(no_mangle)]
pub extern "C" fn cudaDeviceSynchronize() -> Code {
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaThreadSynchronize() -> Code {
    cudaDeviceSynchronize()
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaDeviceReset() -> Code {
    Heap::lock().free_all();
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cudaThreadExit() -> Code {
    cudaDeviceReset()
}
