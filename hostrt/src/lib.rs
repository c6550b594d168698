//! The CUDA runtime, driver and legacy cuBLAS calls of old frameworks, on host memory.
//!
//! The headers in `include/` document each symbol. Arithmetic and large transfers go to
//! `librekern.so` through its public C API, so a process has one core and one thread pool.

#![allow(non_snake_case)]

mod blas;
mod block;
mod cache;
mod driver;
mod error;
mod heap;
mod intern;
mod rekern;
mod runtime;
mod table;
#[path = "../../src/base/text.rs"]
mod text;
mod transfer;
