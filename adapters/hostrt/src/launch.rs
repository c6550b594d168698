//! What nvcc's output calls. No compiled kernel can run here, so a launch ends the process, and all
//! that is kept of a kernel is its name.

use std::ffi::{CStr, c_char, c_uint, c_void};
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::error::{self, Code, MEMORY_ALLOCATION, SUCCESS};
use crate::handle::{Handle, boxed};

#[derive(Clone, Copy)]
struct Kernel {
    stub: *const c_void,
    name: *const c_char,
    older: *mut Kernel,
}

static NEWEST: AtomicPtr<Kernel> = AtomicPtr::new(std::ptr::null_mut());

// C passes more arguments to these than they look at.

#[unsafe(no_mangle)]
pub extern "C" fn __cudaRegisterFatBinary() -> Handle {
    Handle::new()
}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaRegisterFatBinaryEnd() {}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaUnregisterFatBinary() {}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaRegisterVar() {}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaRegisterFunction(
    _module: Handle,
    stub: *const c_void,
    name: *const c_char,
) {
    let Ok(kernel) = boxed(Kernel { stub, name, older: std::ptr::null_mut() }, MEMORY_ALLOCATION)
    else {
        return;
    };
    _ = NEWEST.fetch_update(Ordering::Release, Ordering::Relaxed, |older| {
        // SAFETY: no other thread has seen it yet.
        unsafe { (*kernel).older = older };
        Some(kernel)
    });
}

/// Success lets the launch go on to `cudaLaunchKernel`.
#[unsafe(no_mangle)]
pub extern "C" fn __cudaPushCallConfiguration() -> c_uint {
    SUCCESS
}

#[unsafe(no_mangle)]
pub extern "C" fn __cudaPopCallConfiguration() -> Code {
    SUCCESS
}

/// Programs seldom check a launch, and would go on with memory that nothing had written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaLaunchKernel(func: *const c_void) -> ! {
    // SAFETY: the list only grows, and a kernel's name lasts as long as its stub.
    let name = unsafe {
        let mut kernels =
            std::iter::successors(NEWEST.load(Ordering::Acquire).as_ref(), |kernel| {
                kernel.older.as_ref()
            });
        kernels
            .find(|kernel| kernel.stub == func)
            .and_then(|kernel| CStr::from_ptr(kernel.name).to_str().ok())
    };
    let name = name.unwrap_or("whose name is not known");
    error::print(format_args!(
        "the program launched a CUDA kernel that rekern does not have, {name}. Either it is not among those of \
         cudamatrix and chain since March 2020, or Kaldi is linked statically"
    ));
    std::process::abort()
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn cudaLaunchKernel_ptsz(func: *const c_void) -> ! {
    // SAFETY: the caller's promise.
    unsafe { cudaLaunchKernel(func) }
}
