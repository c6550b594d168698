//! Scatter-add that stays accurate however many terms land on one cell.
//!
//! Most cells get a few terms, and plain additions do for those. Each addition is counted in a small
//! hash table, and once a counter is full, further terms go to a compensated sum on the side. Cells that
//! share a counter only fill it sooner.

use crate::base::error::Result;
use crate::cpu::grid::RowMut;
use crate::cpu::platform::scratch::{List, Scratch};
use crate::cpu::simd::{Compensated, Real};

/// With the side sum's addition and a product in the term, this keeps a cell within 14 ε · Σ|terms|.
const PLAIN_ADDITIONS: usize = 24;

/// Set up before anything is written, since it may allocate.
pub struct ScatterMemory {
    counters: Scratch<usize, 4096>,
    sums: List<SideSum, 4096>,
}

#[derive(Clone, Copy)]
struct SideSum {
    cell: usize,
    /// The counter's value before this sum was made, which leads to the one made before it.
    earlier: usize,
    sum: Compensated<f64>,
}

pub struct Scatter<'a, T> {
    y: RowMut<'a, T>,
    /// Up to `PLAIN_ADDITIONS` a count, and above that the number of the latest side sum. There are a
    /// power of two of them.
    counters: &'a mut [usize],
    sums: &'a mut List<SideSum, 4096>,
}

impl ScatterMemory {
    #[inline(always)]
    pub fn new() -> Self {
        Self { counters: Scratch::new(), sums: List::new() }
    }

    /// For at most `terms` additions to `y`.
    pub fn for_row<'a, T: Real>(
        &'a mut self,
        y: RowMut<'a, T>,
        terms: usize,
    ) -> Result<Scatter<'a, T>> {
        let counters = y.len().min((terms / 8).max(512)).next_power_of_two();
        let sums =
            terms.min(terms / (PLAIN_ADDITIONS + 1) * y.len().div_ceil(counters)).min(y.len());
        self.sums.reserve(sums)?;
        Ok(Scatter { y, counters: self.counters.zeroed(counters)?, sums: &mut self.sums })
    }
}

impl<T: Real> Scatter<'_, T> {
    #[inline(always)]
    pub fn add(&mut self, cell: usize, term: T) {
        let counter = &mut self.counters[cell & (self.counters.len() - 1)];
        if *counter < PLAIN_ADDITIONS {
            *counter += 1;
            return self.y.set(cell, self.y.get(cell) + term);
        }
        let mut next = *counter;
        while let Some(side) = self.sums.values().get_mut(next.wrapping_sub(PLAIN_ADDITIONS + 1)) {
            if side.cell == cell {
                // For floats, a double is precise enough.
                match T::SINGLE {
                    true => side.sum.sum += term.to_f64(),
                    false => side.sum = side.sum.plus(term.to_f64()),
                }
                return;
            }
            next = side.earlier;
        }
        let sum = Compensated { sum: term.to_f64(), error: 0.0 };
        self.sums.push(SideSum { cell, earlier: *counter, sum });
        *counter = PLAIN_ADDITIONS + self.sums.values().len();
    }

    /// Adds the side sums to their cells.
    pub fn finish(self) {
        for &mut SideSum { cell, sum, .. } in self.sums.values() {
            self.y.set(cell, T::of(self.y.get(cell).to_f64() + sum.total()));
        }
    }
}
