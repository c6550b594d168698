//! A batch of labels as paths through a tree, and the three products along those paths.
//!
//! Step 0 of a path is at the leaf's parent and the last is at the root.

use std::ops::Range;

use super::grid::{Grid, Indices};
use super::isa::with_simd;
use super::pool::{self, PARALLEL_WORK};
use super::real::Real;
use super::vector::Simd;
use super::{rows, scratch};
use crate::error::Result;
use crate::tree::{Leaf, Step, Tree};

/// Steps of one path that are handled at once; longer paths go in several stretches.
pub const STRETCH: usize = 32;

/// Samples in one task of the weight gradient. Their inputs stay in the cache for every level.
const CHUNK: usize = 64;

/// How much of a row to ask for ahead of its use. The hardware fetches the rest.
const PREFETCH_BYTES: usize = 512;

/// How many nodes ahead the weight gradient asks for rows.
const RUNS_AHEAD: usize = 3;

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
}

/// Consecutive steps of one sample's path.
pub struct Stretch<'a> {
    pub sample: usize,
    pub first_step: usize,
    pub nodes: &'a [usize],
    /// Bit `k` is the side that the path takes at `nodes[k]`.
    pub bits: u32,
    pub ends_path: bool,
}

pub struct Paths<'a> {
    tree: &'a Tree,
    labels: Indices,
    /// The work of one sample in a product.
    work: usize,
    /// The samples by rank, so that neighbours share nodes. Empty for a small call.
    order: Vec<usize>,
}

impl<'a> Paths<'a> {
    pub fn new<T: Real>(tree: &'a Tree, labels: Indices, weight: Grid<T>) -> Result<Self> {
        let work = tree.depth().min(STRETCH) * (weight.cols() * size_of::<T>() + 64);
        let mut paths = Self { tree, labels, work, order: Vec::new() };
        if labels.len().saturating_mul(work) >= PARALLEL_WORK {
            paths.order = paths.samples_by_rank()?;
        }
        Ok(paths)
    }

    /// A stable radix sort, as comparisons would take a tenth of a product's time.
    fn samples_by_rank(&self) -> Result<Vec<usize>> {
        const MAX_DIGIT_BITS: u32 = 10;
        let len = self.labels.len();
        let (mut ranks, mut order) = (scratch::reserved(len)?, scratch::reserved(len)?);
        ranks.extend((0..len).map(|sample| self.leaf(sample).rank));
        order.extend(0..len);
        let mut sorted = scratch::filled(len, 0)?;
        let least = ranks.iter().fold(usize::MAX, |least, &rank| least.min(rank));
        let bits =
            usize::BITS - ranks.iter().fold(1, |bits, rank| bits | (rank - least)).leading_zeros();
        let digit_bits = bits.div_ceil(bits.div_ceil(MAX_DIGIT_BITS));
        for shift in (0..bits).step_by(digit_bits as usize) {
            let digit = |rank: usize| (rank - least) >> shift & ((1 << digit_bits) - 1);
            let starts = &mut [0; 1 << MAX_DIGIT_BITS][..1 << digit_bits];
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
    fn leaf(&self, sample: usize) -> Leaf {
        self.tree.leaf(self.labels.checked(sample))
    }

    #[inline(always)]
    fn sample(&self, position: usize) -> usize {
        self.order.get(position).copied().unwrap_or(position)
    }

    /// Shares out the batch, as ranges for `for_stretches`.
    #[inline(always)]
    pub fn in_parallel(&self, body: impl Fn(Range<usize>) + Sync) {
        pool::for_ranges(self.labels.len(), self.work, body);
    }

    /// Visits each stretch of each sample, from the leaf up. `by_sample` and `by_node` are the
    /// matrices whose rows the visitor will want.
    #[inline(always)]
    pub fn for_stretches<T: Real>(
        &self,
        positions: Range<usize>,
        [by_sample, by_node]: [Grid<T>; 2],
        mut visit: impl FnMut(Stretch<'_>),
    ) {
        let mut nodes = [0; STRETCH];
        for position in positions {
            if let Some(&next) = self.order.get(position + 1) {
                self.prefetch(next, by_sample, by_node);
            }
            let sample = self.sample(position);
            let Leaf { first: mut step, path_len, .. } = self.leaf(sample);
            for first_step in (0..path_len).step_by(STRETCH) {
                let (nodes, mut bits) = (&mut nodes[..STRETCH.min(path_len - first_step)], 0);
                for (k, node) in nodes.iter_mut().enumerate() {
                    (*node, bits) = (step.node, bits | u32::from(step.bit) << k);
                    step = self.tree.above(step.node);
                }
                visit(Stretch {
                    sample,
                    first_step,
                    nodes,
                    bits,
                    ends_path: path_len <= first_step + STRETCH,
                });
            }
        }
    }

    /// Asks for the rows that a sample is unlikely to share with its neighbour.
    #[inline(always)]
    fn prefetch<T: Real>(&self, sample: usize, by_sample: Grid<T>, by_node: Grid<T>) {
        let cells = by_node.cols().min(PREFETCH_BYTES / size_of::<T>());
        by_sample.row(sample).first(cells).prefetch();
        let Leaf { first: mut step, path_len, .. } = self.leaf(sample);
        for _ in 0..path_len.saturating_sub(self.order.len().ilog2() as usize) {
            by_node.row(step.node).first(cells).prefetch();
            step = self.tree.above(step.node);
        }
    }

    /// `t[i][step] += ⟨weight[node], input[i]⟩`
    pub fn forward<T: Real>(&self, t: Grid<T>, weight: Grid<T>, input: Grid<T>) {
        self.in_parallel(|positions| {
            let mut dots = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                positions,
                [input, weight],
                #[inline(always)]
                |stretch| {
                    let Stretch { sample, first_step, nodes, .. } = stretch;
                    rows::dots(simd, &mut dots, input.row(sample), weight, nodes);
                    let t = t.row(sample).slice(first_step..first_step + nodes.len());
                    for (step, &dot) in dots[..t.len()].iter().enumerate() {
                        t.set(step, t.get(step) + dot);
                    }
                }
            ));
        });
    }

    /// `d_input[i] += Σ factor(i, step) · weight[node]`
    pub fn grad_input<T: Real>(&self, d_input: Grid<T>, factors: Factors<T>, weight: Grid<T>) {
        self.in_parallel(|positions| {
            let mut scaled = [T::ZERO; STRETCH];
            with_simd!(|simd| self.for_stretches(
                positions,
                [d_input, weight],
                #[inline(always)]
                |stretch| {
                    let Stretch { sample, first_step, nodes, .. } = stretch;
                    let cells =
                        factors.cells.row(sample).slice(first_step..first_step + nodes.len());
                    let scale = factors.of_sample(sample);
                    for (step, factor) in scaled[..cells.len()].iter_mut().enumerate() {
                        *factor = scale * cells.get(step);
                    }
                    rows::accumulate(simd, d_input.row(sample), &scaled, weight, nodes);
                }
            ));
        });
    }

    /// Allocates what `grad_weight` needs, so that a caller can do so before it writes anything.
    pub fn spare_rows<T: Real>(&self, width: usize) -> Result<SpareRows<T>> {
        let chunks = self.order.len().div_ceil(CHUNK);
        let mut ends = scratch::filled(chunks, 0)?;
        for chunk in 1..chunks {
            ends[chunk] = ends[chunk - 1] + self.inherited(chunk).count();
        }
        let cells =
            scratch::filled(ends.last().map_or(0, |&rows| width.saturating_mul(rows)), T::ZERO)?;
        Ok(SpareRows { ends, cells })
    }

    /// `d_weight[node] += Σ factor(i, step) · input[i]`, over the samples that pass the node.
    ///
    /// In rank order those samples are consecutive, so each node is one register-blocked sum. A node
    /// whose samples began in an earlier chunk is summed into a spare row instead, and the spare rows
    /// are added in order afterwards. No row has two writers, and no sum depends on the threads.
    pub fn grad_weight<T: Real>(
        &self,
        d_weight: Grid<T>,
        factors: Factors<T>,
        input: Grid<T>,
        spare: SpareRows<T>,
    ) {
        let (batch, width, SpareRows { ends, mut cells }) = (input.rows(), input.cols(), spare);
        let spares = Grid::over(&mut cells, ends.last().copied().unwrap_or(0), width);
        let spare = |chunk: usize| match ends.get(chunk.wrapping_sub(1)) {
            Some(&start) => spares.block(start..ends[chunk], 0..width),
            None => spares.block(0..0, 0..width),
        };
        let sum_chunk = |chunk| {
            let positions = pool::piece(chunk, CHUNK, batch);
            with_simd!(|simd| self.sum_by_node(
                simd,
                positions,
                d_weight,
                spare(chunk),
                factors,
                input
            ));
        };
        if self.order.is_empty() {
            return (0..batch.div_ceil(CHUNK)).for_each(sum_chunk);
        }
        pool::run(ends.len(), &sum_chunk);
        with_simd!(|simd| for chunk in 1..ends.len() {
            for (level, node) in (0..spare(chunk).rows()).rev().zip(self.inherited(chunk)) {
                rows::accumulate(simd, d_weight.row(node), &[T::ONE], spare(chunk), &[level]);
            }
        });
    }

    /// The nodes that a chunk's first sample shares with the sample before it, up to the root.
    fn inherited(&self, chunk: usize) -> impl Iterator<Item = usize> {
        let [before, first] =
            [1, 0].map(|back| self.labels.checked(self.order[chunk * CHUNK - back]));
        let path_len = |class| self.tree.leaf(class).path_len;
        let common = path_len(before).min(path_len(first));
        let top = |class| self.tree.path(class).skip(path_len(class) - common);
        top(before).zip(top(first)).filter(|(a, b)| a.node == b.node).map(|(step, _)| step.node)
    }

    /// Climbs a chunk's paths level by level. Row `level` of `spare`, if there is one, stands in for
    /// the first sample's node that far below the root.
    #[inline(always)]
    fn sum_by_node<T: Real, S: Simd>(
        &self,
        simd: S,
        positions: Range<usize>,
        d_weight: Grid<T>,
        spare: Grid<T>,
        factors: Factors<T>,
        input: Grid<T>,
    ) {
        let count = positions.len().min(CHUNK);
        let [mut samples, mut lens, mut nodes] = [[0; CHUNK]; 3];
        let [mut scales, mut scaled] = [[T::ZERO; CHUNK]; 2];
        for (k, position) in positions.enumerate() {
            let (sample, leaf) = (self.sample(position), self.leaf(self.sample(position)));
            (samples[k], lens[k], nodes[k]) = (sample, leaf.path_len, leaf.first.node);
            scales[k] = factors.of_sample(sample);
        }
        // The samples that reach a level, and each run of them that shares a node.
        let [mut picks, mut run_starts, mut run_nodes] = [[0; CHUNK + 1]; 3];
        for level in (0..lens.into_iter().fold(0, usize::max)).rev() {
            let (mut picked, mut runs, mut last_node) = (0, 0, usize::MAX);
            for k in (0..count).filter(|&k| lens[k] > level) {
                scaled[picked] = scales[k] * factors.cells.get(samples[k], lens[k] - 1 - level);
                (picks[picked], run_starts[runs], run_nodes[runs]) = (samples[k], picked, nodes[k]);
                // No branch: where a run ends cannot be predicted.
                runs += usize::from(nodes[k] != last_node);
                (picked, last_node, nodes[k]) =
                    (picked + 1, nodes[k], self.tree.above(nodes[k]).node);
            }
            run_starts[runs] = picked;
            for run in 0..runs {
                if run + RUNS_AHEAD < runs {
                    d_weight
                        .row(run_nodes[run + RUNS_AHEAD])
                        .first(d_weight.cols().min((2 * PREFETCH_BYTES) / size_of::<T>()))
                        .prefetch();
                }
                let inherited = run == 0 && level < spare.rows();
                let sum = if inherited { spare.row(level) } else { d_weight.row(run_nodes[run]) };
                let terms = run_starts[run]..run_starts[run + 1];
                rows::accumulate(simd, sum, &scaled[terms.clone()], input, &picks[terms]);
            }
        }
    }
}

/// Zeroed rows for the nodes that each chunk of samples shares with the one before.
pub struct SpareRows<T> {
    /// Where each chunk's rows end.
    ends: Vec<usize>,
    cells: Vec<T>,
}

/// `d_bias[node] += Σ factor(i, step)`, on one thread and in the samples' order, as in Paddle.
#[inline(always)]
pub fn grad_bias<T: Real, P: Iterator<Item = Step>>(
    d_bias: Grid<T>,
    factors: Factors<T>,
    path: impl Fn(usize) -> P,
) {
    let d_bias = d_bias.row(0);
    for sample in 0..factors.cells.rows() {
        let (cells, scale) = (factors.cells.row(sample), factors.of_sample(sample));
        for (col, step) in (0..cells.len()).zip(path(sample)) {
            d_bias.set(step.node, d_bias.get(step.node) + scale * cells.get(col));
        }
    }
}
