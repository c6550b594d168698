//! Operands in the memory of a CUDA device, real or emulated.

use std::ptr::null_mut;
use std::sync::OnceLock;

use crate::call::RkMatrix;
use crate::matrix::DType;
use crate::memory::{Allocation, Memory};

/// Calls a driver function whose parameters have the types of the arguments. It must succeed.
macro_rules! driver {
    ($name:ident($($argument:expr),*)) => {{
        let function: libloading::Symbol<'_, extern "C" fn($(crate::raw!(@infer $argument)),*) -> i32> =
            // SAFETY: the calls in this file pass the types of `cuda.h`.
            unsafe { driver().get(stringify!($name).as_bytes()) }.unwrap();
        assert_eq!(function($($argument),*), 0, stringify!($name));
    }};
}

fn driver() -> &'static libloading::Library {
    static DRIVER: OnceLock<libloading::Library> = OnceLock::new();
    // SAFETY: loading the driver does not initialise it.
    DRIVER
        .get_or_init(|| unsafe { libloading::Library::new("libcuda.so.1") }.expect("a CUDA driver"))
}

/// Allocations are whole pages. The emulator puts an unmapped one on each side, so that an overrun
/// of the edge that an operand touches is a crash.
const PAGE: usize = 4096;

/// Device 0, in its primary context.
pub struct Device {
    /// Names the device to `rk_synchronize`.
    anchor: Buffer,
}

struct Buffer {
    start: usize,
    offset: usize,
    len: usize,
}

impl Device {
    pub fn open() -> Self {
        let (mut device, mut context) = (0_i32, null_mut::<u8>());
        driver!(cuInit(0_u32));
        driver!(cuDeviceGet(&raw mut device, 0_i32));
        driver!(cuDevicePrimaryCtxRetain(&raw mut context, device));
        driver!(cuCtxSetCurrent(context));
        Self { anchor: Buffer::new(4, false) }
    }
}

impl Buffer {
    fn new(len: usize, at_end: bool) -> Self {
        let (mut start, bytes) = (0_usize, len.max(1).next_multiple_of(PAGE));
        driver!(cuMemAlloc_v2(&raw mut start, bytes));
        Self { start, offset: if at_end { bytes - len } else { 0 }, len }
    }
}

impl Memory for Device {
    fn place(&self) -> u32 {
        1
    }

    fn allocate(&self, bytes: usize, _: usize, at_end: bool) -> Box<dyn Allocation> {
        Box::new(Buffer::new(bytes, at_end))
    }

    fn finish(&self) -> i32 {
        let (data, dtype) = (self.anchor.address(), DType::F32 as u32);
        let anchor = RkMatrix { data, rows: 1, cols: 1, stride: 1, dtype, place: self.place() };
        crate::raw!(rk_synchronize(anchor) -> i32)
    }
}

impl Allocation for Buffer {
    fn address(&self) -> *mut u8 {
        (self.start + self.offset) as *mut u8
    }

    fn write(&self, bytes: &[u8]) {
        assert_eq!(bytes.len(), self.len);
        if self.len > 0 {
            driver!(cuMemcpyHtoD_v2(self.address(), bytes.as_ptr(), self.len));
        }
    }

    fn read(&self) -> Vec<u8> {
        let mut bytes = vec![0; self.len];
        if self.len > 0 {
            driver!(cuMemcpyDtoH_v2(bytes.as_mut_ptr(), self.address(), self.len));
        }
        bytes
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // After a failed kernel every call fails, and a second panic would hide the first.
        if !std::thread::panicking() {
            driver!(cuMemFree_v2(self.start));
        }
    }
}
