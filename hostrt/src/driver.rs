//! The symbols of `cuda.h`. Driver calls return their code and leave the last error alone.

use std::ffi::{c_char, c_int};
use std::mem::MaybeUninit;

use crate::error::{Code, INVALID_DEVICE, INVALID_VALUE, SUCCESS};
use crate::heap::Heap;
use crate::rekern::rk_instruction_set;
use crate::runtime::Out;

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
