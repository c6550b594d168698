//! A batch of labels as paths through a binary tree, and the three products along those paths.
//!
//! Step 0 of a path is at the leaf's parent and the last is at the root. `t` has a row for each
//! sample and a column for each step.

use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::vector::Simd;
use super::{rows, scratch};
use crate::error::Result;
use crate::ops::bitcode::Balanced;

/// An inner node, and the side of it that a path takes.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub node: usize,
    pub bit: bool,
}

/// A binary tree with a class at each leaf.
pub trait Shape: Copy + Sync {
    fn path_len(self, class: usize) -> usize;
    /// Step 0 of a class.
    fn above_class(self, class: usize) -> Step;
    /// The step after the one at `node`. Above the root it is meaningless.
    fn above_node(self, node: usize) -> Step;
    /// Orders the classes from left to right, which puts those under any one node together.
    fn rank(self, class: usize) -> usize;

    #[inline(always)]
    fn path(self, class: usize) -> impl Iterator<Item = Step> {
        let mut next = self.above_class(class);
        (0..self.path_len(class)).map(move |_| {
            let step = next;
            next = self.above_node(step.node);
            step
        })
    }
}

/// Heap positions count from 1: node `n` is at `n + 1`, and class `c` at `classes + c`.
impl Shape for Balanced {
    #[inline(always)]
    fn path_len(self, class: usize) -> usize {
        (self.classes + class).ilog2() as usize
    }

    #[inline(always)]
    fn above_class(self, class: usize) -> Step {
        self.above_node(self.classes + class - 1)
    }

    #[inline(always)]
    fn above_node(self, node: usize) -> Step {
        let position = node.wrapping_add(1);
        Step { node: (position / 2).wrapping_sub(1), bit: position % 2 == 1 }
    }

    #[inline(always)]
    fn rank(self, class: usize) -> usize {
        (self.classes + class) << (self.depth() - self.path_len(class))
    }
}

/// Steps of one path that are handled at once; longer paths go in several stretches.
const STRETCH: usize = 32;

/// Samples in one task of the weight gradient. Their inputs stay in the cache for every level.
const CHUNK: usize = 64;

pub struct Paths<H> {
    shape: H,
    labels: Indices,
    /// The work of one sample in a product.
    work: usize,
    /// The samples by rank, so that neighbours share nodes. Empty for a small call.
    order: Vec<usize>,
}

impl<H: Shape> Paths<H> {
    /// Prepares for products over `depth` steps with rows of `row_bytes`.
    pub fn new(shape: H, labels: Indices, depth: usize, row_bytes: usize) -> Result<Self> {
        let work = depth * (row_bytes + 64);
        let mut paths = Self { shape, labels, work, order: Vec::new() };
        if labels.len().saturating_mul(work) >= PARALLEL_WORK {
            paths.order = paths.samples_by_rank()?;
        }
        Ok(paths)
    }

    /// A stable radix sort, as comparisons would take a tenth of a product's time.
    fn samples_by_rank(&self) -> Result<Vec<usize>> {
        let len = self.labels.len();
        let (mut ranks, mut order) = (scratch::reserved(len)?, scratch::reserved(len)?);
        ranks.extend((0..len).map(|sample| self.shape.rank(self.class(sample))));
        order.extend(0..len);
        let mut sorted = scratch::filled(len, 0)?;
        let varying = ranks.iter().fold(0, |bits, rank| bits | (rank ^ ranks[0]));
        for shift in (0..usize::BITS - varying.leading_zeros()).step_by(8) {
            let digit = |rank: usize| rank >> shift & 255;
            let mut starts = [0; 256];
            ranks.iter().for_each(|&rank| starts[digit(rank)] += 1);
            starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
            for &sample in &order {
                let start = &mut starts[digit(ranks[sample])];
                sorted[*start] = sample;
                *start += 1;
            }
            std::mem::swap(&mut order, &mut sorted);
        }
        Ok(order)
    }

    #[inline(always)]
    pub fn class(&self, sample: usize) -> usize {
        self.labels.checked(sample)
    }

    #[inline(always)]
    fn sample(&self, position: usize) -> usize {
        self.order.get(position).copied().unwrap_or(position)
    }

    /// Calls `visit` with the first step and the nodes of each stretch of a sample's path.
    #[inline(always)]
    fn for_stretches(&self, sample: usize, mut visit: impl FnMut(usize, &[usize])) {
        let class = self.class(sample);
        let (len, mut step) = (self.shape.path_len(class), self.shape.above_class(class));
        let mut nodes = [0; STRETCH];
        for first in (0..len).step_by(STRETCH) {
            let nodes = &mut nodes[..STRETCH.min(len - first)];
            for node in nodes.iter_mut() {
                *node = step.node;
                step = self.shape.above_node(step.node);
            }
            visit(first, nodes);
        }
    }

    /// `t[i][step] += ⟨weight[node], input[i]⟩`
    pub fn forward<T: Real>(&self, t: Grid<T>, weight: Grid<T>, input: Grid<T>) {
        pool::for_ranges(t.rows(), self.work, |positions| {
            with_simd!(|simd| for sample in positions.map(|position| self.sample(position)) {
                let (t, x) = (t.row(sample), input.row(sample));
                self.for_stretches(
                    sample,
                    #[inline(always)]
                    |first, nodes| {
                        let mut dots = [T::ZERO; STRETCH];
                        rows::dots(simd, &mut dots, x, weight, nodes);
                        for (step, &dot) in (first..).zip(&dots[..nodes.len()]) {
                            t.set(step, t.get(step) + dot);
                        }
                    },
                );
            });
        });
    }

    /// `d_input[i] += Σ t[i][step] · weight[node]`
    pub fn grad_input<T: Real>(&self, d_input: Grid<T>, t: Grid<T>, weight: Grid<T>) {
        pool::for_ranges(t.rows(), self.work, |positions| {
            with_simd!(|simd| for sample in positions.map(|position| self.sample(position)) {
                let (t, d_input) = (t.row(sample), d_input.row(sample));
                self.for_stretches(
                    sample,
                    #[inline(always)]
                    |first, nodes| {
                        let mut factors = [T::ZERO; STRETCH];
                        for (step, factor) in (first..).zip(&mut factors[..nodes.len()]) {
                            *factor = t.get(step);
                        }
                        rows::accumulate(simd, d_input, &factors, weight, nodes);
                    },
                );
            });
        });
    }

    /// `d_weight[node] += Σ t[i][step] · input[i]`, over the samples that pass the node.
    ///
    /// In rank order those samples are consecutive, so each node is one register-blocked sum. A node
    /// whose samples began in an earlier chunk is summed into a spare row instead, and the spare rows
    /// are added in order afterwards. No row has two writers, and no sum depends on the threads.
    pub fn grad_weight<T: Real>(
        &self,
        d_weight: Grid<T>,
        t: Grid<T>,
        input: Grid<T>,
    ) -> Result<()> {
        let (batch, width) = (t.rows(), input.cols());
        let chunks = batch.div_ceil(CHUNK);
        let sum_chunk = |chunk, spare| {
            let positions = pool::piece(chunk, CHUNK, batch);
            with_simd!(|simd| self.sum_by_node(simd, positions, d_weight, spare, t, input));
        };
        if self.order.is_empty() {
            (0..chunks).for_each(|chunk| sum_chunk(chunk, Grid::over(&mut [], 0, width)));
            return Ok(());
        }
        let mut spare_starts = scratch::filled(chunks + 1, 0)?;
        for chunk in 1..chunks {
            spare_starts[chunk + 1] = spare_starts[chunk] + self.inherited(chunk).count();
        }
        let mut spare_cells = scratch::filled(spare_starts[chunks].saturating_mul(width), T::ZERO)?;
        let spares = Grid::over(&mut spare_cells, spare_starts[chunks], width);
        let spare =
            |chunk: usize| spares.block(spare_starts[chunk]..spare_starts[chunk + 1], 0..width);
        pool::run(chunks, &|chunk| sum_chunk(chunk, spare(chunk)));
        with_simd!(|simd| for chunk in 1..chunks {
            for (level, node) in (0..spare(chunk).rows()).rev().zip(self.inherited(chunk)) {
                rows::accumulate(simd, d_weight.row(node), &[T::ONE], spare(chunk), &[level]);
            }
        });
        Ok(())
    }

    /// The nodes that a chunk's first sample shares with the sample before it, up to the root.
    fn inherited(&self, chunk: usize) -> impl Iterator<Item = usize> {
        let [before, first] = [1, 0].map(|back| self.class(self.order[chunk * CHUNK - back]));
        let common = self.shape.path_len(before).min(self.shape.path_len(first));
        let top = |class| self.shape.path(class).skip(self.shape.path_len(class) - common);
        top(before).zip(top(first)).filter(|(a, b)| a.node == b.node).map(|(step, _)| step.node)
    }

    /// Climbs a chunk's paths level by level. Row `level` of `spare`, if there is one, stands in for
    /// the first sample's node that far below the root.
    #[inline(always)]
    fn sum_by_node<T: Real, S: Simd>(
        &self,
        simd: S,
        positions: std::ops::Range<usize>,
        d_weight: Grid<T>,
        spare: Grid<T>,
        t: Grid<T>,
        input: Grid<T>,
    ) {
        let count = positions.len().min(CHUNK);
        let [mut samples, mut lens, mut nodes] = [[0; CHUNK]; 3];
        for (k, position) in positions.enumerate() {
            samples[k] = self.sample(position);
            let class = self.class(samples[k]);
            (lens[k], nodes[k]) = (self.shape.path_len(class), self.shape.above_class(class).node);
        }
        let mut factors = [T::ZERO; CHUNK];
        for level in (0..lens.into_iter().fold(0, usize::max)).rev() {
            let mut start = 0;
            while start < count {
                if lens[start] <= level {
                    start += 1;
                    continue;
                }
                let (node, mut end) = (nodes[start], start);
                let parent = self.shape.above_node(node).node;
                while end < count && lens[end] > level && nodes[end] == node {
                    factors[end] = t.get(samples[end], lens[end] - 1 - level);
                    nodes[end] = parent;
                    end += 1;
                }
                let inherited = start == 0 && level < spare.rows();
                let sum: Row<T> = if inherited { spare.row(level) } else { d_weight.row(node) };
                rows::accumulate(simd, sum, &factors[start..end], input, &samples[start..end]);
                start = end;
            }
        }
    }
}
