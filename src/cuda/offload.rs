//! A product of host matrices on the GPU, for `mul_mats`. Nothing else in rekern initialises CUDA.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::device::Device;
use super::driver::call;
use super::gemm::gemm;
use super::scratch::Scratch;
use crate::error::{ErrorKind, Result};
use crate::operand::{Layout, Operand, Place};
use crate::ops::gemm::Transpose::No;

/// The multiply-adds of each CPU thread, about 2 ms, that dwarf the fixed costs of a visit.
const LEAST_PRODUCTS: usize = 1 << 26;

/// A thread does about 16 multiply-adds while one float crosses the bus. This asks for twice that.
const PRODUCTS_PER_COPY: usize = 32;

/// Tries `c = a · b` for checked, packed matrices. After `false`, `c` may hold anything.
pub fn product(c: Operand, a: Operand, b: Operand) -> bool {
    /// Set by a failure that would only come again, such as a missing device or cuBLAS.
    static IS_HOPELESS: AtomicBool = AtomicBool::new(false);
    let cells = |x: Operand| x.rows() * x.cols();
    let products = cells(c).saturating_mul(a.cols()) / crate::num_threads();
    let copied = cells(a) + cells(b) + cells(c);
    if products < LEAST_PRODUCTS
        || products / PRODUCTS_PER_COPY < copied
        || IS_HOPELESS.load(Relaxed)
    {
        return false;
    }
    on_device(c, a, b)
        .inspect_err(|error| IS_HOPELESS.store(error.kind() != ErrorKind::Memory, Relaxed))
        .is_ok()
}

fn on_device(c: Operand, a: Operand, b: Operand) -> Result<()> {
    let device = Device::start()?;
    let Device { driver, stream, .. } = device;
    let bytes = |x: Operand| x.rows() * x.cols() * x.dtype().size();
    let twin = |x: Operand| {
        let scratch = Scratch::new(&device, bytes(x))?;
        let layout = Layout { rows: x.rows(), cols: x.cols(), stride: x.cols() };
        // SAFETY: the memory has that size, and lasts as long as the other half of the pair.
        unsafe {
            Operand::new(x.name(), scratch.address as *mut u8, layout, x.dtype(), Place::Cuda)
        }
        .map(|twin| (scratch, twin))
    };
    let [(at_c, twin_c), (at_a, twin_a), (at_b, twin_b)] = [twin(c)?, twin(a)?, twin(b)?];
    // SAFETY: each copy is between a packed operand and its twin.
    let queued = (|| unsafe {
        call!(driver, cuMemcpyHtoDAsync_v2(at_a.address, a.data().cast(), bytes(a), stream))?;
        call!(driver, cuMemcpyHtoDAsync_v2(at_b.address, b.data().cast(), bytes(b), stream))?;
        gemm(twin_c, 1.0, twin_a, No, twin_b, No, 0.0)?;
        call!(driver, cuMemcpyDtoHAsync_v2(c.data().cast(), at_c.address, bytes(c), stream))
    })();
    // SAFETY: the stream is valid. Even after a failure, no copy may outlive the caller's memory.
    queued.and(unsafe { call!(driver, cuStreamSynchronize(stream)) })
}
