//! The most probable classes, by best-first search.
//!
//! A path only loses probability on its way down. So when the best entry of the frontier is a class,
//! nothing under any other entry can beat it, and the search is exact.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::cpu::grid::{Grid, Indices, Row};
use crate::cpu::isa::with_simd;
use crate::cpu::real::Real;
use crate::cpu::rows::{self, Picked};
use crate::cpu::{pool, scratch};
use crate::error::{Result, require};
use crate::tree::{Child, Step, Tree};

/// The cost -ln P is never negative, so its bits order as it does, with NaN last. On a tie nodes go
/// before classes, which lets the lower class win wherever it hangs.
type Frontier = BinaryHeap<Reverse<(u64, Child)>>;

pub fn top_k<T: Real>(
    classes: Indices,
    log_probs: Option<Grid<T>>,
    tree: &Tree,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let (batch, k @ 1..) = (input.rows(), classes.cols()) else { return Ok(()) };
    // A frontier may fail to grow halfway, so the outputs are written last.
    let (mut best, mut costs) = (scratch::filled(batch * k, 0)?, scratch::filled(batch * k, 0.0)?);
    let (best, costs) = (Grid::over(&mut best, batch, k), Grid::over(&mut costs, batch, k));
    let had_memory = AtomicBool::new(true);
    let work = k * tree.depth().min(32) * (input.cols() * size_of::<T>() + 2048);
    pool::for_ranges(batch, work, |samples| {
        let mut frontier = Frontier::new();
        for sample in samples {
            let logit = |node| {
                let mut dot = [T::ZERO];
                with_simd!(|simd| rows::dots(
                    simd,
                    &mut dot,
                    input.row(sample),
                    Picked::of(weight, &[node])
                ));
                (dot[0] + bias.map_or(T::ZERO, |bias| bias.get(0, node))).to_f64()
            };
            if search(best.row(sample), costs.row(sample), &mut frontier, tree, &logit).is_none() {
                return had_memory.store(false, Relaxed);
            }
        }
    });
    require!(had_memory.into_inner(), Memory, "cannot allocate scratch memory for the search");
    for (sample, place) in (0..batch).flat_map(|sample| (0..k).map(move |place| (sample, place))) {
        classes.set_cell(sample, place, best.get(sample, place));
        if let Some(log_probs) = log_probs {
            log_probs.set(sample, place, T::of(-costs.get(sample, place)));
        }
    }
    Ok(())
}

/// Returns `None` if memory runs out.
fn search(
    best: Row<i64>,
    costs: Row<f64>,
    frontier: &mut Frontier,
    tree: &Tree,
    logit: &dyn Fn(usize) -> f64,
) -> Option<()> {
    frontier.clear();
    let (mut cost, mut child, mut found) = (0.0, Child::Node(tree.top_down(0)), 0);
    while found < best.len() {
        match child {
            Child::Class(class) => {
                best.set(found, class as i64);
                costs.set(found, cost);
                found += 1;
            }
            Child::Node(node) => {
                frontier.try_reserve(2).ok()?;
                let z = logit(node);
                let likelier = cost + (-z.abs()).exp().ln_1p();
                for (bit, against) in [(false, z), (true, -z)] {
                    let cost: f64 = likelier + against.max(0.0);
                    frontier.push(Reverse((cost.abs().to_bits(), tree.below(Step { node, bit }))));
                }
            }
        }
        let Some(Reverse(next)) = frontier.pop() else { break };
        (cost, child) = (f64::from_bits(next.0), next.1);
    }
    Some(())
}
