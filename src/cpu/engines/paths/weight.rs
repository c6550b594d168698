//! The weight's gradient, which threads share without races and without changing a bit.
//!
//! In the order of their leaves, the samples under a node are consecutive. The batch is cut into chunks,
//! and a node's row belongs to the first chunk that passes it. Later chunks inherit the node: they sum
//! into a spare row, and the spare rows are added in order afterwards.

use super::{Factors, Paths, STRETCH, Stretch, Wanted};
use crate::base::allocate;
use crate::base::error::Result;
use crate::cpu::engines::parallel;
use crate::cpu::engines::picked_rows::{self, Picked};
use crate::cpu::grid::{Grid, GridMut, Writable};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::Heap;
use crate::cpu::simd::{Compensated, Real, for_vectors};

/// Samples in one chunk: about ten times the nodes that it inherits.
const CHUNK: usize = 128;

/// All the memory that the gradient needs, so that a caller can allocate before it writes anything.
pub struct WeightGradient<'a, T> {
    paths: &'a Paths<'a>,
    /// The nodes that each chunk inherits, up to the root.
    inherited: Vec<usize>,
    /// Where each chunk's end.
    ends: Vec<usize>,
    /// A row of zeros for each of them.
    spare: Heap<T>,
}

impl<'a, T: Real> WeightGradient<'a, T> {
    /// `paths` come from [`Paths::by_leaf`].
    pub fn new(paths: &'a Paths<'a>, width: usize) -> Result<Self> {
        assert_eq!(paths.is_large(), !paths.order.is_empty());
        let (order, chunks) = (&paths.order, paths.order.len().div_ceil(CHUNK));
        let seams =
            (1..chunks).map(|chunk| shared(paths, order[chunk * CHUNK - 1], order[chunk * CHUNK]));
        let mut inherited = allocate::reserved(seams.clone().map(Iterator::count).sum())?;
        let mut ends = allocate::filled(chunks, 0)?;
        for (end, nodes) in ends.iter_mut().skip(1).zip(seams) {
            inherited.extend(nodes);
            *end = inherited.len();
        }
        let spare = Heap::zeroed(width.saturating_mul(inherited.len()))?;
        Ok(Self { paths, inherited, ends, spare })
    }

    /// `d_weight[node] += Σ factor(i, step) · input[i]`, over the samples that pass the node.
    pub fn add_to(mut self, d_weight: GridMut<T>, factors: Factors<T>, input: Grid<T>) {
        let spare = GridMut::over(self.spare.cells(), self.inherited.len(), input.cols());
        let Self { paths, ref inherited, ref ends, .. } = self;
        let wanted = Wanted { by_sample: input, by_node: d_weight, by_step: Some(factors.cells) };
        let add_samples = |samples: &[usize], inherited: &[usize], spare: GridMut<T>| {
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
                    picked_rows::spread(simd, Picked { picks, ..stretch.nodes }, factors, x);
                    if own < factors.len() {
                        picked_rows::spread(
                            simd,
                            Picked::of(spare, &spare_rows[own..factors.len()]),
                            &factors[own..],
                            x,
                        );
                    }
                }
            ));
        };
        if !paths.is_large() {
            // SAFETY: a job that is not large stays on this thread.
            return unsafe { paths.in_parallel(|samples| add_samples(samples, &[], spare)) };
        }
        let add_chunk = |chunk| {
            let samples = &paths.order[parallel::piece(chunk, CHUNK, paths.order.len())];
            let rows = ends[chunk.saturating_sub(1)]..ends[chunk];
            add_samples(samples, &inherited[rows.clone()], spare.row_range(rows));
        };
        // SAFETY: a chunk writes its own spare rows, and those of the nodes that it is the first to pass.
        unsafe { parallel::run_unchecked(ends.len(), paths.work, &add_chunk) };
        with_simd!(|simd| for chunk in 1..ends.len() {
            let later = ends[chunk]..ends.get(chunk + 1).copied().unwrap_or(ends[chunk]);
            let mut later = later.rev();
            for row in (ends[chunk - 1]..ends[chunk]).rev() {
                // If the next chunk inherits the node too, its row carries the rounding error on.
                let carry = later.next().filter(|&next| inherited[next] == inherited[row]);
                let (total, part) = (d_weight.row(inherited[row]), spare.row(row));
                for_vectors!(at: T, simd, 0..total.len() => {
                    let Compensated { sum, error } = Compensated::settled(total.load(at), part.load(at));
                    total.store(at, sum);
                    if let Some(next) = carry {
                        spare.row(next).store(at, spare.row(next).load(at) + error);
                    }
                });
            }
        });
    }
}

/// The nodes that two samples share, up to the root.
fn shared(paths: &Paths<'_>, a: usize, b: usize) -> impl Iterator<Item = usize> {
    let common = paths.leaf(a).path_len.min(paths.leaf(b).path_len);
    let top = |sample| {
        paths.tree.path(paths.labels.checked(sample)).skip(paths.leaf(sample).path_len - common)
    };
    top(a).zip(top(b)).filter(|(a, b)| a.node == b.node).map(|(step, _)| step.node)
}

/// How many of a stretch's nodes come before the inherited ones. Those get their `spare_rows`.
#[inline(always)]
fn own_nodes<T>(
    stretch: &Stretch<'_, T, Writable>,
    inherited: &[usize],
    spare_rows: &mut [usize],
) -> usize {
    let (nodes, mut row) =
        (stretch.nodes.picks, inherited.len().saturating_sub(stretch.steps_left));
    let mut own = nodes.len();
    while own > 0 && row > 0 && nodes[own - 1] == inherited[row - 1] {
        (own, row) = (own - 1, row - 1);
        spare_rows[own] = row;
    }
    own
}
