//! Runs cases over shapes, types, thread counts and spoiled arguments.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;

use fastrand::Rng;

use crate::call::{Refused, Sabotage};
use crate::host;
use crate::matrix::DType;
use crate::memory::Memory;
use crate::trial::{Plan, Trial};

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub body: fn(&Trial<'_>),
    /// Whether it runs at every shape, or brings its own and runs once for each type.
    pub sweeps: bool,
    /// Whether its own shapes are large enough for threads, which must change no bit.
    pub is_large: bool,
    pub host_only: bool,
    pub device_only: bool,
    /// Whether each operand has a padding of its own.
    pub varies_strides: bool,
}

impl Case {
    pub const fn swept(name: &'static str, body: fn(&Trial<'_>)) -> Self {
        Self {
            name,
            body,
            sweeps: true,
            is_large: false,
            host_only: false,
            device_only: false,
            varies_strides: false,
        }
    }

    pub const fn once(name: &'static str, body: fn(&Trial<'_>)) -> Self {
        Self { sweeps: false, ..Self::swept(name, body) }
    }

    pub const fn large(name: &'static str, body: fn(&Trial<'_>)) -> Self {
        Self { is_large: true, ..Self::once(name, body) }
    }

    pub const fn host_only(self) -> Self {
        Self { host_only: true, ..self }
    }

    pub const fn device_only(self) -> Self {
        Self { device_only: true, ..self }
    }
}

/// Below, at and above each vector width and each block of vectors.
const WIDTHS: &[usize] =
    &[1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 135, 385, 1025];

/// Square, wide and tall, each large enough for threads.
const LARGE: &[(usize, usize)] = &[(131, 1031), (2, 70_001), (17_003, 8)];

/// Enough short rows to be transposed, with some left.
const SHORT_ROWS: &[(usize, usize)] = &[(37, 1), (35, 3), (33, 8), (50, 13), (32, 16)];

const EMPTY: &[(usize, usize)] = &[(0, 0), (0, 5), (3, 0)];

/// Trials at random small shapes, beside the fixed ones.
const RANDOM_SHAPES: usize = 20;

/// Trials that are replayed with each argument spoiled in each way.
const SPOILED: &[(usize, usize)] = &[(3, 5), (4, 19)];

pub struct Runner<'a> {
    pub memory: &'a dyn Memory,
    pub seed: u64,
    /// The most large shapes that a case gets in each type. They take most of the time.
    pub large_shapes: usize,
    /// Leaves out what is the same on any processor: spoiled arguments, and a second run on one thread.
    pub is_brief: bool,
}

impl Runner<'_> {
    /// Returns how many trials ran, or a description of the first that failed.
    pub fn run(&self, case: Case) -> Result<usize, String> {
        let mut rng = Rng::with_seed(
            case.name.bytes().fold(self.seed, |hash, byte| hash.wrapping_mul(31) + u64::from(byte)),
        );
        let mut trials = 0;
        for real in [DType::F32, DType::F64] {
            let mut shapes = vec![(3, 5)];
            if case.sweeps {
                let large =
                    rng.choose_multiple(LARGE.iter().copied(), self.large_shapes.min(LARGE.len()));
                let random = if self.is_brief { 2 } else { RANDOM_SHAPES };
                shapes = [SPOILED, EMPTY, &large, SHORT_ROWS].concat();
                shapes
                    .extend(WIDTHS.iter().flat_map(|&cols| [(1, cols), (rng.usize(2..12), cols)]));
                shapes.extend((0..random).map(|_| (rng.usize(1..70), rng.usize(1..70))));
            }
            for (position, (rows, cols)) in shapes.into_iter().enumerate() {
                let plan = Plan { rows, cols, real, seed: rng.u64(..), allocations: None };
                let trial = self.attempt(case, plan, 3, None)?;
                trials += 1;
                // On a device the threads are its own, which the emulator runs in a new order.
                let is_large = case.is_large || LARGE.contains(&(rows, cols));
                if is_large && !self.is_brief && !host::IS_HOSTILE.load(Relaxed) {
                    let bytes = |trial: &Trial<'_>| {
                        trial.matrices.borrow().iter().map(|m| m.bytes()).collect::<Vec<_>>()
                    };
                    if bytes(&trial) != bytes(&self.attempt(case, plan, 1, None)?) {
                        return Err(format!(
                            "{plan:?}: a second run, with 1 thread, gives other bits"
                        ));
                    }
                }
                if host::IS_HOSTILE.load(Relaxed) {
                    let allocations = Some(position % 2 * rng.usize(..6));
                    self.attempt(case, Plan { allocations, ..plan }, 3, None)?;
                    trials += 1;
                }
                if case.sweeps && !self.is_brief && position < SPOILED.len() {
                    // The second shape's refusals have no heap for their message.
                    let is_exhausted = position == 1 && host::IS_HOSTILE.load(Relaxed);
                    let plan = Plan { allocations: is_exhausted.then_some(0), ..plan };
                    for (argument, kind) in trial.arguments.take().into_iter().enumerate() {
                        for &fault in kind.faults() {
                            self.attempt(case, plan, 1, Some(Sabotage { argument, fault }))?;
                            trials += 1;
                        }
                    }
                }
            }
        }
        Ok(trials)
    }

    /// The symbols that one small trial of a case in each type calls with success, if it passes.
    pub fn survey(&self, case: Case) -> Vec<String> {
        let plan = |real| Plan { rows: 3, cols: 5, real, seed: self.seed, allocations: None };
        let trials = [DType::F32, DType::F64].map(|real| self.attempt(case, plan(real), 1, None));
        trials.into_iter().flatten().flat_map(|trial| trial.succeeded.take()).collect()
    }

    /// One trial in each type at this shape, with no special values.
    pub fn run_at(&self, case: Case, rows: usize, cols: usize) -> Result<usize, String> {
        [DType::F32, DType::F64].into_iter().try_fold(0, |trials, real| {
            let plans =
                (self.seed..).map(|seed| Plan { rows, cols, real, seed, allocations: None });
            let mut plain = plans.filter(|&plan| !Trial::new(plan, self.memory, None).special);
            self.attempt(case, plain.next().expect("seeds do not end"), 1, None).map(|_| trials + 1)
        })
    }

    fn attempt(
        &self,
        case: Case,
        plan: Plan,
        threads: usize,
        sabotage: Option<Sabotage>,
    ) -> Result<Trial<'_>, String> {
        assert_eq!(crate::raw!(rk_set_num_threads(threads) -> i32), 0);
        let mut trial = Trial::new(plan, self.memory, sabotage);
        trial.padding.take_if(|_| case.varies_strides);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            (case.body)(&trial);
            trial.matrices.borrow().iter().for_each(|matrix| matrix.assert_nothing_else_changed());
        }));
        match outcome {
            Err(panic) if !panic.is::<Refused>() => {
                Err(format!("{plan:?}, {threads} threads, {sabotage:?}"))
            }
            _ => Ok(trial),
        }
    }
}
