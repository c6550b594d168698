//! What depends on the processor or the operating system: instruction sets, threads, libraries and
//! scratch.

pub mod float_mode;
pub mod isa;
pub mod pool;
pub mod process;
mod room;
pub mod scratch;
#[cfg(all(unix, feature = "capi"))]
pub mod shared_file;
mod start_up;
pub mod thread;
