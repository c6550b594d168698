//! A batch of labels as paths through a tree, and the three products along those paths.
//!
//! Step 0 of a path is at the leaf's parent and the last is at the root. The rows near the leaves are
//! seldom in the cache, so each sample asks for those of the next while it does its arithmetic.

mod order;
mod weight;

pub use weight::WeightGradient;

use super::parallel::{self, PARALLEL_WORK};
use super::picked_rows::{self, Picked};
use super::scatter::Cells;
use crate::base::error::Result;
use crate::base::tree::{Leaf, Tree};
use crate::cpu::grid::{Access, Grid, GridMut, Indices, ReadOnly, Row};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::pool;
use crate::cpu::platform::scratch::Stack;
use crate::cpu::simd::Real;

/// Steps of one path that are handled at once; longer paths go in several stretches.
pub const STRETCH: usize = 32;

/// The levels below the root whose rows stay in the cache.
const WARM_LEVELS: usize = 8;

/// The most samples in one task.
const TASK_SAMPLES: usize = 512;

/// The factor of each step of each sample in a gradient: `scale · by_sample[i] · cells[i][step]`.
#[derive(Clone, Copy)]
pub struct Factors<'a, T> {
    pub cells: Grid<'a, T>,
    pub by_sample: Option<Grid<'a, T>>,
    pub scale: T,
}

impl<'a, T: Real> Factors<'a, T> {
    pub fn plain(cells: Grid<'a, T>) -> Self {
        Self { cells, by_sample: None, scale: T::ONE }
    }

    #[inline(always)]
    fn of_sample(self, sample: usize) -> T {
        self.by_sample.map_or(self.scale, |column| self.scale * column.get(sample, 0))
    }

    #[inline(always)]
    fn of_stretch<'r>(
        self,
        stretch: &Stretch<'_, T, impl Access>,
        room: &'r mut [T; STRETCH],
    ) -> &'r [T] {
        let (cells, scale) = (stretch.cells(self.cells), self.of_sample(stretch.sample));
        let factors = &mut room[..cells.len()];
        factors.iter_mut().enumerate().for_each(|(step, factor)| *factor = scale * cells.get(step));
        factors
    }
}

/// Consecutive steps of one sample's path.
pub struct Stretch<'a, T, A = ReadOnly> {
    pub sample: usize,
    pub first_step: usize,
    /// The steps of the path that come after these.
    pub steps_left: usize,
    pub nodes: Picked<'a, T, A>,
    /// Bit `k` is the side that the path takes at node `k`.
    pub bits: u32,
}

impl<T: Real, A> Stretch<'_, T, A> {
    /// Its part of a matrix with a cell for each step of each sample.
    #[inline(always)]
    fn cells<'t, B: Access>(&self, by_step: Grid<'t, T, B>) -> Row<'t, T, B> {
        by_step.row(self.sample).slice(self.first_step..self.first_step + self.nodes.picks.len())
    }
}

/// The matrices whose rows a product wants.
#[derive(Clone, Copy)]
pub struct Wanted<'a, T, A = ReadOnly> {
    pub by_sample: Grid<'a, T>,
    pub by_node: Grid<'a, T, A>,
    pub by_step: Option<Grid<'a, T>>,
}

pub struct Paths<'a> {
    tree: &'a Tree,
    labels: Indices<'a>,
    /// That of one product.
    work: usize,
    /// The samples in the order of their leaves, if threads share the tree rather than the batch.
    order: Vec<usize>,
}

impl<'a> Paths<'a> {
    /// Each thread gets consecutive samples, whose rows then stay in its cache from call to call.
    pub fn by_sample(tree: &'a Tree, labels: Indices<'a>, row_bytes: usize) -> Self {
        let work = tree.depth().min(STRETCH) * (row_bytes + 64);
        Self { tree, labels, work: labels.len().saturating_mul(work), order: Vec::new() }
    }

    /// Whether a product is worth sorting and sharing out.
    #[inline(always)]
    fn is_large(&self) -> bool {
        self.work >= PARALLEL_WORK
    }

    /// The samples, with those under any one node together.
    pub fn leaf_order(&self) -> Result<Vec<usize>> {
        order::exactly(self)
    }

    /// Each thread gets one part of the tree, so it is the nodes' rows that stay. That matters more
    /// where they are written too.
    pub fn by_leaf(tree: &'a Tree, labels: Indices<'a>, row_bytes: usize) -> Result<Self> {
        let mut paths = Self::by_sample(tree, labels, row_bytes);
        if paths.is_large() {
            paths.order = order::exactly(&paths)?;
        }
        Ok(paths)
    }

    #[inline(always)]
    fn leaf(&self, sample: usize) -> Leaf {
        self.tree.leaf(self.labels.checked(sample))
    }

    /// Shares out the batch, as lists of samples for `for_stretches`.
    ///
    /// # Safety
    /// As for [`parallel::run_unchecked`]: no sample may touch a cell that another writes.
    #[inline(always)]
    pub unsafe fn in_parallel(&self, body: impl Fn(&[usize])) {
        let (batch, mut step) = (self.labels.len(), TASK_SAMPLES);
        if self.is_large() {
            let tasks_each = if self.order.is_empty() { 2 } else { 4 };
            step = step.min(batch.div_ceil(tasks_each * pool::num_threads()));
        }
        let task = |index| {
            let (part, mut room) = (
                parallel::piece(index, step, batch),
                Stack::<{ TASK_SAMPLES * size_of::<usize>() }>::new(),
            );
            body(self.order.get(part.clone()).unwrap_or_else(|| {
                let samples = room.zeroed(part.len());
                match self.is_large() {
                    true => order::roughly(self, part, samples),
                    false => {
                        samples.iter_mut().zip(part).for_each(|(place, sample)| *place = sample)
                    }
                }
                samples
            }));
        };
        match self.is_large() {
            // SAFETY: each sample is in one task; the caller promises the rest.
            true => unsafe { parallel::run_unchecked(batch.div_ceil(step), self.work, &task) },
            false => (0..batch.div_ceil(TASK_SAMPLES)).for_each(task),
        }
    }

    /// Runs `body` on each stretch of each sample, from the leaf up.
    #[inline(always)]
    pub fn for_stretches<T: Real, A: Access>(
        &self,
        samples: &[usize],
        Wanted { by_sample, by_node, by_step }: Wanted<T, A>,
        mut body: impl FnMut(Stretch<'_, T, A>),
    ) {
        let (mut nodes, mut ahead) = ([0; STRETCH], [std::ptr::null(); STRETCH + 1]);
        for (position, &sample) in samples.iter().enumerate() {
            let mut ahead = match samples.get(position + 1) {
                None => &[][..],
                Some(&next) => {
                    by_step.inspect(|by_step| {
                        by_step.row(next).first(by_step.cols().min(STRETCH)).prefetch(0)
                    });
                    let Leaf { mut first, path_len, .. } = self.leaf(next);
                    let cold = &mut nodes[..path_len.saturating_sub(WARM_LEVELS).min(STRETCH)];
                    self.tree.climb(&mut first, cold);
                    ahead[0] = by_sample.address_of(next);
                    (ahead[1..].iter_mut().zip(&*cold))
                        .for_each(|(row, &node)| *row = by_node.address_of(node));
                    &ahead[..=cold.len()]
                }
            };
            let Leaf { first: mut step, path_len, .. } = self.leaf(sample);
            let mut first_step = 0;
            while first_step < path_len {
                let picks = &mut nodes[..STRETCH.min(path_len - first_step)];
                let bits = self.tree.climb(&mut step, picks);
                let nodes = Picked { matrix: by_node, picks, ahead: std::mem::take(&mut ahead) };
                let steps_left = path_len - first_step - picks.len();
                body(Stretch { sample, first_step, steps_left, nodes, bits });
                first_step += STRETCH;
            }
        }
    }

    /// `t[i][step] += ⟨weight[node], input[i]⟩`
    pub fn forward<T: Real>(&self, t: GridMut<T>, weight: Grid<T>, input: Grid<T>) {
        let wanted = Wanted { by_sample: input, by_node: weight, by_step: Some(t.read_only()) };
        let some_samples = |samples: &[usize]| {
            let mut dots = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                samples,
                wanted,
                #[inline(always)]
                |stretch| {
                    picked_rows::dots(simd, &mut dots, input.row(stretch.sample), stretch.nodes);
                    let t = stretch.cells(t);
                    for (step, &dot) in dots[..t.len()].iter().enumerate() {
                        t.set(step, t.get(step) + dot);
                    }
                }
            ));
        };
        // SAFETY: a sample writes its own row of `t`, which `ops` keeps apart from the inputs.
        unsafe { self.in_parallel(some_samples) }
    }

    /// `d_input[i] += Σ factor(i, step) · weight[node]`
    pub fn grad_input<T: Real>(&self, d_input: GridMut<T>, factors: Factors<T>, weight: Grid<T>) {
        let wanted = Wanted {
            by_sample: d_input.read_only(),
            by_node: weight,
            by_step: Some(factors.cells),
        };
        let some_samples = |samples: &[usize]| {
            let mut room = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                samples,
                wanted,
                #[inline(always)]
                |stretch| {
                    let factors = factors.of_stretch(&stretch, &mut room);
                    picked_rows::accumulate(
                        simd,
                        d_input.row(stretch.sample),
                        factors,
                        stretch.nodes,
                    );
                }
            ));
        };
        // SAFETY: a sample writes its own row of `d_input`, which `ops` keeps apart from the inputs.
        unsafe { self.in_parallel(some_samples) }
    }

    /// `d_bias[node] += Σ factor(i, step)`, on one thread.
    pub fn grad_bias<T: Real>(&self, mut d_bias: Cells<T>, factors: Factors<T>) {
        for sample in 0..self.labels.len() {
            let (cells, scale) = (factors.cells.row(sample), factors.of_sample(sample));
            for (col, step) in (0..cells.len()).zip(self.tree.path(self.labels.checked(sample))) {
                d_bias.add(0, step.node, scale * cells.get(col));
            }
        }
        d_bias.finish();
    }
}
