//! The runtime's calls on memory. As in C, the caller vouches for its host pointers.

use std::ffi::{c_int, c_uint, c_void};

use crate::error::{INVALID_MEMCPY_DIRECTION, INVALID_VALUE, Result, require};
use crate::export::{Out, export, required};
use crate::handle::Handle;
use crate::heap::Heap;
use crate::transfer::{self, Region};

const CACHE_LINE: usize = 64;

export! {
    runtime_call;

    fn cudaMalloc(devPtr: Out<*mut c_void>, size: usize) {
        allocate("devPtr", devPtr, size)
    }

    fn cudaMallocHost(ptr: Out<*mut c_void>, size: usize) {
        allocate("ptr", ptr, size)
    }

    fn cudaHostAlloc(pHost: Out<*mut c_void>, size: usize, _flags: c_uint) {
        allocate("pHost", pHost, size)
    }

    fn cudaMallocPitch(devPtr: Out<*mut c_void>, pitch: Out<usize>, width: usize, height: usize) {
        let (set_pitch, row_bytes) = (required("pitch", pitch, INVALID_VALUE)?, pitch_for(width));
        allocate("devPtr", devPtr, row_bytes.saturating_mul(height)).map(|()| set_pitch(row_bytes))
    }

    fn cudaFree(devPtr: *mut c_void) {
        free(devPtr)
    }

    fn cudaFreeHost(ptr: *mut c_void) {
        free(ptr)
    }

    fn cudaHostRegister(ptr: *mut c_void, _size: usize, _flags: c_uint) {
        require!(!ptr.is_null(), INVALID_VALUE, "ptr is null");
        Ok(())
    }

    fn cudaHostUnregister(ptr: *mut c_void) {
        require!(!ptr.is_null(), INVALID_VALUE, "ptr is null");
        Ok(())
    }

    fn cudaMemset / cudaMemset_ptds(devPtr: *mut c_void, value: c_int, count: usize) {
        fill(devPtr, count, value, [count, 1])
    }

    fn cudaMemsetAsync / cudaMemsetAsync_ptsz(devPtr: *mut c_void, value: c_int, count: usize, _stream: Handle) {
        fill(devPtr, count, value, [count, 1])
    }

    fn cudaMemset2DAsync / cudaMemset2DAsync_ptsz(
        devPtr: *mut c_void, pitch: usize, value: c_int, width: usize, height: usize, _stream: Handle
    ) {
        fill(devPtr, pitch, value, [width, height])
    }

    fn cudaMemcpy / cudaMemcpy_ptds(dst: *mut c_void, src: *const c_void, count: usize, kind: c_uint) {
        // SAFETY: the caller's promise.
        unsafe { copy(dst, count, src, count, [count, 1], kind) }
    }

    fn cudaMemcpyAsync / cudaMemcpyAsync_ptsz(
        dst: *mut c_void, src: *const c_void, count: usize, kind: c_uint, _stream: Handle
    ) {
        // SAFETY: the caller's promise.
        unsafe { copy(dst, count, src, count, [count, 1], kind) }
    }

    fn cudaMemcpy2D / cudaMemcpy2D_ptds(
        dst: *mut c_void, dpitch: usize, src: *const c_void, spitch: usize, width: usize, height: usize, kind: c_uint
    ) {
        // SAFETY: the caller's promise.
        unsafe { copy(dst, dpitch, src, spitch, [width, height], kind) }
    }

    fn cudaMemcpy2DAsync / cudaMemcpy2DAsync_ptsz(
        dst: *mut c_void, dpitch: usize, src: *const c_void, spitch: usize, width: usize, height: usize,
        kind: c_uint, _stream: Handle
    ) {
        // SAFETY: the caller's promise.
        unsafe { copy(dst, dpitch, src, spitch, [width, height], kind) }
    }
}

fn allocate(name: &str, out: Out<*mut c_void>, size: usize) -> Result {
    required(name, out, INVALID_VALUE)?(Heap::lock().allocate(size)?);
    Ok(())
}

/// Whole cache lines, and one more where the cells of a column would crowd into a few cache sets.
fn pitch_for(width: usize) -> usize {
    let lines = width.div_ceil(CACHE_LINE);
    (lines + usize::from(lines > 0 && lines.is_multiple_of(16))).saturating_mul(CACHE_LINE)
}

fn free(start: *mut c_void) -> Result {
    if start.is_null() { Ok(()) } else { Heap::lock().free(start) }
}

fn fill(start: *mut c_void, pitch: usize, value: c_int, shape: [usize; 2]) -> Result {
    let to = Region::new("devPtr", start, pitch, shape, true)?;
    // SAFETY: the region lies in a live allocation.
    to.map_or(Ok(()), |to| unsafe { transfer::fill(to, value as u8) })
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
