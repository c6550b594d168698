//! TNet's symbols. Each is written once, and exported for float and for double.

mod kernels;
mod launch;
mod random;
