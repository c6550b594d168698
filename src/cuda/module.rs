//! The embedded kernels. They are loaded as a driver "library", which outlives every context, so
//! nothing here goes stale when the program resets a device.

use std::collections::BTreeMap;
use std::ffi::CString;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::driver::{CUdeviceptr, CUresult, Driver, call, sys};
use crate::element::DType;
use crate::error::{Result, require};

/// What `build.rs` compiled, such as "sm_80,sm_90,compute_90", or "none".
pub const ARCHITECTURES: &str = env!("REKERN_BUILT_ARCHITECTURES");

#[repr(align(16))]
struct Aligned<Bytes: ?Sized>(Bytes);

static FATBIN: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin")));

struct Module {
    library: sys::CUlibrary,
    kernels: BTreeMap<(&'static str, u8), sys::CUkernel>,
}

// SAFETY: the driver's handles are valid on every thread.
unsafe impl Send for Module {}

pub fn has_kernels() -> bool {
    !FATBIN.0.is_empty()
}

fn with_module<R>(driver: &Driver, then: impl FnOnce(&mut Module) -> Result<R>) -> Result<R> {
    static MODULE: Mutex<Module> =
        Mutex::new(Module { library: null_mut(), kernels: BTreeMap::new() });
    let mut module = MODULE.lock().unwrap_or_else(PoisonError::into_inner);
    if module.library.is_null() {
        let (mut library, code, none) = (null_mut(), FATBIN.0.as_ptr().cast(), null_mut());
        // SAFETY: the code is a fatbin that lasts as long as the process, and there are no options.
        unsafe {
            call!(
                driver,
                cuLibraryLoadData(&mut library, code, null_mut(), none, 0, null_mut(), none, 0)
            )
        }?;
        module.library = library;
    }
    then(&mut module)
}

/// The kernel `name_f32`, `name_f64` or `name_i64`.
pub fn kernel(driver: &Driver, name: &'static str, dtype: DType) -> Result<sys::CUkernel> {
    with_module(driver, |module| {
        if let Some(&kernel) = module.kernels.get(&(name, dtype as u8)) {
            return Ok(kernel);
        }
        let entry = CString::new(format!("{name}_{dtype}")).expect("a kernel's name has no NUL");
        let mut kernel = null_mut();
        // SAFETY: the library is loaded, and the name is a C string.
        let status =
            unsafe { (driver.cuLibraryGetKernel)(&mut kernel, module.library, entry.as_ptr()) };
        require!(
            status != CUresult::CUDA_ERROR_NOT_FOUND as u32,
            Unsupported,
            "the operands are on a CUDA device; expected host memory, as {name} has no kernel"
        );
        driver.check("cuLibraryGetKernel", status)?;
        module.kernels.insert((name, dtype as u8), kernel);
        Ok(kernel)
    })
}

/// The current context's `rk_bad_index`.
pub fn bad_index(driver: &Driver) -> Result<CUdeviceptr> {
    let (library, name) = (with_module(driver, |module| Ok(module.library))?, c"rk_bad_index");
    let mut address = 0;
    // SAFETY: the library is loaded, and the name is a C string.
    unsafe { call!(driver, cuLibraryGetGlobal(&mut address, &mut 0, library, name.as_ptr())) }?;
    Ok(address)
}
