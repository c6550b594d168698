//! One tuned math core for neural networks: SIMD and threads on the CPU, CUDA on the GPU.
//!
//! Operations are free functions over checked views of memory that you own. Outputs come first,
//! and every argument is checked before anything is written.
//!
//! ```
//! use rekern::{View, ViewMut};
//!
//! let scores = [1.0_f32, 2.0, 3.0, 0.0, 0.0, 0.0];
//! let mut probabilities = [0.0; 6];
//! rekern::softmax(ViewMut::new(&mut probabilities, 2, 3)?, View::new(&scores, 2, 3)?)?;
//! assert!((probabilities[2] - 0.665_241).abs() < 1e-6);
//! # Ok::<(), rekern::Error>(())
//! ```
//!
//! An element-wise or row-wise output may be one of its inputs: see [`ViewMut::as_view`]. Any other
//! overlap with an output is an error. An input that *broadcasts* has the output's shape, or is one row,
//! column or value to repeat:
//!
//! ```
//! use rekern::{View, ViewMut};
//!
//! let mut values = [1.0_f32, 2.0, 3.0, 4.0];
//! let y = ViewMut::new(&mut values, 2, 2)?;
//! rekern::add(y, 1.0, View::row(&[10.0, 20.0]), 1.0, y.as_view())?;
//! assert_eq!(values, [11.0, 22.0, 13.0, 24.0]);
//! # Ok::<(), rekern::Error>(())
//! ```
//!
//! [`Matrix`] and [`Vector`] own their elements and have operators.
//!
//! # Features
//!
//! All are off by default, so a Rust program gets no C symbols.
//!
//! | Feature | Adds |
//! |---|---|
//! | `cuda` | the CUDA back end, with kernels if nvcc is on `PATH` or named by `REKERN_NVCC` |
//! | `capi` | the native C API, `rk_*` |
//! | `tnet` | TNet's `cudaF_*` and `cudaD_*` symbols |
//! | `mats` | ml-rust-cuda's symbols, such as `mul_mats` |
//! | `private-abi` | the symbols that rekern's other C libraries call |
//! | `system-blas` | products from a CBLAS that the program links |

// The core has operations that only one ABI calls.
#![cfg_attr(
    any(
        only_sse2,
        not(all(feature = "cuda", feature = "tnet", feature = "mats", feature = "private-abi"))
    ),
    allow(unused)
)]

mod api;
mod base;
#[cfg(feature = "capi")]
mod capi;
mod cpu;
// Without kernels, the C API still asks the driver where a pointer lies.
#[cfg(any(feature = "cuda", feature = "capi"))]
mod cuda;
mod ops;

pub use api::*;
pub use base::element::{Element, Float, Integer};
pub use base::error::{Error, ErrorKind, Result};
pub use base::operand::Place;
pub use base::settings::precision::{Precision, set_precision};
pub use base::settings::{IGNORE_LABEL, Transpose};
pub use base::tree::Tree;
pub use cpu::platform::isa::instruction_set;
pub use cpu::platform::pool::{num_threads, set_num_threads};
