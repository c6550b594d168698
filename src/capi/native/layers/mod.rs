//! The neural-network layers, and the types that their settings share.

mod conv;
mod dropout;
mod lrn;
mod pool;
mod rnn;

use super::types::{OutPointer, pointee, unknown};
use crate::base::error::{Result, require};
use crate::base::settings::shape::{MAX_AXES, Shape, Window};

/// One sample of a layer's tensor. The tensor is a matrix with a row for each sample, packed as
/// channels and then the spatial axes, of which the last is the fastest: NCHW for images.
///
/// Layers take host operands only. Their settings start with `size`, which must be the struct's
/// `sizeof`, so that later releases can add fields.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rk_shape {
    pub channels: usize,
    /// The spatial axes: 1 to 3, or 0 for a plain vector in a layer without a window.
    pub axes: usize,
    /// The first `axes` are used.
    pub extents: [usize; 3],
}

/// What slides over the spatial axes. Each array has a value for each of the input's axes. Along
/// each, the output has (input + 2 * padding - extent) / stride + 1 cells. A dilated window's
/// extent counts as (extent - 1) * dilation + 1.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct rk_window {
    pub extents: [usize; 3],
    pub stride: [usize; 3],
    /// Added at both ends.
    pub padding: [usize; 3],
}

impl rk_shape {
    fn checked(&self) -> Result<Shape> {
        let axes = self.axes;
        require!(axes <= MAX_AXES, Argument, "input.axes is {axes}; expected at most {MAX_AXES}");
        Shape::new(self.channels, &self.extents[..axes]).map_err(|error| error.within("input"))
    }
}

impl From<Shape> for rk_shape {
    fn from(shape: Shape) -> Self {
        let (axes, mut extents) = (shape.extents().len(), [0; MAX_AXES]);
        extents[..axes].copy_from_slice(shape.extents());
        Self { channels: shape.channels(), axes, extents }
    }
}

impl rk_window {
    fn checked(&self, input: Shape) -> Result<Window> {
        let axes = input.extents().len();
        require!(axes > 0, Argument, "input.axes is 0; expected 1 to {MAX_AXES} under a window");
        Window::new(&self.extents[..axes], &self.stride[..axes], &self.padding[..axes])
    }
}

fn flag(name: &str, value: u32) -> Result<bool> {
    if value > 1 { Err(unknown(name, "", value, "0 or 1")) } else { Ok(value == 1) }
}

/// Reads a struct that starts with its own size. With the `first_size` that it had in 1.0, the fields
/// after that are 0.
///
/// # Safety
/// An aligned pointer that is not null must lead to a size, and to that many bytes.
unsafe fn read_settings<C>(settings: *const C, name: &str, first_size: usize) -> Result<C> {
    pointee(settings, name)?;
    let (known, mut whole) = (size_of::<C>(), std::mem::MaybeUninit::<C>::zeroed());
    // SAFETY: the caller's promise.
    let size = unsafe { settings.cast::<usize>().read() };
    let is_known = size == known || size == first_size;
    require!(is_known, Argument, "{name}.size is {size}; expected its sizeof, {known}");
    // SAFETY: both have that many bytes, and any bits are a value of the fields.
    unsafe {
        whole.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(settings.cast(), size);
        Ok(whole.assume_init())
    }
}
