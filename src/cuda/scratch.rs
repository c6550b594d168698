//! Device memory for the length of one call, allocated and freed in stream order.

use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use super::arguments::Matrix;
use super::device::Device;
use super::driver::{CUdeviceptr, call, sys};
use crate::element::DType;
use crate::error::Result;

/// What a pool keeps across a synchronise. The program's default pool would keep nothing.
const KEPT_BYTES: u64 = 64 << 20;

pub struct Scratch<'a> {
    device: &'a Device,
    pub address: CUdeviceptr,
}

impl<'a> Scratch<'a> {
    pub fn new(device: &'a Device, bytes: usize) -> Result<Self> {
        let (pool, mut address) = (pool(device)?, 0);
        // SAFETY: the pool and the stream are valid.
        unsafe {
            call!(device.driver, cuMemAllocFromPoolAsync(&mut address, bytes, pool, device.stream))
        }?;
        Ok(Self { device, address })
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

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        // SAFETY: the free is queued behind the kernels that use the memory.
        unsafe { (self.device.driver.cuMemFreeAsync)(self.address, self.device.stream) };
    }
}

/// rekern's own pool in the current context.
fn pool(device: &Device) -> Result<sys::CUmemoryPool> {
    static POOLS: Mutex<BTreeMap<u64, usize>> = Mutex::new(BTreeMap::new());
    let id = device.context_id()?;
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(&pool) = pools.get(&id) {
        return Ok(pool as sys::CUmemoryPool);
    }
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
    pools.insert(id, pool as usize);
    Ok(pool)
}
