//! Decides whether workers pay for themselves, and for how long they may stay awake.
//!
//! Waking one costs the caller about 10 µs, and the worker comes late and with a cold cache. It then
//! spins through the gaps between jobs. So there is an account, to which each job adds the time that
//! sharing saves or would save, and from which each gap is taken.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::base::environment;

/// The longest that a worker stays awake for the next job. A longer gap empties the account.
const LINGER: Duration = Duration::from_micros(200);

/// The saving for which workers are woken.
const WAKING: Duration = Duration::from_micros(50);

/// The work that one core does in a nanosecond.
const SPEED: usize = 84;

/// Jobs that follow each other closely.
pub struct Burst {
    saved: Duration,
    /// When the latest ended. The first job of all starts the workers, whatever its size.
    ended: Option<Instant>,
    /// For the tests, which want threads on small operands.
    pub always_shares: bool,
}

impl Default for Burst {
    fn default() -> Self {
        let setting = environment::setting(c"REKERN_PRIVATE_ALWAYS_SHARE", &"", |_| Some(()));
        Self { saved: WAKING, ended: None, always_shares: setting.is_some() }
    }
}

impl Burst {
    /// If a job that starts `now` is to be shared, how long its workers may then stay awake.
    pub fn begin(&mut self, now: Instant, work: usize) -> Option<Duration> {
        let gap = self.ended.map_or(Duration::ZERO, |ended| now - ended);
        self.saved = if gap > LINGER { Duration::ZERO } else { self.saved.saturating_sub(gap) };
        let saving = Duration::from_nanos((work / SPEED / 2) as u64);
        (self.saved + saving >= WAKING || self.always_shares)
            .then(|| LINGER.min(self.saved + saving / 2))
    }

    pub fn end(&mut self, job: Range<Instant>, was_shared: bool) {
        let time = job.end - job.start;
        self.saved = (self.saved + if was_shared { time } else { time / 2 }).min(2 * LINGER);
        self.ended = Some(job.end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What becomes of each of some jobs, given as the gap before it and its time alone, in µs.
    fn lingering(jobs: &[(u64, u64)]) -> Vec<Option<u128>> {
        let (mut burst, mut now) = (Burst::default(), Instant::now());
        burst.end(now..now, false);
        now += 2 * LINGER;
        let run = |&(gap, time): &(u64, u64)| {
            let start = now + Duration::from_micros(gap);
            let linger = burst.begin(start, time as usize * 1000 * SPEED);
            now = start + Duration::from_micros(if linger.is_some() { time / 2 } else { time });
            burst.end(start..now, linger.is_some());
            linger.map(|linger| linger.as_micros())
        };
        jobs.iter().map(run).collect()
    }

    #[test]
    fn close_jobs_are_shared_once_they_would_have_saved_enough() {
        assert_eq!(lingering(&[(0, 40); 4]), [None, None, Some(50), Some(70)]);
    }

    #[test]
    fn jobs_with_longer_gaps_than_they_would_save_are_never_shared() {
        assert_eq!(lingering(&[(30, 50); 100]), [None; 100]);
    }

    #[test]
    fn a_long_job_is_always_shared_and_its_workers_spin_for_less_than_it_saved() {
        assert_eq!(lingering(&[(900, 120), (900, 10_000), (900, 10)]), [Some(30), Some(200), None]);
    }
}
