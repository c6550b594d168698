//! The calls to the CUDA runtime and its libraries that TNet and Kaldi make, on host memory.
//!
//! The headers in `include/` document each symbol. Arithmetic and large transfers go to
//! `librekern.so`, so a process has one core and one thread pool.

#![allow(non_snake_case, clippy::too_many_arguments, reason = "NVIDIA defines the signatures")]

mod blas;
mod block;
mod cache;
mod capacity;
mod device;
mod error;
mod export;
mod handle;
mod heap;
mod intern;
mod launch;
mod memory;
mod random;
mod rekern;
#[path = "../../shared.rs"]
mod shared;
mod solver;
mod sparse;
mod streams;
mod table;
mod transfer;
