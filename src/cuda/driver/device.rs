//! The device that holds a call's operands.

use std::ffi::c_int;
use std::ptr::null_mut;

use super::context::Context;
use super::loader::{self, CUcontext, CUstream, Driver, Loaded, call};
use super::{DeviceMatrix, Memory, locate, module, stream};
use crate::base::error::{Result, error, no_cuda, require};
use crate::base::operand::{Mapping, Operand, Reach};

/// A device with one of its contexts current, and the stream that work goes to.
pub struct Device {
    pub(super) driver: &'static Driver,
    pub(super) context: Context,
    pub(super) stream: CUstream,
    pub(super) ordinal: c_int,
}

/// Runs `work` where the operands lie. The first is the output: if it is empty, there is no work.
pub fn with_device<const N: usize>(
    operands: [Operand; N],
    work: impl FnOnce(&Device, [DeviceMatrix; N]) -> Result<()>,
) -> Result<()> {
    let mut matrices = [DeviceMatrix::NONE; N];
    match Device::of(&operands, &mut matrices)? {
        Some(device) => work(&device, matrices),
        None => Ok(()),
    }
}

impl Device {
    /// `None` if there is nothing to do, or if the process is ending.
    fn of(operands: &[Operand], matrices: &mut [DeviceMatrix]) -> Result<Option<Self>> {
        if !module::has_kernels() {
            return Err(no_cuda(operands[0].name()));
        }
        if operands[0].is_empty() {
            return Ok(None);
        }
        let driver = Driver::get()?;
        let mut home: Option<(&str, Mapping)> = None;
        for (operand, matrix) in operands.iter().zip(matrices) {
            *matrix = DeviceMatrix::of(*operand, 0);
            if operand.is_empty() {
                continue;
            }
            let name = operand.name();
            let Some(mapping) = mapping_of(*operand)? else { return Ok(None) };
            matrix.address = mapping.address;
            match home {
                Some((lead, Mapping { reach: Reach::OneDevice, ordinal, .. })) => {
                    require!(
                        mapping.reach == Reach::AllDevices || mapping.ordinal == ordinal,
                        Place,
                        "{name} is on device {}; expected it on device {ordinal}, like {lead}",
                        mapping.ordinal
                    );
                }
                Some(_) if mapping.reach == Reach::AllDevices => {}
                _ => home = Some((name, mapping)),
            }
        }
        home.map(|(_, mapping)| Self::enter(driver, mapping.context as CUcontext, mapping.ordinal))
            .transpose()
    }

    /// Initialises CUDA, and enters the thread's context or else the primary one of device 0.
    pub fn start() -> Result<Self> {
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

    /// The thread's context, if the program has started CUDA and made one current.
    pub fn of_thread() -> Result<Option<Self>> {
        let (Loaded::Ready(driver), mut context) = (loader::loaded()?, null_mut()) else {
            return Ok(None);
        };
        // SAFETY: it writes only its output.
        let is_started =
            unsafe { (driver.cuCtxGetCurrent)(&mut context) } == 0 && !context.is_null();
        (is_started && module::has_kernels()).then(Self::start).transpose()
    }

    fn enter(driver: &'static Driver, context: CUcontext, ordinal: c_int) -> Result<Self> {
        let context = Context::enter(driver, context, ordinal)?;
        let stream = stream::current(driver, context.handle)?;
        Ok(Self { driver, context, stream, ordinal })
    }
}

/// `None` if the process is ending.
fn mapping_of(operand: Operand) -> Result<Option<Mapping>> {
    if let known @ Some(_) = operand.mapping() {
        return Ok(known);
    }
    let (name, data) = (operand.name(), operand.data());
    match locate(name, data)? {
        Memory::Mapped(mapping) => Ok(Some(mapping)),
        Memory::Unknowable => Ok(None),
        Memory::Host => Err(error!(
            Place,
            "{name} at {data:p} is unknown to CUDA; expected memory on a CUDA device"
        )),
    }
}
