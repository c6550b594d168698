//! A batch of labels as paths through a tree, and the three products along those paths.
//!
//! Step 0 of a path is at the leaf's parent and the last is at the root. The rows near the leaves are
//! seldom in the cache, so each sample asks for those of the next while it does its arithmetic.

mod order;
mod weight;

pub use weight::WeightGradient;

use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::rows::{self, Picked};
use super::scratch::Stack;
use crate::error::Result;
use crate::tree::{Leaf, Tree};

/// Steps of one path that are handled at once; longer paths go in several stretches.
pub const STRETCH: usize = 32;

/// The levels below the root whose rows stay in the cache.
const WARM_LEVELS: usize = 8;

/// The most samples in one task.
const TASK_SAMPLES: usize = 512;

/// The factor of each step of each sample in a gradient: `scale · by_sample[i] · cells[i][step]`.
#[derive(Clone, Copy)]
pub struct Factors<T> {
    pub cells: Grid<T>,
    pub by_sample: Option<Grid<T>>,
    pub scale: T,
}

impl<T: Real> Factors<T> {
    pub fn plain(cells: Grid<T>) -> Self {
        Self { cells, by_sample: None, scale: T::ONE }
    }

    #[inline(always)]
    fn of_sample(self, sample: usize) -> T {
        self.by_sample.map_or(self.scale, |column| self.scale * column.get(sample, 0))
    }

    #[inline(always)]
    fn of_stretch<'a>(self, stretch: &Stretch<'_, T>, room: &'a mut [T; STRETCH]) -> &'a [T] {
        let (cells, scale) = (stretch.cells(self.cells), self.of_sample(stretch.sample));
        let factors = &mut room[..cells.len()];
        factors.iter_mut().enumerate().for_each(|(step, factor)| *factor = scale * cells.get(step));
        factors
    }
}

/// Consecutive steps of one sample's path.
pub struct Stretch<'a, T> {
    pub sample: usize,
    pub first_step: usize,
    /// The steps of the path that come after these.
    pub steps_left: usize,
    pub nodes: Picked<'a, T>,
    /// Bit `k` is the side that the path takes at node `k`.
    pub bits: u32,
}

impl<T: Real> Stretch<'_, T> {
    /// Its part of a matrix with a cell for each step of each sample.
    #[inline(always)]
    fn cells(&self, by_step: Grid<T>) -> Row<T> {
        by_step.row(self.sample).slice(self.first_step..self.first_step + self.nodes.picks.len())
    }
}

/// The matrices whose rows a product wants.
#[derive(Clone, Copy)]
pub struct Wanted<T> {
    pub by_sample: Grid<T>,
    pub by_node: Grid<T>,
    pub by_step: Option<Grid<T>>,
}

pub struct Paths<'a> {
    tree: &'a Tree,
    labels: Indices,
    /// Whether a product is worth sorting and sharing out.
    is_large: bool,
    /// The samples in the order of their leaves, if threads share the tree rather than the batch.
    order: Vec<usize>,
}

impl<'a> Paths<'a> {
    /// Each thread gets consecutive samples, whose rows then stay in its cache from call to call.
    pub fn by_sample<T: Real>(tree: &'a Tree, labels: Indices, weight: Grid<T>) -> Self {
        let work = tree.depth().min(STRETCH) * (weight.cols() * size_of::<T>() + 64);
        let is_large = labels.len().saturating_mul(work) >= PARALLEL_WORK;
        Self { tree, labels, is_large, order: Vec::new() }
    }

    /// Each thread gets one part of the tree, so it is the nodes' rows that stay. That matters more
    /// where they are written too.
    pub fn by_leaf<T: Real>(tree: &'a Tree, labels: Indices, weight: Grid<T>) -> Result<Self> {
        let mut paths = Self::by_sample(tree, labels, weight);
        if paths.is_large {
            paths.order = order::exactly(&paths)?;
        }
        Ok(paths)
    }

    #[inline(always)]
    fn leaf(&self, sample: usize) -> Leaf {
        self.tree.leaf(self.labels.checked(sample))
    }

    /// Shares out the batch, as lists of samples for `for_stretches`.
    #[inline(always)]
    pub fn in_parallel(&self, body: impl Fn(&[usize]) + Sync) {
        let (batch, mut step) = (self.labels.len(), TASK_SAMPLES);
        if self.is_large {
            let tasks_each = if self.order.is_empty() { 2 } else { 4 };
            step = step.min(batch.div_ceil(tasks_each * pool::num_threads()));
        }
        let task = |index| {
            let (part, mut room) =
                (pool::piece(index, step, batch), Stack::<_, TASK_SAMPLES>::new());
            body(self.order.get(part.clone()).unwrap_or_else(|| {
                let samples = room.zeroed(part.len());
                match self.is_large {
                    true => order::roughly(self, part, samples),
                    false => {
                        samples.iter_mut().zip(part).for_each(|(place, sample)| *place = sample)
                    }
                }
                samples
            }));
        };
        match self.is_large {
            true => pool::run(batch.div_ceil(step), &task),
            false => (0..batch.div_ceil(TASK_SAMPLES)).for_each(task),
        }
    }

    /// Visits each stretch of each sample, from the leaf up.
    #[inline(always)]
    pub fn for_stretches<T: Real>(
        &self,
        samples: &[usize],
        Wanted { by_sample, by_node, by_step }: Wanted<T>,
        mut visit: impl FnMut(Stretch<'_, T>),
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
                visit(Stretch { sample, first_step, steps_left, nodes, bits });
                first_step += STRETCH;
            }
        }
    }

    /// `t[i][step] += ⟨weight[node], input[i]⟩`
    pub fn forward<T: Real>(&self, t: Grid<T>, weight: Grid<T>, input: Grid<T>) {
        let wanted = Wanted { by_sample: input, by_node: weight, by_step: Some(t) };
        self.in_parallel(|samples| {
            let mut dots = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                samples,
                wanted,
                #[inline(always)]
                |stretch| {
                    rows::dots(simd, &mut dots, input.row(stretch.sample), stretch.nodes);
                    let t = stretch.cells(t);
                    for (step, &dot) in dots[..t.len()].iter().enumerate() {
                        t.set(step, t.get(step) + dot);
                    }
                }
            ));
        });
    }

    /// `d_input[i] += Σ factor(i, step) · weight[node]`
    pub fn grad_input<T: Real>(&self, d_input: Grid<T>, factors: Factors<T>, weight: Grid<T>) {
        let wanted = Wanted { by_sample: d_input, by_node: weight, by_step: Some(factors.cells) };
        self.in_parallel(|samples| {
            let mut room = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                samples,
                wanted,
                #[inline(always)]
                |stretch| {
                    let factors = factors.of_stretch(&stretch, &mut room);
                    rows::accumulate(simd, d_input.row(stretch.sample), factors, stretch.nodes);
                }
            ));
        });
    }

    /// `d_bias[node] += Σ factor(i, step)`, on one thread and in the samples' order, as in Paddle.
    pub fn grad_bias<T: Real>(&self, d_bias: Grid<T>, factors: Factors<T>) {
        let d_bias = d_bias.row(0);
        for sample in 0..self.labels.len() {
            let (cells, scale) = (factors.cells.row(sample), factors.of_sample(sample));
            for (col, step) in (0..cells.len()).zip(self.tree.path(self.labels.checked(sample))) {
                d_bias.set(step.node, d_bias.get(step.node) + scale * cells.get(col));
            }
        }
    }
}
