//! Decides whether a job is worth waking the workers for.
//!
//! Waking one costs the caller about 10 µs, and the worker comes late and with a cold cache. A lone
//! job of medium size is faster without. So jobs stay on the caller until they have followed each other
//! for long enough to have paid for that ten times over.

use std::time::Instant;

use super::worker::LINGER;
use crate::base::environment;

/// About 100 µs on one core.
const WAKING_WORK: usize = 8 << 20;

/// Jobs with less time between them than a worker stays awake for.
pub struct Burst {
    work: usize,
    /// When the latest ended. The first job of all starts the workers, whatever its size.
    ended: Option<Instant>,
    /// For the tests, which want threads on small operands.
    always_shares: bool,
}

impl Default for Burst {
    fn default() -> Self {
        let setting = environment::setting(c"REKERN_PRIVATE_ALWAYS_SHARE", &"", |_| Some(()));
        Self { work: WAKING_WORK, ended: None, always_shares: setting.is_some() }
    }
}

impl Burst {
    /// Counts a job that starts `now`, and says whether to share it.
    pub fn begin(&mut self, now: Instant, work: usize) -> bool {
        if self.ended.is_some_and(|ended| now - ended > LINGER) {
            self.work = 0;
        }
        self.work = self.work.saturating_add(work);
        self.work >= WAKING_WORK || self.always_shares
    }

    pub fn end(&mut self, now: Instant) {
        self.ended = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_shared_once_its_burst_has_enough_work() {
        let (mut burst, mut now) = (Burst::default(), Instant::now());
        let mut is_shared = |pause, work| {
            now += pause;
            let is_shared = burst.begin(now, work);
            burst.end(now);
            is_shared
        };
        let (short, long, half) = (LINGER / 2, LINGER * 2, WAKING_WORK / 2);
        assert!(is_shared(long, 1));
        assert!(!is_shared(long, half) && !is_shared(long, half));
        assert!(is_shared(short, half) && is_shared(short, 1));
        assert!(is_shared(long, WAKING_WORK));
    }
}
