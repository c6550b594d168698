//! What every ABI shares: the guard around a call, statuses, and what symbols are passed.

#[cfg(feature = "private-abi")]
mod counters;
pub mod geometry;
pub mod legacy;
pub mod matrix;
#[cfg(feature = "private-abi")]
#[expect(dead_code, reason = "the other libraries call these")]
pub mod private;
pub mod report;
pub mod status;
#[cfg(feature = "private-abi")]
pub mod tally;

#[cfg(feature = "private-abi")]
use crate::base::{lent, settings::flags};
