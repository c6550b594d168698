//! The CUDA back end: driver access, and a launch plan for each family of kernels in `kernels/`.
//!
//! Plans depend on shapes and alignment alone, never on the chip, and so does the order of every sum.

pub mod argmax;
mod arguments;
pub mod bitcode;
pub mod columns;
pub mod device;
mod driver;
pub mod gather;
pub mod gemm;
#[cfg(feature = "cuda")]
pub mod hsigmoid;
pub mod map;
mod module;
#[cfg(feature = "mats")]
pub mod offload;
pub mod paths;
pub mod pointer;
#[cfg(feature = "tnet")]
pub mod random;
pub mod reduce;
#[cfg(feature = "cuda")]
pub mod resident;
mod rows;
mod scratch;
pub mod softmax;
mod sweep;
pub mod transpose;

pub use module::ARCHITECTURES;

/// The threads of a warp.
const WARP: usize = 32;

/// The largest block of most kernels, `kBlock`.
const BLOCK: usize = 256;

/// Threads that fill the largest chip. Plans with fewer give each thread less to do.
const FULL_CHIP: usize = 1 << 18;
