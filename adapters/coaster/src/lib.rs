//! A back end for Coaster and Juice that runs on rekern.
//!
//! [`Rekern`] has the traits of coaster-nn and coaster-blas, for `f32` and `f64`. Its tensors live on
//! Coaster's native device, so it goes wherever a `Backend<Native>` or a `Backend<Cuda>` did.
//!
//! ```
//! use rekern_coaster::coaster::{self, IBackend, SharedTensor};
//! use rekern_coaster::coaster_nn::ReluPointwise;
//!
//! let backend = rekern_coaster::Rekern::new();
//! let mut x = SharedTensor::<f32>::new(&[2]);
//! x.write_only(backend.device())?.as_mut_slice().copy_from_slice(&[-1.0_f32, 2.0]);
//! backend.relu_pointwise(&mut x)?;
//! assert_eq!(x.read(backend.device())?.as_slice::<f32>(), [0.0, 2.0]);
//! # Ok::<(), coaster::Error>(())
//! ```

mod activations;
mod blas;
mod layers;
mod rnn;
mod tensors;

use coaster::frameworks::native::{Cpu, get_native_backend};
use coaster::{Backend, IBackend, Native};
use coaster_nn::NN;
pub use layers::{ConvConfig, DropoutConfig, LrnConfig, PoolConfig};
use rekern::Float;
pub use rnn::RnnConfig;
pub use {coaster, coaster_blas, coaster_nn};

type Result<T = ()> = std::result::Result<T, coaster::Error>;

/// The back end.
#[derive(Clone, Debug)]
pub struct Rekern {
    native: Backend<Native>,
    flips_filters: bool,
}

impl Rekern {
    /// A back end whose convolution is a cross-correlation, as on Coaster's native one.
    #[expect(clippy::new_without_default, reason = "IBackend has another `default`")]
    pub fn new() -> Self {
        Self { native: get_native_backend(), flips_filters: false }
    }

    /// A back end for filters that were trained on Coaster's CUDA one, which flips them.
    pub fn with_flipped_filters() -> Self {
        Self { flips_filters: true, ..Self::new() }
    }
}

impl IBackend for Rekern {
    type F = Native;

    fn device(&self) -> &Cpu {
        self.native.device()
    }
}

impl<T: Float> NN<T> for Rekern {
    type CC = ConvConfig;
    type CLRN = LrnConfig;
    type CPOOL = PoolConfig;
    type CDROP = DropoutConfig;
    type CRNN = RnnConfig<T>;

    fn init_nn() {}
}

/// Coaster's error for a refused call. Its source has the message.
fn refused(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> coaster::Error {
    coaster::plugin::Error::PluginInner(cause.into()).into()
}

/// One of Coaster's signed sizes.
fn size(name: &str, value: i32) -> Result<usize> {
    value.try_into().map_err(|_| refused(format!("{name} is {value}; expected at least 0")))
}
