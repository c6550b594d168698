//! The mathematics of each operation, on the engines.

pub mod argmax;
pub mod bias;
pub mod bitcode;
pub mod cells;
pub mod columns;
pub mod convert;
pub mod dots;
pub mod formulas;
pub mod gather;
pub mod groups;
pub mod hmm;
pub mod hsigmoid;
pub mod layers;
pub mod level3;
pub mod lstm_cell;
pub mod mask;
pub mod norm;
pub mod normalize;
pub mod philox;
pub mod picked;
pub mod quantize;
pub mod random;
pub mod reduce;
pub mod softmax;
pub mod sparse;
pub mod transpose;
pub mod triangle;
pub mod updates;

pub use super::gemm;
