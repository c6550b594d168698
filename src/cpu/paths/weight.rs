//! The weight's gradient, which threads share without races and without changing a bit.
//!
//! In the order of their leaves, the samples under a node are consecutive. The batch is cut into chunks,
//! and a node's row belongs to the first chunk that passes it. Later chunks inherit the node: they sum
//! into a spare row, and the spare rows are added in order afterwards.

use super::{Factors, Paths, STRETCH, Stretch, Wanted, order};
use crate::cpu::grid::Grid;
use crate::cpu::isa::with_simd;
use crate::cpu::real::Real;
use crate::cpu::rows::{self, Picked};
use crate::cpu::{pool, scratch};
use crate::error::Result;

/// Samples in one chunk: ten times the nodes that it inherits, or more.
const CHUNK: usize = 128;

/// All the memory that the gradient needs, so that a caller can allocate before it writes anything.
pub struct WeightGradient<'a, T> {
    paths: Paths<'a>,
    /// Empty for a small call.
    order: Vec<usize>,
    /// The nodes that each chunk inherits, up to the root.
    inherited: Vec<usize>,
    /// Where each chunk's begin, and the last one's end.
    starts: Vec<usize>,
    /// A row of zeros for each of them.
    spare: Vec<T>,
}

impl<'a, T: Real> WeightGradient<'a, T> {
    pub fn new(paths: Paths<'a>, width: usize) -> Result<Self> {
        let [order, inherited, starts] = Default::default();
        let mut this = Self { paths, order, inherited, starts, spare: Vec::new() };
        if paths.is_large {
            this.order = order::exactly(paths)?;
            let chunks = this.order.len().div_ceil(CHUNK);
            let seams = (1..chunks).map(|chunk| {
                shared(paths, this.order[chunk * CHUNK - 1], this.order[chunk * CHUNK])
            });
            this.inherited = scratch::reserved(seams.clone().map(Iterator::count).sum())?;
            this.starts = scratch::filled(chunks + 1, 0)?;
            for (end, nodes) in this.starts[2..].iter_mut().zip(seams) {
                this.inherited.extend(nodes);
                *end = this.inherited.len();
            }
            this.spare = scratch::filled(width.saturating_mul(this.inherited.len()), T::ZERO)?;
        }
        Ok(this)
    }

    /// `d_weight[node] += Σ factor(i, step) · input[i]`, over the samples that pass the node.
    pub fn add_to(mut self, d_weight: Grid<T>, factors: Factors<T>, input: Grid<T>) {
        let spare = Grid::over(&mut self.spare, self.inherited.len(), input.cols());
        let Self { paths, ref order, ref inherited, ref starts, .. } = self;
        let wanted = Wanted { by_sample: input, by_node: d_weight, by_step: Some(factors.cells) };
        let add_samples = |samples: &[usize], inherited: &[usize], spare: Grid<T>| {
            let (mut room, mut spare_rows) = ([T::ZERO; STRETCH], [0; STRETCH]);
            with_simd!(|simd| paths.for_stretches(
                samples,
                wanted,
                #[inline(always)]
                |stretch| {
                    let (x, factors) =
                        (input.row(stretch.sample), factors.of_stretch(&stretch, &mut room));
                    let own = own_nodes(&stretch, inherited, &mut spare_rows);
                    let picks = &stretch.nodes.picks[..own];
                    rows::spread(simd, Picked { picks, ..stretch.nodes }, factors, x);
                    if own < factors.len() {
                        rows::spread(
                            simd,
                            Picked::of(spare, &spare_rows[own..factors.len()]),
                            &factors[own..],
                            x,
                        );
                    }
                }
            ));
        };
        if !paths.is_large {
            return paths.in_parallel(|samples| add_samples(samples, &[], spare));
        }
        pool::run(starts.len() - 1, &|chunk| {
            let (samples, rows) =
                (pool::piece(chunk, CHUNK, order.len()), starts[chunk]..starts[chunk + 1]);
            add_samples(&order[samples], &inherited[rows.clone()], spare.row_range(rows));
        });
        with_simd!(|simd| for (row, &node) in inherited.iter().enumerate() {
            let (sum, part) = (d_weight.row(node), spare.row(row));
            sum.write_with(
                simd,
                #[inline(always)]
                |at| sum.load(at) + part.load(at),
            );
        });
    }
}

/// The nodes that two samples share, up to the root.
fn shared(paths: Paths<'_>, a: usize, b: usize) -> impl Iterator<Item = usize> {
    let common = paths.leaf(a).path_len.min(paths.leaf(b).path_len);
    let top = |sample| {
        paths.tree.path(paths.labels.checked(sample)).skip(paths.leaf(sample).path_len - common)
    };
    top(a).zip(top(b)).filter(|(a, b)| a.node == b.node).map(|(step, _)| step.node)
}

/// How many of a stretch's nodes come before the inherited ones. Those get their `spare_rows`.
#[inline(always)]
fn own_nodes<T>(stretch: &Stretch<'_, T>, inherited: &[usize], spare_rows: &mut [usize]) -> usize {
    let (nodes, mut row) =
        (stretch.nodes.picks, inherited.len().saturating_sub(stretch.steps_left));
    let mut own = nodes.len();
    while own > 0 && row > 0 && nodes[own - 1] == inherited[row - 1] {
        (own, row) = (own - 1, row - 1);
        spare_rows[own] = row;
    }
    own
}
