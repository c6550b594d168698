//! Max and average pooling.

use std::mem::offset_of;

use super::{OutPointer, flag, read_settings, rk_shape, rk_window};
use crate::base::error::Result;
use crate::base::settings::pool::{Pool, PoolMode};
use crate::capi::native::functions;
use crate::capi::native::types::{FromC, rk_matrix, unknown};
use crate::ops::layers as ops;

/// `mode`: the first maximum of each window, in the order of storage. A NaN beats every number.
pub const RK_POOL_MAX: u32 = 1;
/// `mode`: the mean of each window's cells.
pub const RK_POOL_AVERAGE: u32 = 2;

/// The settings of `rk_pool`.
#[repr(C)]
pub struct rk_pool_settings {
    /// sizeof(rk_pool_settings)
    pub size: usize,
    /// `RK_POOL_MAX` or `RK_POOL_AVERAGE`.
    pub mode: u32,
    pub input: rk_shape,
    /// Its padding must be less than its extents, so that every window covers a cell.
    pub window: rk_window,
    /// 1 if a mean counts the padding as zeros, and so divides by the whole window, else 0.
    pub count_padding: u32,
}

impl FromC<*const rk_pool_settings> for Pool {
    unsafe fn from_c(settings: *const rk_pool_settings, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let settings =
            unsafe { read_settings(settings, name, offset_of!(rk_pool_settings, count_padding)) }?;
        let mode = match settings.mode {
            RK_POOL_MAX => PoolMode::Max,
            RK_POOL_AVERAGE => PoolMode::Average,
            other => return Err(unknown("mode", "", other, "RK_POOL_MAX or RK_POOL_AVERAGE")),
        };
        let input = settings.input.checked()?;
        let count_padding = flag("count_padding", settings.count_padding)?;
        Ok(Self { input, window: settings.window.checked(input)?, mode, count_padding })
    }
}

fn shape(output: OutPointer<rk_shape>, settings: Pool) -> Result<()> {
    output.write(settings.output_shape())
}

functions! {
    /// Checks the settings and overwrites `output` with the shape of y.
    fn rk_pool_shape(output: *mut rk_shape, settings: *const rk_pool_settings) => shape;

    /// Overwrites y with the maximum or the mean of each window of each channel of x.
    fn rk_pool(y: rk_matrix, x: rk_matrix, settings: *const rk_pool_settings) => ops::pool;

    /// Overwrites dx with the gradient of `rk_pool` at its input x: each dy goes to its window's first
    /// maximum, or in equal shares to its window's cells.
    fn rk_pool_grad(dx: rk_matrix, x: rk_matrix, dy: rk_matrix, settings: *const rk_pool_settings) => ops::pool_grad;
}
