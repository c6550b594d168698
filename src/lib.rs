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
//! overlap with an output is an error. [`Matrix`] and [`Vector`] own their elements and have operators.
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
//! | `system-blas` | products from a CBLAS that the program links |

mod api;
#[cfg(feature = "capi")]
mod capi;
mod cpu;
// Without kernels, the C API still asks the driver where a pointer lies.
#[cfg(any(feature = "cuda", feature = "capi"))]
#[cfg_attr(not(feature = "cuda"), allow(dead_code, unused_imports))]
mod cuda;
mod element;
mod environment;
mod error;
mod operand;
mod ops;
mod owned;
mod tree;
mod view;

pub use api::*;
pub use cpu::isa::instruction_set;
pub use cpu::pool::{num_threads, set_num_threads};
pub use element::{Element, Float, Integer};
pub use error::{Error, ErrorKind, Result};
pub use operand::Place;
pub use ops::gemm::Transpose;
pub use owned::{Matrix, Vector};
pub use tree::Tree;
pub use view::{View, ViewMut};
