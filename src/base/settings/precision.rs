//! How exactly float products are computed.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use crate::base::environment;

/// How exactly the CPU computes matrix products of `f32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Precision {
    /// In `f32` throughout.
    Full,
    /// Large products round their factors to 16-bit integers, on processors where that is faster. A
    /// cell's error is then at most 5e-4 times the Euclidean norms of its row of `a` and its column of `b`.
    Fast,
}

const UNKNOWN: u8 = u8::MAX;

static CURRENT: AtomicU8 = AtomicU8::new(UNKNOWN);

/// Sets the precision for the whole process. Until then it is `Full`, unless the variable
/// `REKERN_PRECISION` is `fast`.
pub fn set_precision(precision: Precision) {
    CURRENT.store(precision as u8, Relaxed);
}

impl Precision {
    pub(crate) fn current() -> Self {
        if CURRENT.load(Relaxed) == UNKNOWN {
            let parse = |value: &str| {
                ["full", "fast"].iter().position(|name| name.eq_ignore_ascii_case(value))
            };
            let chosen =
                environment::setting(c"REKERN_PRECISION", &"full or fast", parse).unwrap_or(0);
            _ = CURRENT.compare_exchange(UNKNOWN, chosen as u8, Relaxed, Relaxed);
        }
        if CURRENT.load(Relaxed) == Self::Fast as u8 { Self::Fast } else { Self::Full }
    }
}
