//! Convolution.

use std::mem::offset_of;

use super::{OutPointer, flag, read_settings, rk_shape, rk_window};
use crate::base::error::Result;
use crate::base::settings::conv::Conv;
use crate::capi::native::functions;
use crate::capi::native::types::{FromC, rk_matrix};
use crate::ops::layers as ops;

/// The settings of `rk_conv`.
#[repr(C)]
pub struct rk_conv_settings {
    /// sizeof(rk_conv_settings)
    pub size: usize,
    /// The number of filters, which is the number of output channels.
    pub filters: usize,
    /// 0 for a cross-correlation; 1 to reverse the filters along every spatial axis.
    pub flip: u32,
    pub input: rk_shape,
    /// The filters' spatial extents, with the stride and the padding of zeros.
    pub window: rk_window,
    /// The distance between a filter's taps along each axis. 0 stands for 1.
    pub dilation: [usize; 3],
    /// The channels and the filters are cut into this many groups, and a filter sees only the channels
    /// of its own. 0 stands for 1.
    pub groups: usize,
}

impl FromC<*const rk_conv_settings> for Conv {
    unsafe fn from_c(settings: *const rk_conv_settings, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let rk_conv_settings { filters, flip, input, window, dilation, groups, .. } =
            unsafe { read_settings(settings, name, offset_of!(rk_conv_settings, dilation)) }?;
        let input = input.checked()?;
        Ok(Self {
            flip: flag("flip", flip)?,
            dilation: dilation.map(|distance| distance.max(1)),
            groups: groups.max(1),
            ..Self::new(input, window.checked(input)?, filters)
        })
    }
}

fn shape(output: OutPointer<rk_shape>, settings: Conv) -> Result<()> {
    output.write(settings.output_shape())
}

functions! {
    /// Checks the settings and overwrites `output` with the shape of y.
    fn rk_conv_shape(output: *mut rk_shape, settings: *const rk_conv_settings) => shape;

    /// Overwrites y[f][o] with the sum of filter[f][c][t] * x[c][o * stride + t * dilation - padding]
    /// over the channels c of the filter's group and the window's cells t. `filter` has a row for each
    /// filter, packed as channels / groups channels and then the window's axes.
    fn rk_conv(y: rk_matrix, x: rk_matrix, filter: rk_matrix, settings: *const rk_conv_settings) => ops::conv;

    /// Overwrites dx with the gradient of `rk_conv` for its input.
    fn rk_conv_grad_data(
        dx: rk_matrix,
        filter: rk_matrix,
        dy: rk_matrix,
        settings: *const rk_conv_settings,
    ) => ops::conv_grad_data;

    /// Overwrites d_filter with the gradient of `rk_conv` for its filter, summed over the samples.
    fn rk_conv_grad_filter(
        d_filter: rk_matrix,
        x: rk_matrix,
        dy: rk_matrix,
        settings: *const rk_conv_settings,
    ) => ops::conv_grad_filter;
}
