//! Device memory for the length of one call, allocated and freed in stream order.

use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::loader::{CUdeviceptr, call, sys};
use super::{Device, Matrix};
use crate::base::allocate;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};

/// What a pool keeps across a synchronise. The program's default pool would keep nothing.
const KEPT_BYTES: u64 = 64 << 20;

pub struct Scratch<'a> {
    device: &'a Device,
    pub address: CUdeviceptr,
    bytes: usize,
}

impl<'a> Scratch<'a> {
    pub fn new(device: &'a Device, bytes: usize) -> Result<Self> {
        let (pool, mut address) = (pool(device)?, 0);
        // SAFETY: the pool and the stream are valid.
        unsafe {
            call!(device.driver, cuMemAllocFromPoolAsync(&mut address, bytes, pool, device.stream))
        }?;
        Ok(Self { device, address, bytes })
    }

    /// A matrix whose rows are aligned, which is valid until the first of the pair is dropped.
    pub fn matrix(
        device: &'a Device,
        rows: usize,
        cols: usize,
        dtype: DType,
    ) -> Result<(Self, Matrix)> {
        let stride = cols.next_multiple_of(16 / dtype.size());
        let scratch = Self::new(device, rows.saturating_mul(stride * dtype.size()))?;
        let address = scratch.address;
        Ok((scratch, Matrix { address, rows, cols, stride, dtype }))
    }
}

/// Copies between scratch memory and packed matrices on the host. They wait, so that none outlives the
/// host's memory.
impl Scratch<'_> {
    pub fn upload(&self, x: Operand) -> Result<()> {
        let (Device { driver, stream, .. }, bytes) = (self.device, self.room_for(x));
        // SAFETY: both ends have that many bytes.
        unsafe {
            call!(driver, cuMemcpyHtoDAsync_v2(self.address, x.data().cast(), bytes, *stream))?;
            call!(driver, cuStreamSynchronize(*stream))
        }
    }

    pub fn download(&self, y: Output) -> Result<()> {
        let (Device { driver, stream, .. }, bytes) = (self.device, self.room_for(*y));
        // SAFETY: both ends have that many bytes.
        unsafe {
            call!(driver, cuMemcpyDtoHAsync_v2(y.data().cast(), self.address, bytes, *stream))?;
            call!(driver, cuStreamSynchronize(*stream))
        }
    }

    fn room_for(&self, x: Operand) -> usize {
        let bytes = x.rows() * x.cols() * x.dtype().size();
        assert!(x.stride() == x.cols() && bytes <= self.bytes);
        bytes
    }
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // SAFETY: the free is queued behind the kernels that use the memory.
        unsafe { (self.device.driver.cuMemFreeAsync)(self.address, self.device.stream) };
    }
}

/// rekern's own pool in the current context.
fn pool(device: &Device) -> Result<sys::CUmemoryPool> {
    static POOLS: Mutex<Vec<(u64, usize)>> = Mutex::new(Vec::new());
    let id = device.context.id()?;
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&(_, pool)) = pools.iter().find(|pool| pool.0 == id) {
        return Ok(pool as sys::CUmemoryPool);
    }
    allocate::grow(&mut pools)?;
    let (mut pool, mut kept) = (null_mut(), KEPT_BYTES);
    // SAFETY: zero is the default of every property, and the threshold is a 64-bit integer.
    unsafe {
        let mut properties: sys::CUmemPoolProps = std::mem::zeroed();
        properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        properties.location.id = device.ordinal;
        call!(device.driver, cuMemPoolCreate(&mut pool, &properties))?;
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        call!(device.driver, cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
    }
    pools.push((id, pool as usize));
    Ok(pool)
}
