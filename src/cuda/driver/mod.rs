//! Access to the CUDA driver and to cuBLAS: loading, pointers, contexts, streams, memory and kernels.

mod arguments;
mod context;
mod cublas;
mod device;
mod launch;
mod loader;
mod meeting;
mod module;
mod pointer;
mod resident;
mod scratch;
mod stream;

pub use arguments::{Argument, DeviceMatrix, Floats, Indices, Words};
pub use device::{Device, with_device};
pub use launch::Extents;
pub use meeting::RESULT_BYTES;
pub use module::ARCHITECTURES;
pub use pointer::{Memory, locate, place_of};
pub use scratch::{Scratch, download};
pub use stream::{DefaultStream, set_stream, synchronize};
