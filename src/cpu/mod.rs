//! The CPU back end. `kernels` and `gemm` stand on `engines`, those on `grid` and `simd`, and all on
//! `platform`.
//!
//! Everything that handles a [`simd::Vector`] must be `#[inline(always)]`, closures included. Only
//! then is it compiled for the instruction set that [`platform::isa::with_simd`] picked.

pub mod engines;
pub mod gemm;
pub mod grid;
pub mod kernels;
pub mod platform;
pub mod simd;
