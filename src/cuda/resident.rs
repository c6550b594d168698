//! Constant data that is uploaded once to each context that uses it.

use std::ptr::without_provenance_mut;
use std::sync::{Mutex, PoisonError};

use super::device::{Device, visit};
use super::driver::{CUdeviceptr, call};
use crate::element::DType;
use crate::error::Result;
use crate::operand::{Layout, Operand, Place};

/// The copies, by context ID. A reset gives a new ID, so a lost copy is simply made again.
#[derive(Debug, Default)]
pub struct Resident(Mutex<Vec<(u64, CUdeviceptr)>>);

impl Resident {
    /// The address of `words` in the current context. The first use there waits for the copy, since
    /// another thread may go on to use it on another stream.
    pub(super) fn address(
        &self,
        device: &Device,
        words: impl FnOnce() -> Result<Vec<u32>>,
    ) -> Result<CUdeviceptr> {
        let (id, Device { driver, stream, .. }) = (device.context_id()?, device);
        let mut copies = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, address)) = copies.iter().find(|copy| copy.0 == id) {
            return Ok(address);
        }
        let (words, mut address) = (words()?, 0);
        let bytes = size_of_val(words.as_slice());
        // SAFETY: the copy fills the new allocation, and is over before `words` is dropped.
        unsafe {
            call!(driver, cuMemAlloc_v2(&mut address, bytes))?;
            call!(driver, cuMemcpyHtoDAsync_v2(address, words.as_ptr().cast(), bytes, *stream))
                .and_then(|()| call!(driver, cuStreamSynchronize(*stream)))
                .inspect_err(|_| _ = (driver.cuMemFree_v2)(address))?;
        }
        copies.push((id, address));
        Ok(address)
    }
}

impl Clone for Resident {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Drop for Resident {
    /// After a reset the address may be the program's own, so the context's ID must still match.
    fn drop(&mut self) {
        for &(id, address) in &*self.0.get_mut().unwrap_or_else(PoisonError::into_inner) {
            let (data, layout) =
                (without_provenance_mut(address as usize), Layout { rows: 1, cols: 1, stride: 1 });
            // SAFETY: the operand only serves to find the context; nothing reads its cell.
            let copy = unsafe { Operand::new("tree", data, layout, DType::I32, Place::Cuda) };
            let free = |device: &Device, _| {
                if device.context_id()? == id {
                    // SAFETY: the allocation is ours, and the driver waits for kernels that use it.
                    unsafe { (device.driver.cuMemFree_v2)(address) };
                }
                Ok(())
            };
            let _ = copy.and_then(|copy| visit([copy], free));
        }
    }
}
