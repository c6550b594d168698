//! Hierarchical softmax, over the same loops as the bit-code products.

mod log_probs;
mod nodes;
mod search;

pub use log_probs::log_probs;
pub use nodes::nodes;
pub use search::top_k;

use crate::base::error::Result;
use crate::base::tree::Tree;
use crate::cpu::engines::paths::{Factors, Paths, STRETCH, Stretch, Wanted, WeightGradient};
use crate::cpu::engines::picked_rows;
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::grid::{Grid, GridMut, Indices};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{Real, Simd, Vector, for_vectors, math};

/// e^-|z| and ln(1 + e^-|z|), from which both branches' probabilities follow without overflow.
#[inline(always)]
fn tail<T: Real, S: Simd>(z: Vector<T, S>) -> (Vector<T, S>, Vector<T, S>) {
    let e = math::exp_nonpositive(-z.abs());
    // The second term restores what rounding 1 + e lost, and carries a NaN.
    let rounded = e + 1.0;
    (e, math::log_normal(rounded, z.constant(0.0)) + (e - (rounded - 1.0)))
}

pub fn loss<T: Real>(
    loss: GridMut<T>,
    saved: Option<GridMut<T>>,
    tree: &Tree,
    labels: Indices,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let paths = Paths::by_leaf(tree, labels, weight.row_bytes())?;
    let by_step = saved.map(GridMut::read_only);
    let wanted = Wanted { by_sample: input, by_node: weight, by_step };
    let some_samples = |samples: &[usize]| {
        let [mut logits, mut signs] = [[T::ZERO; STRETCH]; 2];
        let mut so_far = T::ZERO;
        with_simd!(|simd| {
            paths.for_stretches(samples, wanted, #[inline(always)] |stretch| {
            let Stretch { sample, first_step, steps_left, nodes, bits } = stretch;
            picked_rows::dots(simd, &mut logits, input.row(sample), nodes);
            let nodes = nodes.picks;
            for (k, &node) in nodes.iter().enumerate() {
                logits[k] += bias.map_or(T::ZERO, |bias| bias.get(0, node));
                signs[k] = [T::ONE, -T::ONE][(bits >> k & 1) as usize];
            }
            let saved = saved.map(|saved| saved.row(sample).slice(first_step..saved.cols()));
            let mut sum = Vector::zero(simd);
            for_vectors!(at: T, simd, 0..nodes.len() => {
                // The logit of the branch not taken: its softplus is the loss, and its sigmoid the slope.
                let sign = Vector::from_slice(simd, &signs[at.index..]);
                let z = Vector::from_slice(simd, &logits[at.index..]) * sign;
                let (e, log) = tail(z);
                sum = sum + at.padded(z.raise_to(0.0) + log, 0.0);
                if let Some(saved) = saved {
                    saved.store(at, sign * z.gt(0.0).select(1.0, e) / (e + 1.0));
                }
            });
            if let Some(saved) = saved.filter(|_| steps_left == 0) {
                for_vectors!(at: T, simd, nodes.len()..saved.len() => saved.store(at, Vector::zero(simd)));
            }
            so_far = sum.sum_lanes() + if first_step == 0 { T::ZERO } else { so_far };
            loss.set(sample, 0, so_far);
        })
        });
    };
    // SAFETY: a sample writes its own rows of the outputs, which `ops` keeps apart from the inputs.
    unsafe { paths.in_parallel(some_samples) };
    Ok(())
}

pub fn grad<T: Real>(
    [d_input, d_weight, d_bias]: [Option<GridMut<T>>; 3],
    tree: &Tree,
    labels: Indices,
    [input, weight, saved]: [Grid<T>; 3],
    d_loss: Option<Grid<T>>,
    scale: f64,
) -> Result<()> {
    let paths = Paths::by_leaf(tree, labels, weight.row_bytes())?;
    let of_weight = d_weight.map(|_| WeightGradient::new(&paths, input.cols())).transpose()?;
    let mut scratch = ScatterMemory::new();
    let d_bias =
        d_bias.map(|d_bias| scratch.for_cells(d_bias, saved.rows() * saved.cols())).transpose()?;
    let factors = Factors { cells: saved, by_sample: d_loss, scale: T::of(scale) };
    // The input's gradient goes first, because the weight's may be the weight itself.
    if let Some(d_input) = d_input {
        paths.grad_input(d_input, factors, weight);
    }
    if let Some((d_weight, gradient)) = d_weight.zip(of_weight) {
        gradient.add_to(d_weight, factors, input);
    }
    if let Some(d_bias) = d_bias {
        paths.grad_bias(d_bias, factors);
    }
    Ok(())
}
