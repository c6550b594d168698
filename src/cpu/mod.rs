//! The CPU back end: four engines (`map`, `fold`, `narrow`, `columns`) and the kernels on them.
//!
//! Everything that handles a [`vector::Vector`] must be `#[inline(always)]`, closures included. Only
//! then is it compiled for the instruction set that [`isa::with_simd`] picked.

pub mod argmax;
pub mod bitcode;
pub mod columns;
pub mod far;
pub mod fold;
pub mod formulas;
pub mod gather;
pub mod gemm;
pub mod grid;
pub mod hsigmoid;
pub mod isa;
pub mod layers;
pub mod map;
pub mod math;
pub mod memory;
pub mod narrow;
mod os;
pub mod paths;
pub mod pool;
#[cfg(feature = "tnet")]
pub mod random;
pub mod real;
pub mod reduce;
pub mod rows;
pub mod scratch;
pub mod softmax;
pub mod transpose;
pub mod vector;
