//! A product of host matrices on the GPU, for `mul_mats`. Nothing else in rekern initialises CUDA.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::base::error::{ErrorKind, Result};
use crate::base::operand::{Operand, Output};
use crate::base::settings::Transpose::No;
use crate::cuda::driver::{Device, DeviceMatrix, Scratch};

/// The multiply-adds of each CPU thread, about 2 ms, that dwarf the fixed costs of using the GPU.
const LEAST_PRODUCTS: usize = 1 << 26;

/// A thread does about 16 multiply-adds while one float crosses the bus. This asks for twice that.
const PRODUCTS_PER_COPY: usize = 32;

/// Tries `c = a · b` for checked, packed matrices. After `false`, `c` may hold anything.
pub fn product(c: Output, a: Operand, b: Operand, cpu_threads: usize) -> bool {
    /// Set by a failure that would only come again, such as a missing device or cuBLAS.
    static IS_HOPELESS: AtomicBool = AtomicBool::new(false);
    let cells = |x: Operand| x.rows() * x.cols();
    let products = cells(*c).saturating_mul(a.cols()) / cpu_threads;
    let copied = cells(a) + cells(b) + cells(*c);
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

fn on_device(c: Output, a: Operand, b: Operand) -> Result<()> {
    let device = Device::start()?;
    let twin = |x: Operand| {
        let scratch = Scratch::new(&device, x.rows() * x.cols() * x.dtype().size())?;
        Ok((DeviceMatrix::of(x, scratch.address), scratch))
    };
    let [(twin_c, at_c), (twin_a, at_a), (twin_b, at_b)] = [twin(*c)?, twin(a)?, twin(b)?];
    at_a.upload(a)?;
    at_b.upload(b)?;
    device.gemm(twin_c, 1.0, [(twin_a, No), (twin_b, No)], 0.0)?;
    at_c.download(c)
}
