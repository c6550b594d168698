//! Constant data that is uploaded once to each context that uses it.

use std::ptr::without_provenance_mut;

use super::loader::{CUdeviceptr, call};
use super::{Device, with_device};
use crate::base::allocate;
use crate::base::element::DType;
use crate::base::error::Result;
use crate::base::operand::{Layout, Operand, Place};
use crate::base::tree::{DeviceCopies, DeviceCopy};

impl Device {
    /// The address of `words` in the current context. The first use there waits for the copy, since
    /// another thread may go on to use it on another stream.
    pub fn resident(
        &self,
        copies: &DeviceCopies,
        words: impl FnOnce() -> Result<Vec<u32>>,
    ) -> Result<CUdeviceptr> {
        let (context_id, Self { driver, stream, .. }) = (self.context.id()?, self);
        let mut copies = copies.lock();
        if let Some(copy) = copies.iter().find(|copy| copy.context_id == context_id) {
            return Ok(copy.address);
        }
        allocate::grow(&mut copies)?;
        let (words, mut address) = (words()?, 0);
        let bytes = size_of_val(words.as_slice());
        // SAFETY: the copy fills the new allocation, and is over before `words` is dropped.
        unsafe {
            call!(driver, cuMemAlloc_v2(&mut address, bytes))?;
            call!(driver, cuMemcpyHtoDAsync_v2(address, words.as_ptr().cast(), bytes, *stream))
                .and_then(|()| call!(driver, cuStreamSynchronize(*stream)))
                .inspect_err(|_| _ = (driver.cuMemFree_v2)(address))?;
        }
        copies.push(DeviceCopy { context_id, address, free });
        Ok(address)
    }
}

/// After a reset the address may be the program's own, so the context's ID must still match.
fn free(&DeviceCopy { context_id, address, .. }: &DeviceCopy) {
    let data = without_provenance_mut(address as usize);
    // SAFETY: the operand only serves to find the context; nothing reads its cell.
    let copy = unsafe { Operand::new("tree", data, Layout::packed(1, 1), DType::I32, Place::Cuda) };
    let free = |device: &Device, _| {
        if device.context.id()? == context_id {
            // SAFETY: the allocation is ours, and the driver waits for kernels that use it.
            unsafe { (device.driver.cuMemFree_v2)(address) };
        }
        Ok(())
    };
    let _ = copy.and_then(|copy| with_device([copy], free));
}
