//! One call's visit to the device that holds its operands: the context, the stream and launches.

use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::{null_mut, without_provenance_mut};
use std::sync::atomic::{AtomicU64, Ordering};

use super::arguments::{Argument, Matrix, Words};
use super::driver::{CUcontext, CUstream, Driver, call};
use super::module;
use super::pointer::{self, Mapping, Memory};
use crate::element::DType;
use crate::error::{Result, error, require};
use crate::operand::Operand;
use crate::ops::no_cuda;

/// `CU_STREAM_LEGACY`, which orders with every blocking stream of the program.
const LEGACY: CUstream = without_provenance_mut(1);

thread_local! {
    static STREAM: Cell<CUstream> = const { Cell::new(LEGACY) };
}

/// # Safety
/// The stream must be null or stay valid for as long as it is this thread's.
pub unsafe fn set_stream(stream: *mut c_void) {
    STREAM.set(if stream.is_null() { LEGACY } else { stream.cast() });
}

/// The extents of a grid or a block.
pub type Extents = [usize; 2];

/// A current context. Dropping it gives the thread its own back.
pub struct Device {
    pub(super) driver: &'static Driver,
    pub(super) stream: CUstream,
    pub(super) ordinal: c_int,
    context: CUcontext,
    is_pushed: bool,
}

/// Runs `work` where the operands lie. The first is the output: if it is empty, there is no work.
pub fn visit<const N: usize>(
    operands: [Operand; N],
    work: impl FnOnce(&Device, [Matrix; N]) -> Result<()>,
) -> Result<()> {
    let mut matrices = [Matrix::NONE; N];
    match Device::holding(&operands, &mut matrices)? {
        Some(device) => work(&device, matrices),
        None => Ok(()),
    }
}

impl Device {
    /// `None` if there is nothing to do, or if the process is ending.
    fn holding(operands: &[Operand], matrices: &mut [Matrix]) -> Result<Option<Self>> {
        if !module::has_kernels() {
            return Err(no_cuda(operands[0].name()));
        }
        if operands[0].is_empty() {
            return Ok(None);
        }
        let driver = Driver::get()?;
        let mut home: Option<(&str, Mapping)> = None;
        for (operand, matrix) in operands.iter().zip(matrices) {
            *matrix = Matrix::of(*operand, 0);
            if operand.is_empty() {
                continue;
            }
            let (name, data) = (operand.name(), operand.data());
            let mapping = match pointer::locate(name, data)? {
                Memory::Mapped(mapping) => mapping,
                Memory::Unknowable => return Ok(None),
                Memory::Host => {
                    return Err(error!(
                        Place,
                        "{name} at {data:p} is unknown to CUDA; expected memory on a CUDA device"
                    ));
                }
            };
            matrix.address = mapping.address;
            match home {
                Some((lead, Mapping { is_resident: true, ordinal, .. })) => {
                    require!(
                        !mapping.is_resident || mapping.ordinal == ordinal,
                        Place,
                        "{name} is on device {}; expected it on device {ordinal}, like {lead}",
                        mapping.ordinal
                    );
                }
                Some(_) if !mapping.is_resident => {}
                _ => home = Some((name, mapping)),
            }
        }
        home.map(|(_, mapping)| Self::enter(driver, mapping.context, mapping.ordinal)).transpose()
    }

    /// Initialises CUDA, and enters the thread's context or else the primary one of device 0.
    #[cfg(feature = "mats")]
    pub(super) fn start() -> Result<Self> {
        require!(module::has_kernels(), Unsupported, "this build has no CUDA kernels");
        let (driver, mut context, mut ordinal) = (Driver::get()?, null_mut(), 0);
        // SAFETY: each call writes only its output.
        unsafe {
            call!(driver, cuInit(0))?;
            call!(driver, cuCtxGetCurrent(&mut context))?;
            if !context.is_null() {
                call!(driver, cuCtxGetDevice(&mut ordinal))?;
            }
        }
        Self::enter(driver, context, ordinal)
    }

    fn enter(driver: &'static Driver, mut context: CUcontext, ordinal: c_int) -> Result<Self> {
        let mut current = null_mut();
        // SAFETY: each call writes only its outputs, and `drop` undoes the push.
        unsafe {
            call!(driver, cuCtxGetCurrent(&mut current))?;
            if context.is_null() {
                context = context_on(driver, ordinal, current)?;
            }
            if context != current {
                call!(driver, cuCtxPushCurrent_v2(context))?;
            }
        }
        Ok(Self { driver, stream: STREAM.get(), ordinal, context, is_pushed: context != current })
    }

    /// The key for what a context owns. Its handle will not do: a reset uses that again.
    pub(super) fn context_id(&self) -> Result<u64> {
        let mut id = 0;
        // SAFETY: the context is current.
        unsafe { call!(self.driver, cuCtxGetId(self.context, &mut id)) }?;
        Ok(id)
    }

    /// Queues the kernel `name` for `dtype`. The arguments must be those that it declares.
    pub(super) fn launch(
        &self,
        (name, dtype): (&'static str, DType),
        grid: Extents,
        block: Extents,
        arguments: impl Argument,
    ) -> Result<()> {
        self.launch_words(name, dtype, grid, block, Words::of(arguments).as_slice())
    }

    fn launch_words(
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
        // SAFETY: the arguments are copied before this returns, and every `Matrix` among them comes
        // from an `Operand` or from scratch memory. The launch plans give each kernel the arguments that
        // it declares, and the kernels check every thread against their matrices' shapes.
        unsafe {
            call!(
                self.driver,
                cuLaunchKernel(kernel, across, down, 1, width, height, 1, 0, stream, none, extra)
            )
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        if self.is_pushed {
            // SAFETY: this pops what `enter` pushed.
            unsafe { (self.driver.cuCtxPopCurrent_v2)(&mut null_mut()) };
        }
    }
}

/// A context for memory that has none: the thread's if it is on that device, else the primary one.
fn context_on(driver: &Driver, ordinal: c_int, current: CUcontext) -> Result<CUcontext> {
    /// The devices whose primary context is held for good, so that it outlasts the work queued in it.
    static RETAINED: AtomicU64 = AtomicU64::new(0);
    let (mut device, mut current_device, mut primary) = (0, -1, null_mut());
    // SAFETY: each call writes only its outputs, and the last gives up a second reference.
    unsafe {
        call!(driver, cuDeviceGet(&mut device, ordinal))?;
        if !current.is_null() {
            call!(driver, cuCtxGetDevice(&mut current_device))?;
        }
        if current_device == device {
            return Ok(current);
        }
        call!(driver, cuDevicePrimaryCtxRetain(&mut primary, device))?;
        let bit = 1_u64.unbounded_shl(ordinal as u32);
        if RETAINED.fetch_or(bit, Ordering::AcqRel) & bit != 0 {
            call!(driver, cuDevicePrimaryCtxRelease_v2(device))?;
        }
    }
    Ok(primary)
}

/// Waits for this thread's stream where `x` lies, and reports an index that a kernel skipped there.
pub fn synchronize(x: Operand) -> Result<()> {
    visit([x], |&Device { driver, stream, .. }, _| {
        let flag = module::bad_index(driver)?;
        let mut report = [0_i64; 3];
        let bytes = size_of_val(&report);
        // SAFETY: `BadIndex` is three words, and a copy to pageable memory is over when it returns.
        unsafe {
            call!(driver, cuMemcpyDtoHAsync_v2(report.as_mut_ptr().cast(), flag, bytes, stream))?;
            call!(driver, cuStreamSynchronize(stream))?;
        }
        let [seen, value, limit] = report;
        if seen == 0 {
            return Ok(());
        }
        // SAFETY: the same three words.
        unsafe { call!(driver, cuMemsetD8Async(flag, 0, bytes, stream)) }?;
        Err(error!(
            Index,
            "a kernel skipped an index of {value}; expected at least 0 and less than {limit}"
        ))
    })
}
