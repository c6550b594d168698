//! Device memory for the length of one call, allocated and freed in stream order where the
//! device has memory pools.

use std::ptr::null_mut;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use super::loader::{CUdeviceptr, CUresult, call, sys};
use super::{Device, DeviceMatrix, with_device};
use crate::base::allocate;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Layout, Operand, Output};

/// What a pool keeps across a synchronise. The program's default pool would keep nothing.
const KEPT_BYTES: u64 = 64 << 20;

pub struct Scratch<'a> {
    device: &'a Device,
    pub address: CUdeviceptr,
    bytes: usize,
    is_pooled: bool,
}

impl<'a> Scratch<'a> {
    pub fn new(device: &'a Device, bytes: usize) -> Result<Self> {
        let (&Device { driver, stream, .. }, pool, mut address) = (device, pool(device)?, 0);
        // SAFETY: the pool and the stream are valid.
        unsafe {
            match pool {
                Some(pool) => {
                    call!(driver, cuMemAllocFromPoolAsync(&mut address, bytes, pool, stream))
                }
                None => call!(driver, cuMemAlloc_v2(&mut address, bytes)),
            }
        }?;
        Ok(Self { device, address, bytes, is_pooled: pool.is_some() })
    }

    /// A matrix whose rows are aligned, which is valid until the first of the pair is dropped.
    pub fn matrix(
        device: &'a Device,
        rows: usize,
        cols: usize,
        dtype: DType,
    ) -> Result<(Self, DeviceMatrix)> {
        let stride = cols.next_multiple_of(16 / dtype.size());
        let scratch = Self::new(device, rows.saturating_mul(stride * dtype.size()).max(1))?;
        let address = scratch.address;
        Ok((scratch, DeviceMatrix { address, rows, cols, stride, dtype }))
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

/// The cells of a device matrix, with the padding between its rows. It waits for the thread's stream.
pub fn download(x: Operand) -> Result<Vec<u64>> {
    let bytes = Layout { rows: x.rows(), cols: x.cols(), stride: x.stride() }.span().unwrap_or(0)
        * x.dtype().size();
    let mut words = allocate::filled(bytes.div_ceil(8), 0)?;
    with_device([x], |&Device { driver, stream, .. }, [x]| {
        // SAFETY: both ends have that many bytes, and the copy is over when the wait is.
        unsafe {
            call!(
                driver,
                cuMemcpyDtoHAsync_v2(words.as_mut_ptr().cast(), x.address, bytes, stream)
            )?;
            call!(driver, cuStreamSynchronize(stream))
        }
    })?;
    Ok(words)
}

impl Drop for Scratch<'_> {
    fn drop(&mut self) {
        let &Device { driver, stream, .. } = self.device;
        // SAFETY: the free is queued behind the kernels that use the memory, or waits for them.
        unsafe {
            if self.is_pooled {
                (driver.cuMemFreeAsync)(self.address, stream);
            } else {
                (driver.cuStreamSynchronize)(stream);
                (driver.cuMemFree_v2)(self.address);
            }
        }
    }
}

/// rekern's own pool on the device, if that has pools. It outlives every context, and so a reset.
fn pool(device: &Device) -> Result<Option<sys::CUmemoryPool>> {
    const NONE: sys::CUmemoryPool = std::ptr::dangling_mut();
    static POOLS: [AtomicPtr<sys::CUmemPoolHandle_st>; 256] =
        [const { AtomicPtr::new(null_mut()) }; _];
    let Some(slot) = POOLS.get(device.ordinal as usize) else { return Ok(None) };
    if slot.load(Acquire).is_null() {
        // If two threads race here, one pool stays empty for good.
        let _ = slot.compare_exchange(
            null_mut(),
            create_pool(device)?.unwrap_or(NONE),
            AcqRel,
            Acquire,
        );
    }
    Ok(Some(slot.load(Acquire)).filter(|&pool| pool != NONE))
}

fn create_pool(&Device { driver, ordinal, .. }: &Device) -> Result<Option<sys::CUmemoryPool>> {
    let (mut pool, mut kept) = (null_mut(), KEPT_BYTES);
    // SAFETY: zero is the default of every property, and the threshold is a 64-bit integer.
    unsafe {
        let mut properties: sys::CUmemPoolProps = std::mem::zeroed();
        properties.allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
        properties.location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
        properties.location.id = ordinal;
        match (driver.cuMemPoolCreate)(&mut pool, &properties) {
            status if status == CUresult::CUDA_ERROR_NOT_SUPPORTED as u32 => return Ok(None),
            status => driver.check("cuMemPoolCreate", status)?,
        }
        let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
        call!(driver, cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
    }
    Ok(Some(pool))
}
