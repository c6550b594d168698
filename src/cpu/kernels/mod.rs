//! The mathematics of each operation, on the engines.

pub mod argmax;
pub mod bitcode;
pub mod columns;
pub mod formulas;
pub mod gather;
pub mod hsigmoid;
pub mod layers;
pub mod mask;
pub mod norm;
pub mod random;
pub mod reduce;
pub mod softmax;
pub mod transpose;

pub use super::gemm;
