//! One frame of the forward and backward passes through a hidden Markov model, for many sequences at
//! once. Each matrix has a column for each sequence, so the lanes of a vector share an arc.

use std::ops::Range;

use crate::base::error::Result;
use crate::cpu::engines::parallel::{self, Cut};
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::engines::{fold, workspace};
use crate::cpu::grid::{Grid, GridMut, Indices, Views, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::line_cells;
use crate::cpu::simd::{At, Simd, Vector, for_blocks};

/// A row for each arc: its probability, and then its label and the state at its other end.
pub type Arcs<'a> = (Grid<'a, f32>, Grid<'a, i32>);

/// What a pass reads: the arcs, the likelihood of each label, and each state's value in the frame beside.
type Inputs<'a> = (Arcs<'a>, [Grid<'a, f32>; 2]);

/// Σ probability · likelihood · value over some arcs, for `N` vectors of sequences. `visit` sees each
/// arc's label and terms.
#[inline(always)]
fn sum_arcs<S: Simd, const N: usize>(
    ((weights, ends), [likelihoods, values]): Inputs,
    arcs: Range<usize>,
    first: At<f32, S>,
    mut visit: impl FnMut(usize, [Vector<f32, S>; N]),
) -> [Vector<f32, S>; N] {
    let cols = first.index..first.index + N * first.count;
    let (likelihoods, values) = (likelihoods.col_range(cols.clone()), values.col_range(cols));
    let (weights, ends) = (weights.block(arcs.clone(), 0..1), ends.block(arcs.clone(), 0..2));
    fold::sums_over(
        first.simd,
        0..arcs.len(),
        #[inline(always)]
        |arc, sums: &mut [_; N]| {
            let (label, weight) =
                (ends.get(arc, 0) as usize, Vector::splat(first.simd, weights.get(arc, 0)));
            let (likelihoods, values) =
                (likelihoods.row(label), values.row(ends.get(arc, 1) as usize));
            let mut terms = [weight; N];
            for vector in 0..N {
                let at = first.moved_to(vector * first.count);
                terms[vector] = values.load(at) * weight * likelihoods.load(at);
                sums[vector] = sums[vector] + terms[vector];
            }
            visit(label, terms);
        },
    )
}

/// One more than the greatest label and state of the arcs in use. A negative one counts as huge.
pub fn extents(ranges: Indices, ends: Grid<i32>) -> [usize; 2] {
    let used = (0..ranges.len()).map(|state| ranges.range(state)).filter(|arcs| !arcs.is_empty());
    let Some(arcs) = used.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)) else {
        return [0; 2];
    };
    let ends = ends.block(arcs, 0..2);
    let widen = |most: [u32; 2], arc| [0, 1].map(|k| most[k].max(ends.get(arc, k) as u32));
    (0..ends.rows()).fold([0; 2], widen).map(|most| most as usize + 1)
}

/// The work of one state.
fn work(states: GridMut<f32>, (weights, _): Arcs) -> usize {
    (2 + 2 * weights.rows() / states.rows().max(1)) * states.row_bytes()
}

pub fn forward(
    alpha: GridMut<f32>,
    ranges: Indices,
    [weights, likelihoods, before, scales]: [Grid<f32>; 4],
    ends: Grid<i32>,
) -> Result<()> {
    let inputs = ((weights, ends), [likelihoods, before]);
    let views = (alpha, ranges, Whole((inputs, scales.row(0))));
    parallel::for_rows(views, alpha.rows(), work(alpha, inputs.0), |_, views| {
        with_simd!(|simd| {
            let (alpha, ranges, Whole((inputs, scales))) = views;
            for state in 0..alpha.rows() {
                for_blocks!(first: [f32; N: while 4, if 2], simd, alpha.cols() => {
                    let sums = sum_arcs::<_, N>(inputs, ranges.range(state), first, |_, _| {});
                    for (vector, sum) in sums.into_iter().enumerate() {
                        let at = first.moved_to(first.index + vector * first.count);
                        alpha.row(state).store(at, sum / scales.load(at));
                    }
                });
            }
        });
    });
    Ok(())
}

/// Arcs of many states share a label, so threads take sequences and not states.
pub fn backward(
    [beta, occupancy]: [GridMut<f32>; 2],
    ranges: Indices,
    [weights, likelihoods, after, scales, alpha]: [Grid<f32>; 5],
    ends: Grid<i32>,
) -> Result<()> {
    let (len @ 1.., line) = (beta.cols(), line_cells::<f32>()) else { return Ok(()) };
    let lines = len.div_ceil(line);
    let threads =
        workspace::threads_for(lines, 2 * beta.rows() * work(beta, (weights, ends)) / lines);
    let across = Cut { len, step: lines.div_ceil(threads) * line };
    let labels = (0..beta.rows())
        .flat_map(|state| ranges.range(state))
        .map(|arc| Some(ends.get(arc, 0) as usize));
    let (mut memory, terms) =
        (ScatterMemory::new(), (0..beta.rows()).map(|state| ranges.range(state).len()).sum());
    let (spills, sides) = memory.for_rows(labels, terms, [occupancy.rows(), len])?;
    let views = (
        [beta, occupancy, sides],
        [likelihoods, after, scales, alpha],
        Whole(((weights, ends), ranges)),
    );
    parallel::for_each_tile(views, Cut::NONE, across, parallel::MUCH_WORK, &|_, _, views| {
        let ([beta, occupancy, sides], [likelihoods, after, scales, alpha], Whole((arcs, ranges))) =
            views;
        with_simd!(move |simd| for_blocks!(first: [f32; N: while 4, if 2], simd, beta.cols() => {
            let cols = first.index..first.index + N * first.count;
            let at = |vector: usize| first.moved_to(vector * first.count);
            let [beta, occupancy, sides] = [beta, occupancy, sides].cut_cols(cols.clone());
            let (scales, alpha) = (scales.row(0).slice(cols.clone()), alpha.col_range(cols));
            let (mut spills, mut added) = (spills, 0);
            for state in 0..beta.rows() {
                let mut shares = [Vector::zero(simd); N];
                for (vector, share) in shares.iter_mut().enumerate() {
                    *share = alpha.row(state).load(at(vector)) / scales.load(at(vector));
                }
                let (inputs, arcs) = ((arcs, [likelihoods, after]), ranges.range(state));
                let sums = sum_arcs::<_, N>(inputs, arcs, first, #[inline(always)] |label, terms| {
                    let row = occupancy.row(label);
                    spills.before(simd, added, row, sides);
                    added += 1;
                    for vector in 0..N {
                        row.store(at(vector), terms[vector].mul_add(shares[vector], row.load(at(vector))));
                    }
                });
                for (vector, sum) in sums.into_iter().enumerate() {
                    beta.row(state).store(at(vector), sum / scales.load(at(vector)));
                }
            }
        }));
        spills.finish(sides, |_, label| occupancy.row(label));
    });
    Ok(())
}
