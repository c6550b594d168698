//! Local response normalisation.

use super::{OutPointer, read_settings, rk_shape};
use crate::base::error::Result;
use crate::base::settings::lrn::Lrn;
use crate::capi::native::functions;
use crate::capi::native::types::{FromC, rk_matrix};
use crate::ops::layers as ops;

/// The settings of `rk_lrn`.
#[repr(C)]
pub struct rk_lrn_settings {
    /// sizeof(rk_lrn_settings)
    pub size: usize,
    pub input: rk_shape,
    /// The channels in each sum: (n - 1) / 2 before a channel, itself, and n / 2 after it.
    pub n: usize,
    /// At least 0.
    pub alpha: f64,
    pub beta: f64,
    /// Above 0.
    pub k: f64,
}

impl FromC<*const rk_lrn_settings> for Lrn {
    unsafe fn from_c(settings: *const rk_lrn_settings, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let rk_lrn_settings { input, n, alpha, beta, k, .. } =
            unsafe { read_settings(settings, name, size_of::<rk_lrn_settings>()) }?;
        Ok(Self { input: input.checked()?, n, alpha, beta, k })
    }
}

fn shape(output: OutPointer<rk_shape>, settings: Lrn) -> Result<()> {
    output.write(settings.output_shape())
}

functions! {
    /// Checks the settings and overwrites `output` with the shape of y, which is that of x.
    fn rk_lrn_shape(output: *mut rk_shape, settings: *const rk_lrn_settings) => shape;

    /// Overwrites y with x * (k + alpha / n * sum(x^2))^-beta, where the sum is over n neighbouring
    /// channels. One shape; y may be x.
    fn rk_lrn(y: rk_matrix, x: rk_matrix, settings: *const rk_lrn_settings) => ops::lrn;

    /// Overwrites dx with the gradient of `rk_lrn` at its input x. One shape; dx may be x or dy.
    fn rk_lrn_grad(dx: rk_matrix, x: rk_matrix, dy: rk_matrix, settings: *const rk_lrn_settings) => ops::lrn_grad;
}
