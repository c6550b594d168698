//! One run of one case: its shape, its types and its random operands.

use std::cell::RefCell;
use std::rc::Rc;

use fastrand::Rng;

use crate::call::{Kind, Sabotage};
use crate::matrix::{DType, Matrix, Operand};
use crate::memory::Memory;

/// All that is needed to repeat a trial.
#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub rows: usize,
    pub cols: usize,
    pub real: DType,
    pub seed: u64,
    pub allocations: Option<usize>,
}

pub struct Trial<'a> {
    pub rows: usize,
    pub cols: usize,
    pub real: DType,
    pub integer: DType,
    /// Whether `input` mixes in zeros, infinities, NaN and subnormals.
    pub special: bool,
    pub memory: &'a dyn Memory,
    /// Cells between rows, if they are the same for every operand, as TNet needs.
    pub(crate) padding: Option<usize>,
    rng: RefCell<Rng>,
    pub(crate) matrices: RefCell<Vec<Matrix>>,
    pub(crate) arguments: RefCell<Vec<Kind>>,
    /// The symbols that have returned success.
    pub(crate) succeeded: RefCell<Vec<String>>,
    pub(crate) sabotage: Option<Sabotage>,
    /// How many allocations each call gets before the heap is exhausted.
    pub(crate) allocations: Option<usize>,
}

impl<'a> Trial<'a> {
    pub fn new(plan: Plan, memory: &'a dyn Memory, sabotage: Option<Sabotage>) -> Self {
        let Plan { rows, cols, real, seed, .. } = plan;
        let mut rng = Rng::with_seed(seed);
        Self {
            rows,
            cols,
            real,
            integer: if rng.bool() { DType::I32 } else { DType::I64 },
            special: rng.u8(..3) == 0,
            memory,
            padding: Some(paddings(cols)[rng.usize(..5)]),
            rng: RefCell::new(rng),
            matrices: RefCell::default(),
            arguments: RefCell::default(),
            succeeded: RefCell::default(),
            sabotage,
            allocations: plan.allocations,
        }
    }

    pub fn on_host(&self) -> bool {
        self.memory.place() == 0
    }

    /// The `cudaF_` or `cudaD_` form of a symbol.
    pub fn typed_name(&self, operation: &str) -> String {
        format!("cuda{}_{operation}", if self.real == DType::F32 { 'F' } else { 'D' })
    }

    pub fn below(&self, limit: usize) -> usize {
        self.rng.borrow_mut().usize(..limit)
    }

    pub fn bits(&self) -> u64 {
        self.rng.borrow_mut().u64(..)
    }

    pub fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A value of the trial's type between `low` and `high`.
    pub fn between(&self, low: f64, high: f64) -> f64 {
        self.real.round(low + (high - low) * self.rng.borrow_mut().f64())
    }

    /// A coefficient, which is often 0 or 1 because those take paths of their own.
    pub fn scalar(&self) -> f64 {
        self.pick(&[0.0, 1.0, self.between(-2.0, 2.0), self.between(-2.0, 2.0)])
    }

    pub fn strided(
        &self,
        dtype: DType,
        shape: [usize; 3],
        value: impl FnMut(usize, usize) -> f64,
    ) -> Matrix {
        let matrix = Rc::new(Operand::new(self.memory, dtype, shape, self.below(4) != 0, value));
        self.matrices.borrow_mut().push(matrix.clone());
        matrix
    }

    pub fn typed(
        &self,
        dtype: DType,
        rows: usize,
        cols: usize,
        value: impl FnMut(usize, usize) -> f64,
    ) -> Matrix {
        let padding = self.padding.unwrap_or_else(|| self.pick(&paddings(cols)));
        self.strided(dtype, [rows, cols, cols + padding], value)
    }

    pub fn matrix(
        &self,
        rows: usize,
        cols: usize,
        value: impl FnMut(usize, usize) -> f64,
    ) -> Matrix {
        self.typed(self.real, rows, cols, value)
    }

    /// Finite values between -1 and 1.
    pub fn random(&self, rows: usize, cols: usize) -> Matrix {
        self.matrix(rows, cols, |_, _| self.between(-1.0, 1.0))
    }

    /// A value between -8 and 8 or, now and then in a trial with special values, one of those.
    pub fn value(&self) -> f64 {
        if self.special && self.below(self.cols.max(4)) == 0 {
            let subnormal = self.real.min_normal() / 8.0;
            return self.pick(&[
                0.0,
                -0.0,
                f64::INFINITY,
                f64::NEG_INFINITY,
                f64::NAN,
                subnormal,
                -subnormal,
            ]);
        }
        self.between(-8.0, 8.0)
    }

    /// A matrix of `value`s in the trial's shape.
    pub fn input(&self) -> Matrix {
        self.matrix(self.rows, self.cols, |_, _| self.value())
    }

    /// An input in the trial's shape, or a row, a column or one value.
    pub fn broadcast_input(&self) -> Matrix {
        let (rows, cols) = (self.rows, self.cols);
        let (rows, cols) = self.pick(&[(rows, cols), (rows, cols), (1, cols), (rows, 1), (1, 1)]);
        self.matrix(rows, cols, |_, _| self.value())
    }

    /// An output that must be overwritten without being read.
    pub fn stale(&self, rows: usize, cols: usize) -> Matrix {
        self.matrix(rows, cols, |_, _| f64::NAN)
    }

    /// An output in the trial's shape: half the time, one of `inputs`.
    pub fn output(&self, inputs: &[&Matrix]) -> Matrix {
        match inputs.get(self.below(2 * inputs.len() + 1)) {
            Some(&input) if (input.rows, input.cols) == (self.rows, self.cols) => input.clone(),
            _ => self.stale(self.rows, self.cols),
        }
    }

    /// A row or a column of integers.
    pub fn integers(&self, len: usize, mut value: impl FnMut(usize) -> i64) -> Matrix {
        let (rows, cols) = self.pick(&[(len, 1), (1, len)]);
        self.typed(self.integer, rows, cols, |i, j| value(i + j) as f64)
    }

    /// Consecutive C `int`s.
    pub fn ints(&self, len: usize, mut value: impl FnMut(usize) -> i64) -> Matrix {
        self.typed(DType::I32, 1, len, |_, j| value(j) as f64)
    }
}

fn paddings(cols: usize) -> [usize; 5] {
    [0, 0, 1, 3, cols.next_multiple_of(16) - cols]
}
