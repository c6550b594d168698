//! Vectors of floats, and the mathematics on them. Kernels see `fearless_simd` only through here.

mod at;
mod compensated;
pub mod math;
pub mod memory;
mod real;
pub mod registers;
mod vector;

pub use at::{At, each, lanes};
pub(crate) use at::{for_blocks, for_vectors};
pub use compensated::Compensated;
pub use real::Real;
pub use vector::{MAX_LANES, Mask, Simd, Vector, transpose_square};
