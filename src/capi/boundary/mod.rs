//! What every ABI shares: the guard around a call, statuses, and what legacy symbols are passed.

pub mod geometry;
pub mod legacy;
pub mod report;
pub mod status;
