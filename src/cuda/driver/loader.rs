//! The CUDA driver's entry points, which are looked up on first use and never linked.
//!
//! Types and signatures are cudarc's, but not its loader. That one prefers `libcuda.so`, which may be
//! the toolkit's stub, panics on a missing symbol, and reads a status into an enum that a newer
//! driver can outgrow.

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

pub use cudarc::driver::sys::{self, CUcontext, CUdevice, CUdeviceptr, CUresult, CUstream};

use crate::base::allocate;
use crate::base::error::{Error, ErrorKind, Result, error};
use crate::cpu::platform::process::Library;

/// Declares a table of functions that return a status, each checked against cudarc's declaration.
macro_rules! entry_points {
    ($table:ident: $($name:ident($($type:ty),*);)*) => {
        #[allow(non_snake_case)]
        pub struct $table {
            $(pub $name: unsafe extern "C" fn($($type),*) -> u32,)*
        }

        impl $table {
            /// Fails with the name of a function that the library lacks.
            fn find(library: $crate::cpu::platform::process::Library) -> Result<Self, &'static str> {
                Ok(Self {$($name: {
                    let _: unsafe fn($($type),*) -> _ = sys::$name;
                    let name = std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes());
                    let function = name.ok().and_then(|name| library.symbol(name)).ok_or(stringify!($name))?;
                    // SAFETY: the library stays open, and the symbol has the type just checked.
                    unsafe { std::mem::transmute::<std::ptr::NonNull<std::ffi::c_void>, unsafe extern "C" fn($($type),*) -> u32>(function) }
                },)*})
            }
        }
    };
}

entry_points! { Driver:
    cuCtxGetCurrent(*mut CUcontext);
    cuCtxGetDevice(*mut CUdevice);
    cuCtxGetId(CUcontext, *mut u64);
    cuCtxPopCurrent_v2(*mut CUcontext);
    cuCtxPushCurrent_v2(CUcontext);
    cuDeviceGet(*mut CUdevice, c_int);
    cuDevicePrimaryCtxRelease_v2(CUdevice);
    cuDevicePrimaryCtxRetain(*mut CUcontext, CUdevice);
    cuDriverGetVersion(*mut c_int);
    cuGetErrorName(CUresult, *mut *const c_char);
    cuInit(c_uint);
    cuLaunchKernel(
        sys::CUfunction, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint,
        CUstream, *mut *mut c_void, *mut *mut c_void
    );
    cuLibraryGetGlobal(*mut CUdeviceptr, *mut usize, sys::CUlibrary, *const c_char);
    cuLibraryGetKernel(*mut sys::CUkernel, sys::CUlibrary, *const c_char);
    cuLibraryLoadData(
        *mut sys::CUlibrary, *const c_void, *mut sys::CUjit_option, *mut *mut c_void, c_uint,
        *mut sys::CUlibraryOption, *mut *mut c_void, c_uint
    );
    cuMemAllocFromPoolAsync(*mut CUdeviceptr, usize, sys::CUmemoryPool, CUstream);
    cuMemAlloc_v2(*mut CUdeviceptr, usize);
    cuMemFreeAsync(CUdeviceptr, CUstream);
    cuMemFree_v2(CUdeviceptr);
    cuMemPoolCreate(*mut sys::CUmemoryPool, *const sys::CUmemPoolProps);
    cuMemPoolSetAttribute(sys::CUmemoryPool, sys::CUmemPool_attribute, *mut c_void);
    cuMemcpyDtoHAsync_v2(*mut c_void, CUdeviceptr, usize, CUstream);
    cuMemcpyHtoDAsync_v2(CUdeviceptr, *const c_void, usize, CUstream);
    cuMemsetD8Async(CUdeviceptr, u8, usize, CUstream);
    cuPointerGetAttributes(c_uint, *mut sys::CUpointer_attribute, *mut *mut c_void, CUdeviceptr);
    cuStreamGetCtx(CUstream, *mut CUcontext);
    cuStreamSynchronize(CUstream);
}

/// Calls the driver, and turns a failure into an error that names the function.
macro_rules! call {
    ($driver:expr, $name:ident($($argument:expr),*)) => {
        $driver.check(stringify!($name), ($driver.$name)($($argument),*))
    };
}

pub(super) use {call, entry_points};

pub enum Loaded {
    Absent,
    /// Too old for rekern's kernels: it lacks `function`. It can still tell where a pointer lies.
    Lacking {
        function: &'static str,
        queries: Option<Queries>,
    },
    Ready(Driver),
}

entry_points! { Queries:
    cuCtxGetCurrent(*mut CUcontext);
    cuPointerGetAttributes(c_uint, *mut sys::CUpointer_attribute, *mut *mut c_void, CUdeviceptr);
}

/// Opens the driver as the CUDA runtime does, by its SONAME. That does not initialise it.
pub fn loaded() -> Result<&'static Loaded> {
    // Not a `OnceLock`: a `fork` could catch it held, and a constructor that `dlopen` runs could wait
    // for it while its holder waits for the loader. Threads that race here load the same library.
    static LOADED: AtomicPtr<Loaded> = AtomicPtr::new(std::ptr::null_mut());
    if LOADED.load(Acquire).is_null() {
        // With the heap exhausted this fails, rather than take a failed `dlopen` for no driver.
        let loaded = Box::into_raw(allocate::boxed(load())?);
        if LOADED.compare_exchange(std::ptr::null_mut(), loaded, AcqRel, Acquire).is_err() {
            // SAFETY: it came from a box, and no other thread has seen it.
            drop(unsafe { Box::from_raw(loaded) });
        }
    }
    // SAFETY: it is set, and is never changed or freed.
    Ok(unsafe { &*LOADED.load(Acquire) })
}

#[cold]
fn load() -> Loaded {
    // SAFETY: the driver may be loaded at any time.
    let Some(library) = (unsafe { Library::open(c"libcuda.so.1") }) else { return Loaded::Absent };
    match Driver::find(library) {
        Ok(driver) => Loaded::Ready(driver),
        Err(function) => Loaded::Lacking { function, queries: Queries::find(library).ok() },
    }
}

impl Driver {
    pub fn get() -> Result<&'static Self> {
        match loaded()? {
            Loaded::Ready(driver) => Ok(driver),
            Loaded::Absent => {
                Err(error!(Device, "libcuda.so.1 did not load; expected a CUDA driver"))
            }
            Loaded::Lacking { function, .. } => {
                Err(error!(Device, "the CUDA driver lacks {function}; expected 525 or later"))
            }
        }
    }

    #[inline]
    pub fn check(&self, function: &str, status: u32) -> Result<()> {
        if status == 0 { Ok(()) } else { Err(self.failure(function, status)) }
    }

    #[cold]
    fn failure(&self, function: &str, status: u32) -> Error {
        let mut name = null();
        // SAFETY: in C the status is an integer, and the answer is null or a static string.
        let name = unsafe {
            let name_of: unsafe extern "C" fn(u32, *mut *const c_char) -> u32 =
                std::mem::transmute(self.cuGetErrorName);
            name_of(status, &mut name);
            if name.is_null() { c"an unknown error" } else { CStr::from_ptr(name) }
        };
        let is_memory = status == CUresult::CUDA_ERROR_OUT_OF_MEMORY as u32;
        let (kind, name) =
            (if is_memory { ErrorKind::Memory } else { ErrorKind::Device }, name.to_string_lossy());
        Error::new(kind, format_args!("{function} gave {name} ({status}); expected success"))
    }
}
