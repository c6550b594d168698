//! The one device, which is the CPU, as the runtime and the driver describe it.

use std::ffi::{c_char, c_int, c_uint};
use std::mem::MaybeUninit;

use crate::error::{Code, INVALID_DEVICE, INVALID_VALUE, Result, SUCCESS, error, require};
use crate::export::{Out, export, required};
use crate::heap::Heap;
use crate::rekern::{rk_instruction_set, rk_num_threads};

/// Programs size their launches by these, so they are those of any current GPU.
const WARP_SIZE: c_int = 32;
const MAX_THREADS: c_int = 1024;
const MAX_BLOCK: [c_int; 3] = [MAX_THREADS, MAX_THREADS, 64];
const MAX_GRID: [c_int; 3] = [c_int::MAX, 65_535, 65_535];
const TEXTURE_ALIGNMENT: c_int = 256;
/// The oldest that CUDA 12 knows.
const CAPABILITY: [c_int; 2] = [5, 0];
/// No other process can use this one's memory. In any other mode, Kaldi asks for `nvidia-smi` to be run.
const EXCLUSIVE_PROCESS: c_int = 3;

/// CUDA 12's `cudaDeviceProp`. A field that starts with `_` stands for some that stay 0.
#[repr(C)]
pub struct Properties {
    name: [c_char; 256],
    _identifiers: [c_uint; 7],
    totalGlobalMem: usize,
    _per_block: [c_int; 3],
    warpSize: c_int,
    memPitch: usize,
    maxThreadsPerBlock: c_int,
    maxThreadsDim: [c_int; 3],
    maxGridSize: [c_int; 3],
    _clock_and_constants: [c_int; 3],
    capability: [c_int; 2],
    textureAlignment: usize,
    _pitch_and_overlap: [c_int; 3],
    multiProcessorCount: c_int,
    _flags: [c_int; 3],
    computeMode: c_int,
    _rest: [c_int; 156],
}

export! {
    runtime_call;

    fn cudaGetDeviceCount(count: Out<c_int>) {
        required("count", count, INVALID_VALUE).map(|set| set(1))
    }

    fn cudaGetDevice(device: Out<c_int>) {
        required("device", device, INVALID_VALUE).map(|set| set(0))
    }

    fn cudaSetDevice(device: c_int) {
        check(device)
    }

    fn cudaDeviceSynchronize / cudaThreadSynchronize() {
        Ok(())
    }

    fn cudaDeviceReset / cudaThreadExit() {
        Heap::lock().free_all();
        Ok(())
    }

    fn cudaMemGetInfo(free: Out<usize>, total: Out<usize>) {
        cuMemGetInfo(free, total);
        Ok(())
    }

    fn cudaGetDeviceProperties_v2(prop: Out<Properties>, device: c_int) {
        let set = required("prop", prop, INVALID_VALUE)?;
        check(device)?;
        let mut properties = Properties {
            totalGlobalMem: Heap::lock().total_bytes(),
            warpSize: WARP_SIZE,
            memPitch: isize::MAX as usize,
            maxThreadsPerBlock: MAX_THREADS,
            maxThreadsDim: MAX_BLOCK,
            maxGridSize: MAX_GRID,
            capability: CAPABILITY,
            textureAlignment: TEXTURE_ALIGNMENT as usize,
            multiProcessorCount: rk_num_threads() as c_int,
            computeMode: EXCLUSIVE_PROCESS,
            // SAFETY: every field is made of integers.
            ..unsafe { std::mem::zeroed() }
        };
        // SAFETY: the length is that of the field.
        unsafe { cuDeviceGetName(properties.name.as_mut_ptr(), properties.name.len() as c_int, device) };
        set(properties);
        Ok(())
    }

    fn cudaDeviceGetAttribute(value: Out<c_int>, attr: c_uint, device: c_int) {
        let set = required("value", value, INVALID_VALUE)?;
        check(device)?;
        set(match attr as usize {
            1 => MAX_THREADS,
            axis @ 2..=4 => MAX_BLOCK[axis - 2],
            axis @ 5..=7 => MAX_GRID[axis - 5],
            10 => WARP_SIZE,
            14 => TEXTURE_ALIGNMENT,
            16 => rk_num_threads() as c_int,
            20 => EXCLUSIVE_PROCESS,
            part @ 75..=76 => CAPABILITY[part - 75],
            _ => return Err(error!(INVALID_VALUE, "attr is {attr}; expected one that hostrt's header has")),
        });
        Ok(())
    }
}

fn check(device: c_int) -> Result {
    require!(device == 0, INVALID_DEVICE, "device is {device}; expected 0, the only one");
    Ok(())
}

// The driver's calls return their code and leave the last error alone.

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, len: c_int, dev: c_int) -> Code {
    if name.is_null() || len <= 0 {
        return INVALID_VALUE;
    }
    if dev != 0 {
        return INVALID_DEVICE;
    }
    // SAFETY: the caller gives `len` bytes at `name`, and the format takes one C string.
    unsafe {
        libc::snprintf(name, len as usize, c"rekern CPU (%s)".as_ptr(), rk_instruction_set())
    };
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemGetInfo(free: Out<usize>, total: Out<usize>) -> Code {
    let mut heap = Heap::lock();
    for (out, bytes) in [(free, heap.free_bytes()), (total, heap.total_bytes())] {
        if let Some(out) = out {
            out.set(MaybeUninit::new(bytes));
        }
    }
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn cuMemGetInfo_v2(free: Out<usize>, total: Out<usize>) -> Code {
    cuMemGetInfo(free, total)
}
