//! The table: one file for each family of operations.

mod accuracy;
mod bitcode;
mod convert;
mod device;
mod elementwise;
mod gather;
mod gemm;
mod hsigmoid;
mod kaldi;
mod layers;
mod mats;
mod pow;
mod precision;
mod reduce;
mod repeated;
mod rounding;
mod rows;
mod softmax;
mod tnet;
mod tnet_rules;
mod training;
mod transpose;
mod trees;

pub use accuracy::EVERY_FLOAT;

use crate::runner::Case;

pub fn all() -> Vec<Case> {
    [
        accuracy::CASES,
        bitcode::CASES,
        convert::CASES,
        device::CASES,
        elementwise::CASES,
        gather::CASES,
        gemm::CASES,
        mats::CASES,
        pow::CASES,
        precision::CASES,
        &kaldi::cases(),
        &layers::cases(),
        hsigmoid::CASES,
        reduce::CASES,
        repeated::CASES,
        rounding::CASES,
        rows::CASES,
        softmax::CASES,
        tnet::CASES,
        tnet_rules::CASES,
        training::CASES,
        trees::CASES,
        transpose::CASES,
    ]
    .concat()
}

/// What every file of cases uses.
mod prelude {
    pub use crate::expect::{Epsilons, Exact, Expected, Sum, Ulps};
    pub use crate::library::*;
    pub use crate::matrix::{DType, Matrix};
    pub use crate::runner::Case;
    pub use crate::trial::Trial;
    pub use crate::{attempt, call, legacy};

    pub const INF: f64 = f64::INFINITY;
    pub const NAN: f64 = f64::NAN;
}
