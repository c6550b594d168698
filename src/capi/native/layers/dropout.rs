//! Dropout.

use super::{OutPointer, read_settings, rk_shape};
use crate::base::error::Result;
use crate::base::settings::dropout::Dropout;
use crate::capi::native::functions;
use crate::capi::native::types::{FromC, rk_matrix};
use crate::ops::layers as ops;

/// The settings of `rk_dropout`. The mask depends on these and on each cell's position alone.
#[repr(C)]
pub struct rk_dropout_settings {
    /// sizeof(rk_dropout_settings)
    pub size: usize,
    pub input: rk_shape,
    /// The chance that a cell is dropped, from 0 to 1.
    pub probability: f64,
    /// The generator's key. Give each layer its own.
    pub seed: u64,
    /// Each value gives an independent mask: add 1 after each step's gradient.
    pub offset: u64,
}

impl FromC<*const rk_dropout_settings> for Dropout {
    unsafe fn from_c(settings: *const rk_dropout_settings, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        let rk_dropout_settings { input, probability, seed, offset, .. } =
            unsafe { read_settings(settings, name, size_of::<rk_dropout_settings>()) }?;
        Ok(Self { input: input.checked()?, probability, seed, offset })
    }
}

fn shape(output: OutPointer<rk_shape>, settings: Dropout) -> Result<()> {
    output.write(settings.output_shape())
}

functions! {
    /// Checks the settings and overwrites `output` with the shape of y, which is that of x.
    fn rk_dropout_shape(output: *mut rk_shape, settings: *const rk_dropout_settings) => shape;

    /// Overwrites y with 0 where the mask drops a cell, and with x / (1 - probability) elsewhere. One
    /// shape; y may be x.
    fn rk_dropout(y: rk_matrix, x: rk_matrix, settings: *const rk_dropout_settings) => ops::dropout;

    /// Overwrites dx with the gradient of `rk_dropout`, whose mask it rebuilds from the same settings.
    /// One shape; dx may be dy.
    fn rk_dropout_grad(dx: rk_matrix, dy: rk_matrix, settings: *const rk_dropout_settings) => ops::dropout_grad;
}
