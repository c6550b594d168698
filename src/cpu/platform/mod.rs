//! What depends on the processor or the operating system: instruction sets, threads, libraries and
//! scratch.

pub mod float_mode;
pub mod isa;
pub mod pool;
pub mod process;
pub mod scratch;
mod start_up;
pub mod thread;
