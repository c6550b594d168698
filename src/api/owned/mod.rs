//! Matrices and vectors that own their elements, with operators.

mod matrix;
mod operators;
mod vector;

pub use matrix::Matrix;
pub use vector::Vector;

use crate::base::error::Result;

/// The form of a checked operation that panics, with the error as its whole message.
#[track_caller]
fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
