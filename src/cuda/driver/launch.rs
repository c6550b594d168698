//! Queues a kernel.

use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null_mut, without_provenance_mut};

use super::loader::call;
use super::{Argument, Device, Words, module};
use crate::base::element::DType;
use crate::base::error::{Result, require};

/// The extents of a grid or a block.
pub type Extents = [usize; 2];

impl Device {
    /// Queues the kernel `name` for `dtype`.
    ///
    /// # Safety
    /// The arguments must be those that it declares, with the shapes that it expects of them.
    pub unsafe fn launch(
        &self,
        (name, dtype): (&'static str, DType),
        grid: Extents,
        block: Extents,
        arguments: impl Argument,
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.launch_words(name, dtype, grid, block, Words::of(arguments).as_slice()) }
    }

    /// [`Self::launch`], for more arguments than [`Words`] holds.
    ///
    /// # Safety
    /// As for that.
    pub unsafe fn launch_words(
        &self,
        name: &'static str,
        dtype: DType,
        grid: Extents,
        block: Extents,
        words: &[u64],
    ) -> Result<()> {
        let (blocks, most) = (grid[0], c_int::MAX as usize);
        require!(blocks <= most, Argument, "{name} needs {blocks} blocks; expected at most {most}");
        let kernel = module::kernel(self.driver, name, dtype)?.cast();
        let [[across, down], [width, height]] = [grid, block].map(|pair| pair.map(|n| n as c_uint));
        let mut bytes = size_of_val(words);
        // CU_LAUNCH_PARAM_BUFFER_POINTER, _BUFFER_SIZE and _END. The driver checks the size.
        let mut extra: [*mut c_void; 5] = [
            without_provenance_mut(1),
            words.as_ptr().cast_mut().cast(),
            without_provenance_mut(2),
            (&raw mut bytes).cast(),
            null_mut(),
        ];
        let (stream, none, extra) = (self.stream, null_mut(), extra.as_mut_ptr());
        // SAFETY: the caller's promise, and the arguments are copied before this returns.
        unsafe {
            call!(
                self.driver,
                cuLaunchKernel(kernel, across, down, 1, width, height, 1, 0, stream, none, extra)
            )
        }
    }
}
