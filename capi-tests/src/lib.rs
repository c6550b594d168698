//! One table of cases that drives an installed librekern through its C symbols.
//!
//! A case builds operands from a [`trial::Trial`], makes a call, and states the result as a plain
//! formula in double precision. The runner supplies the shapes, types, strides, special values and
//! back end. It also replays each case with one argument spoiled, and expects a refusal.

#![allow(missing_docs)]

pub mod call;
pub mod cases;
pub mod device;
pub mod expect;
pub mod host;
pub mod library;
pub mod matrix;
pub mod memory;
pub mod peer;
pub mod runner;
pub mod supervisor;
pub mod trial;
