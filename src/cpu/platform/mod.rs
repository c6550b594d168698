//! What depends on the processor or the operating system: instruction sets, threads and scratch.

pub mod float_mode;
pub mod isa;
pub mod pool;
pub mod scratch;
mod start_up;
mod thread;
