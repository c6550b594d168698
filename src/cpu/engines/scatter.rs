//! Additions to indexed cells or rows, which stay accurate however many land on one target.
//!
//! Most targets get a few terms, and plain additions do for those. A crowded one also gets a sum on the
//! side, into which it spills after every few additions. At the end, that sum is added back.

use super::fold::PLAIN_ADDITIONS;
use crate::base::error::Result;
use crate::cpu::grid::{GridMut, RowMut};
use crate::cpu::platform::scratch::{List, Scratch};
use crate::cpu::simd::{Compensated, Real, Simd, for_vectors};

/// Counts each target's additions in a small hash table. Targets that share a counter only fill it sooner.
struct Tally<'a> {
    /// Up to `PLAIN_ADDITIONS` a count, and above that the number of the latest crowd. There are a
    /// power of two of them.
    counters: &'a mut [u32],
    crowds: &'a mut List<Crowd, 1024>,
}

/// A target whose counter was full.
#[derive(Clone, Copy)]
struct Crowd {
    target: usize,
    /// The counter's value before this crowd came, which leads to the one before it.
    earlier: u32,
    /// The additions that are left before the next spill.
    room: u32,
}

const FULL: u32 = PLAIN_ADDITIONS as u32;

impl Tally<'_> {
    fn counters_for(targets: usize, terms: usize) -> usize {
        targets.min((terms / 8).max(512)).next_power_of_two()
    }

    /// Counts an addition. If the target must spill first, this gives the number of its crowd.
    #[inline(always)]
    fn count(&mut self, target: usize) -> Result<Option<usize>> {
        let counter = &mut self.counters[target & (self.counters.len() - 1)];
        if *counter < FULL {
            *counter += 1;
            return Ok(None);
        }
        let mut number = counter.wrapping_sub(FULL + 1) as usize;
        while let Some(crowd) = self.crowds.values().get_mut(number) {
            if crowd.target == target {
                let spills = crowd.room == 0;
                crowd.room = if spills { FULL } else { crowd.room } - 1;
                return Ok(spills.then_some(number));
            }
            number = crowd.earlier.wrapping_sub(FULL + 1) as usize;
        }
        let number = self.crowds.values().len();
        self.crowds.reserve(number + 1)?;
        self.crowds.push(Crowd { target, earlier: *counter, room: FULL - 1 });
        *counter = FULL + 1 + number as u32;
        Ok(Some(number))
    }
}

/// Set up before anything is written, since it may allocate.
pub struct ScatterMemory<T> {
    counters: Scratch<u32, 2048>,
    crowds: List<Crowd, 1024>,
    spills: List<Spill, 1024>,
    sides: Scratch<T, 2048>,
}

impl<T: Real> ScatterMemory<T> {
    #[inline(always)]
    pub fn new() -> Self {
        let (counters, sides) = (Scratch::new(), Scratch::new());
        Self { counters, crowds: List::new(), spills: List::new(), sides }
    }

    /// For at most `terms` additions to cells of `y`.
    pub fn for_cells<'a>(&'a mut self, y: GridMut<'a, T>, terms: usize) -> Result<Cells<'a, T>> {
        let cells = y.rows() * y.cols();
        let counters = Tally::counters_for(cells, terms);
        let crowds = (terms / (PLAIN_ADDITIONS + 1)).saturating_mul(cells.div_ceil(counters));
        let crowds = crowds.min(terms).min(cells);
        self.crowds.reserve(crowds)?;
        let tally = Tally { counters: self.counters.zeroed(counters)?, crowds: &mut self.crowds };
        Ok(Cells { y, tally, sides: self.sides.zeroed(crowds)? })
    }

    /// For up to `terms` additions to some of `height` rows of `cols` cells, in the order of
    /// `targets`. Returns when to spill, and the sums on the side.
    pub fn for_rows(
        &mut self,
        targets: impl Iterator<Item = Option<usize>>,
        terms: usize,
        [height, cols]: [usize; 2],
    ) -> Result<(Spills<'_>, GridMut<'_, T>)> {
        if terms > PLAIN_ADDITIONS {
            let counters = self.counters.zeroed(Tally::counters_for(height, terms))?;
            let mut tally = Tally { counters, crowds: &mut self.crowds };
            for (term, target) in targets.enumerate() {
                if let Some(crowd) = target.map_or(Ok(None), |target| tally.count(target))? {
                    let len = self.spills.values().len();
                    self.spills.reserve(len + 1)?;
                    self.spills.push(Spill { term, crowd });
                }
            }
        }
        let crowds = self.crowds.values();
        let sides = GridMut::over(self.sides.zeroed(crowds.len() * cols)?, crowds.len(), cols);
        Ok((Spills { due: self.spills.values(), crowds }, sides))
    }
}

pub struct Cells<'a, T> {
    y: GridMut<'a, T>,
    tally: Tally<'a>,
    sides: &'a mut [T],
}

impl<T: Real> Cells<'_, T> {
    #[inline(always)]
    pub fn add(&mut self, row: usize, col: usize, term: T) {
        let mut cell = self.y.get(row, col);
        if let Some(crowd) = self.tally.count(row * self.y.cols() + col).expect("it has room") {
            let Compensated { sum, error } = Compensated::two_sum(self.sides[crowd], cell);
            (self.sides[crowd], cell) =
                (sum, if error.to_f64().is_nan() { T::ZERO } else { error });
        }
        self.y.set(row, col, cell + term);
    }

    pub fn finish(self) {
        for (crowd, &side) in self.tally.crowds.values().iter().zip(&*self.sides) {
            let (row, col) = (crowd.target / self.y.cols(), crowd.target % self.y.cols());
            self.y.set(row, col, self.y.get(row, col) + side);
        }
    }
}

#[derive(Clone, Copy)]
struct Spill {
    term: usize,
    crowd: usize,
}

/// The spills that are still to come. Each strip of columns goes through a copy of its own.
#[derive(Clone, Copy)]
pub struct Spills<'a> {
    due: &'a [Spill],
    crowds: &'a [Crowd],
}

impl Spills<'_> {
    /// To be called before term number `term` is added to `y`.
    #[inline(always)]
    pub fn before<T: Real, S: Simd>(
        &mut self,
        simd: S,
        term: usize,
        y: RowMut<T>,
        sides: GridMut<T>,
    ) {
        let Some((spill, later)) = self.due.split_first().filter(|(spill, _)| spill.term == term)
        else {
            return;
        };
        let side = sides.row(spill.crowd);
        for_vectors!(at: T, simd, 0..y.len() => {
            let Compensated { sum, error } = Compensated::settled(side.load(at), y.load(at));
            side.store(at, sum);
            y.store(at, error)
        });
        self.due = later;
    }

    /// Adds each sum on the side to its row, which `row_of` finds from a term and its target.
    pub fn finish<'y, T: Real>(
        self,
        sides: GridMut<T>,
        row_of: impl Fn(usize, usize) -> RowMut<'y, T>,
    ) {
        let mut done = 0;
        // A crowd spills when it forms, so they first turn up in their order.
        for &Spill { term, crowd } in self.due {
            if crowd < done {
                continue;
            }
            done += 1;
            let (y, side) = (row_of(term, self.crowds[crowd].target), sides.row(crowd));
            (0..y.len()).for_each(|col| y.set(col, y.get(col) + side.get(col)));
        }
    }
}
