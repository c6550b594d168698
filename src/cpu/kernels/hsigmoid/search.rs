//! The most probable classes, by best-first search.
//!
//! A path only loses probability on its way down. So when the best entry of the frontier is a class,
//! nothing under any other entry can beat it, and the search is exact.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::base::error::{Result, require};
use crate::base::tree::{Child, Step, Tree};
use crate::cpu::engines::parallel;
use crate::cpu::engines::picked_rows::{self, Picked};
use crate::cpu::grid::{Grid, GridMut, IndicesMut, RowMut, Whole};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::platform::scratch::{List, Scratch};
use crate::cpu::simd::Real;

/// A binary heap of what the search has reached, which a small call keeps on the stack.
///
/// A cost -ln P is never negative, so its bits order as it does, with NaN last. On a tie nodes go before
/// classes, which lets the lower class win wherever it hangs.
struct Frontier(List<u128, 4096>);

impl Frontier {
    const IS_CLASS: u64 = 1 << 63;

    /// Returns `None` if memory runs out.
    fn push(&mut self, cost: f64, child: Child) -> Option<()> {
        let member = match child {
            Child::Node(node) => node as u64,
            Child::Class(class) => class as u64 | Self::IS_CLASS,
        };
        let mut at = self.0.values().len();
        self.0.reserve(at + 1).ok()?;
        self.0.push(u128::from(cost.abs().to_bits()) << 64 | u128::from(member));
        let heap = self.0.values();
        while at > 0 && heap[at] < heap[(at - 1) / 2] {
            heap.swap(at, (at - 1) / 2);
            at = (at - 1) / 2;
        }
        Some(())
    }

    fn pop(&mut self) -> Option<(f64, Child)> {
        let heap = self.0.values();
        let last = heap.len().checked_sub(1)?;
        let least = heap[0];
        heap[0] = heap[last];
        self.0.truncate(last);
        let (mut at, heap) = (0, self.0.values());
        while let left = 2 * at + 1
            && left < heap.len()
            && let lesser = left + usize::from(heap[(left + 1).min(heap.len() - 1)] < heap[left])
            && heap[lesser] < heap[at]
        {
            heap.swap(at, lesser);
            at = lesser;
        }
        let number = (least as u64 & !Self::IS_CLASS) as usize;
        let child = if least as u64 & Self::IS_CLASS == 0 { Child::Node } else { Child::Class };
        Some((f64::from_bits((least >> 64) as u64), child(number)))
    }
}

pub fn top_k<T: Real>(
    classes: IndicesMut,
    log_probs: Option<GridMut<T>>,
    tree: &Tree,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let (batch, k @ 1..) = (input.rows(), classes.cols()) else { return Ok(()) };
    // A frontier may fail to grow halfway, so the outputs are written last.
    let (mut best, mut costs) = (Scratch::<_, 2048>::new(), Scratch::<_, 2048>::new());
    let best = GridMut::over(best.zeroed(batch * k)?, batch, k);
    let costs = GridMut::over(costs.zeroed(batch * k)?, batch, k);
    let had_memory = AtomicBool::new(true);
    let work = k * tree.depth().min(32) * (input.cols() * size_of::<T>() + 2048);
    let views = ((best, costs, input), Whole((weight, bias)));
    parallel::for_rows(views, batch, work, |_, ((best, costs, input), Whole((weight, bias)))| {
        let mut frontier = Frontier(List::new());
        for sample in 0..input.rows() {
            let logit = |node| {
                let mut dot = [T::ZERO];
                with_simd!(|simd| picked_rows::dots(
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
    require!(
        had_memory.into_inner(),
        Memory,
        "cannot allocate for the search; expected more free memory"
    );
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
    best: RowMut<i64>,
    costs: RowMut<f64>,
    frontier: &mut Frontier,
    tree: &Tree,
    logit: &dyn Fn(usize) -> f64,
) -> Option<()> {
    frontier.0.truncate(0);
    let (mut cost, mut child, mut found) = (0.0, Child::Node(tree.top_down(0)), 0);
    while found < best.len() {
        match child {
            Child::Class(class) => {
                best.set(found, class as i64);
                costs.set(found, cost);
                found += 1;
            }
            Child::Node(node) => {
                let z = logit(node);
                let likelier = cost + (-z.abs()).exp().ln_1p();
                for (bit, against) in [(false, z), (true, -z)] {
                    let cost: f64 = likelier + against.max(0.0);
                    frontier.push(cost, tree.below(Step { node, bit }))?;
                }
            }
        }
        let Some(next) = frontier.pop() else { break };
        (cost, child) = next;
    }
    Some(())
}
