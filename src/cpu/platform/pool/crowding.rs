//! Notices that other processes want the same cores, as with one job for each.
//!
//! A shared job then costs more in all than it does on one thread, and waits for any thread that is
//! preempted. So long jobs add up the time for which their threads were kept off their cores. If that is
//! much, the pool does without as many threads for a while, and then tries them again.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::Duration;

use crate::cpu::platform::thread;

/// The work of about 200 µs. Two more system calls on each thread would slow a shorter job.
pub const WATCHED_WORK: usize = 16 << 20;

/// The time of shared jobs that is judged at once. It spans several of the scheduler's slices.
const TRIAL: Duration = Duration::from_millis(40);

const LONGEST_RESPITE: Duration = Duration::from_secs(1);

/// What waking a thread can take on an idle machine.
const GRACE: Duration = Duration::from_micros(200);

/// Measures one job. A thread loses the time before it comes, and that for which it is preempted.
pub struct Watch {
    start: Duration,
    lost_nanos: AtomicU64,
    present: AtomicU32,
}

impl Watch {
    pub fn start() -> Self {
        Self { start: thread::clock(), lost_nanos: 0.into(), present: 0.into() }
    }

    /// Runs one thread's part.
    pub fn over(&self, part: &dyn Fn()) {
        let before = thread::cpu_time();
        part();
        let used = thread::cpu_time().saturating_sub(before);
        let lost = thread::clock().saturating_sub(self.start + used + GRACE);
        self.lost_nanos.fetch_add(lost.as_nanos() as u64, Relaxed);
        self.present.fetch_add(1, Relaxed);
    }

    /// The job's time, and what so many invited threads have lost of it together.
    pub fn stop(self, threads: usize) -> (Duration, Duration) {
        let time = thread::clock().saturating_sub(self.start);
        let absent = (threads as u32).saturating_sub(self.present.into_inner());
        (
            time,
            Duration::from_nanos(self.lost_nanos.into_inner())
                + time.saturating_sub(GRACE) * absent,
        )
    }
}

#[derive(Default)]
pub struct Crowding {
    /// Those of the trial so far.
    time: Duration,
    lost: Duration,
    /// It doubles while trials fail, so that a passing crowd costs little, and so does a lasting one.
    respite: Duration,
}

impl Crowding {
    /// Counts a job of some `threads`, which together `lost` so much of its `time`. It may answer with
    /// the most threads to use from now on, and for how long.
    pub fn count(
        &mut self,
        threads: usize,
        time: Duration,
        lost: Duration,
    ) -> Option<(usize, Duration)> {
        (self.time, self.lost) = (self.time + time, self.lost + lost);
        if self.time < TRIAL {
            return None;
        }
        // A thread with a rival loses about half of its time, and one with a niced rival a tenth.
        let crowded = (self.lost.div_duration_f32(self.time) + 0.75) as usize;
        let respite = if crowded == 0 { Duration::ZERO } else { self.respite * 2 + TRIAL };
        *self = Self { respite: respite.min(LONGEST_RESPITE), ..Self::default() };
        (crowded > 0).then(|| (threads.saturating_sub(crowded).max(1), self.respite))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The answer to each of some jobs, given as its threads, its time and what they lost, in ms.
    fn answers(jobs: &[(usize, u64, u64)]) -> Vec<Option<(usize, u128)>> {
        let (mut crowding, ms) = (Crowding::default(), Duration::from_millis);
        let count = |&(threads, time, lost)| {
            let answer = crowding.count(threads, ms(time), ms(lost));
            answer.map(|(threads, respite)| (threads, respite.as_millis()))
        };
        jobs.iter().map(count).collect()
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn time_is_lost_by_threads_that_are_late_or_stopped_or_never_come() {
        let (watch, pause) = (Watch::start(), Duration::from_millis(10));
        watch.over(&|| std::thread::sleep(pause));
        watch.over(&|| ());
        let (time, lost) = watch.stop(3);
        assert!(lost > 5 * pause / 2 && lost <= 3 * time, "{lost:?} of {time:?}");
    }

    #[test]
    fn one_preempted_job_among_many_changes_nothing() {
        assert_eq!(answers(&[(2, 5, 4), (2, 20, 0), (2, 20, 1)]), [None; 3]);
    }

    #[test]
    fn as_many_threads_are_given_up_as_had_no_core() {
        assert_eq!(answers(&[(2, 40, 20)]), [Some((1, 40))]);
        assert_eq!(answers(&[(16, 40, 20)]), [Some((15, 40))]);
        assert_eq!(answers(&[(16, 40, 480)]), [Some((4, 40))]);
        assert_eq!(answers(&[(2, 40, 80)]), [Some((1, 40))]);
    }

    #[test]
    fn the_respite_grows_until_a_trial_succeeds() {
        let (crowded, free) = ((2, 40, 40), (2, 40, 0));
        let respites = answers(&[&[crowded; 6][..], &[free, crowded]].concat());
        let respites: Vec<_> =
            respites.iter().map(|answer| answer.map_or(0, |(_, ms)| ms)).collect();
        assert_eq!(respites, [40, 120, 280, 600, 1000, 1000, 0, 40]);
    }
}
