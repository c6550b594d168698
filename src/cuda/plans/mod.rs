//! Launch plans. They depend on shapes and alignment alone, never on the chip, and so does the order of
//! every sum.
//!
//! A launch is unsafe, as nothing here can see a kernel's signature. The emulated driver knows them all,
//! and fails a test that launches a kernel with other arguments.
#![expect(
    clippy::undocumented_unsafe_blocks,
    reason = "each has one reason: the arguments are the named kernel's, and `ops` has checked their shapes"
)]

pub mod argmax;
pub mod bias;
pub mod bitcode;
pub mod cells;
pub mod columns;
pub mod convert;
pub mod dots;
mod each_cell;
pub mod gather;
pub mod gemm;
pub mod groups;
pub mod hmm;
pub mod hsigmoid;
pub mod lstm_cell;
pub mod map;
pub mod mask;
pub mod norm;
pub mod normalize;
pub mod offload;
mod paths;
pub mod picked;
pub mod quantize;
pub mod random;
pub mod reduce;
mod rows;
pub mod softmax;
pub mod sparse;
mod sweep;
pub mod transpose;
pub mod triangle;
pub mod updates;

/// The threads of a warp.
const WARP: usize = 32;

/// The largest block of most kernels, `kBlock`.
const BLOCK: usize = 256;

/// Threads that fill the largest chip. Plans with fewer give each thread less to do.
const FULL_CHIP: usize = 1 << 18;
