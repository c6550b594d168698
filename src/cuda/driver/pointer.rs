//! Where a pointer lies. The driver is asked each time, and never initialised.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering};

use super::loader::sys::CUpointer_attribute::*;
use super::loader::{self, CUcontext, CUdeviceptr, CUresult, Loaded, Queries, sys};
use crate::base::error::{Result, error};
use crate::base::operand::{Mapping, Place, Reach};
use crate::cpu::platform::process::is_readable;

#[derive(Clone, Copy)]
pub enum Memory {
    Host,
    Mapped(Mapping),
    /// The process is ending, and CUDA's memory may be gone.
    Unknowable,
}

impl Memory {
    #[inline(always)]
    pub fn place(self) -> Place {
        if matches!(self, Self::Host) { Place::Host } else { Place::Cuda }
    }

    #[inline(always)]
    pub fn mapping(self) -> Option<Mapping> {
        if let Self::Mapped(mapping) = self { Some(mapping) } else { None }
    }
}

static NO_DRIVER: AtomicBool = AtomicBool::new(false);

/// Managed and pinned memory count as a device's. So does what the driver took with it at exit:
/// the device back end then returns without touching it.
#[inline(always)]
pub fn place_of(name: &str, pointer: *const u8) -> Result<Place> {
    locate(name, pointer).map(Memory::place)
}

#[inline(always)]
pub fn locate(name: &str, pointer: *const u8) -> Result<Memory> {
    if NO_DRIVER.load(Ordering::Relaxed) { Ok(Memory::Host) } else { ask_driver(name, pointer) }
}

#[inline(never)]
fn ask_driver(name: &str, pointer: *const u8) -> Result<Memory> {
    const NOT_INITIALIZED: u32 = CUresult::CUDA_ERROR_NOT_INITIALIZED as u32;
    const DEINITIALIZED: u32 = CUresult::CUDA_ERROR_DEINITIALIZED as u32;
    const INVALID_CONTEXT: u32 = CUresult::CUDA_ERROR_INVALID_CONTEXT as u32;
    const STUB_LIBRARY: u32 = CUresult::CUDA_ERROR_STUB_LIBRARY as u32;
    const NO_DEVICE: u32 = CUresult::CUDA_ERROR_NO_DEVICE as u32;

    let queries = match loader::loaded()? {
        Loaded::Ready(driver) => &Queries {
            cuCtxGetCurrent: driver.cuCtxGetCurrent,
            cuPointerGetAttributes: driver.cuPointerGetAttributes,
        },
        Loaded::Lacking { queries: Some(queries), .. } => queries,
        Loaded::Lacking { queries: None, .. } | Loaded::Absent => {
            NO_DRIVER.store(true, Ordering::Relaxed);
            return Ok(Memory::Host);
        }
    };
    match ask(queries, pointer) {
        Ok(memory) => Ok(memory),
        Err(NOT_INITIALIZED | NO_DEVICE) => Ok(Memory::Host),
        // The driver may say this of memory that no context knows.
        Err(INVALID_CONTEXT) if is_readable(pointer) => Ok(Memory::Host),
        // Host pointers keep working in destructors that run after the driver's own.
        Err(DEINITIALIZED) => {
            Ok(if is_readable(pointer) { Memory::Host } else { Memory::Unknowable })
        }
        Err(STUB_LIBRARY) => Err(error!(
            Device,
            "libcuda.so.1 is the toolkit's stub, which cannot tell where {name} lies; \
             expected the real driver or none"
        )),
        Err(status) => Err(error!(
            Device,
            "the CUDA driver gave error {status} when asked where {name} lies; expected success"
        )),
    }
}

fn ask(queries: &Queries, pointer: *const u8) -> Result<Memory, u32> {
    static HAS_STARTED: AtomicBool = AtomicBool::new(false);
    let succeeded = |status| if status == 0 { Ok(()) } else { Err(status) };
    let (mut kind, mut is_managed, mut ordinal): (c_uint, c_uint, c_int) = (0, 0, 0);
    let (mut address, mut start, mut size): (CUdeviceptr, CUdeviceptr, usize) = (0, 0, 0);
    let mut context: CUcontext = null_mut();
    let questions: [(_, *mut c_void); 7] = [
        (CU_POINTER_ATTRIBUTE_MEMORY_TYPE, (&raw mut kind).cast()),
        (CU_POINTER_ATTRIBUTE_IS_MANAGED, (&raw mut is_managed).cast()),
        (CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, (&raw mut ordinal).cast()),
        (CU_POINTER_ATTRIBUTE_DEVICE_POINTER, (&raw mut address).cast()),
        (CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, (&raw mut start).cast()),
        (CU_POINTER_ATTRIBUTE_RANGE_SIZE, (&raw mut size).cast()),
        (CU_POINTER_ATTRIBUTE_CONTEXT, (&raw mut context).cast()),
    ];
    let (mut attributes, mut answers) = (questions.map(|q| q.0), questions.map(|q| q.1));
    let at = pointer.addr() as CUdeviceptr;
    // SAFETY: each answer has room for its attribute, and the pointer is only looked up.
    unsafe {
        // Only this function is documented to say that the program has not started CUDA.
        if !HAS_STARTED.load(Ordering::Relaxed) {
            succeeded((queries.cuCtxGetCurrent)(&mut null_mut()))?;
            HAS_STARTED.store(true, Ordering::Relaxed);
        }
        let (count, attributes) = (attributes.len() as c_uint, attributes.as_mut_ptr());
        succeeded((queries.cuPointerGetAttributes)(count, attributes, answers.as_mut_ptr(), at))?;
    }
    if kind == 0 {
        return Ok(Memory::Host);
    }
    let is_device = kind == sys::CUmemorytype::CU_MEMORYTYPE_DEVICE as c_uint;
    let mapping = Mapping {
        // A thread with no context may be given no address. It is then the unified one.
        address: if address == 0 { at } else { address },
        context: context.expose_provenance(),
        ordinal,
        reach: if is_device && is_managed == 0 { Reach::OneDevice } else { Reach::AllDevices },
        room: match at.checked_sub(start) {
            Some(offset) if offset < size as u64 => size - offset as usize,
            _ => usize::MAX,
        },
    };
    Ok(Memory::Mapped(mapping))
}
