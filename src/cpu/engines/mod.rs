//! Engines own strides, tails, aliasing and threads, so that a kernel is a few lines on one of them.

pub mod across_rows;
pub mod columns;
pub mod fold;
pub mod map;
pub mod parallel;
pub mod paths;
pub mod picked_rows;
pub mod rows;
pub mod scatter;
pub mod streaming;
pub mod workspace;
