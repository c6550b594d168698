//! Hierarchical softmax, over the same loops as the bit-code products.

mod search;

pub use search::top_k;

use super::gemm::gemm;
use super::grid::{Grid, Indices, Row};
use super::isa::with_simd;
use super::paths::{Factors, Paths, STRETCH, Stretch, Wanted, WeightGradient};
use super::real::Real;
use super::vector::{At, Simd, Vector, for_vectors};
use super::{math, pool, rows, scratch};
use crate::error::Result;
use crate::ops::gemm::Transpose;
use crate::ops::hsigmoid::Gradients;
use crate::tree::Tree;

/// e^-|z| and ln(1 + e^-|z|), from which both branches' probabilities follow without overflow.
#[inline(always)]
fn tail<T: Real, S: Simd>(z: Vector<T, S>) -> (Vector<T, S>, Vector<T, S>) {
    let e = math::exp_nonpositive(-z.abs());
    // The second term restores what rounding 1 + e lost, and carries a NaN.
    let rounded = e + 1.0;
    (e, math::log_normal(rounded, z.constant(0.0)) + (e - (rounded - 1.0)))
}

pub fn loss<T: Real>(
    loss: Grid<T>,
    saved: Option<Grid<T>>,
    tree: &Tree,
    labels: Indices,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let paths = Paths::by_leaf(tree, labels, weight)?;
    let wanted = Wanted { by_sample: input, by_node: weight, by_step: saved };
    paths.in_parallel(|samples| {
        let [mut logits, mut signs] = [[T::ZERO; STRETCH]; 2];
        let mut so_far = T::ZERO;
        with_simd!(|simd| paths.for_stretches(samples, wanted, #[inline(always)] |stretch| {
            let Stretch { sample, first_step, steps_left, nodes, bits } = stretch;
            rows::dots(simd, &mut logits, input.row(sample), nodes);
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
        }));
    });
    Ok(())
}

pub fn grad<T: Real>(
    outputs: Gradients,
    tree: &Tree,
    labels: Indices,
    [input, weight, saved]: [Grid<T>; 3],
    d_loss: Option<Grid<T>>,
    scale: f64,
) -> Result<()> {
    let paths = Paths::by_leaf(tree, labels, weight)?;
    let gradient = outputs.weight.map(|_| WeightGradient::new(&paths, input.cols())).transpose()?;
    let factors = Factors { cells: saved, by_sample: d_loss, scale: T::of(scale) };
    // The input's gradient goes first, because the weight's may be the weight itself.
    if let Some(d_input) = outputs.input {
        paths.grad_input(Grid::new(d_input), factors, weight);
    }
    if let Some((d_weight, gradient)) = outputs.weight.zip(gradient) {
        gradient.add_to(Grid::new(d_weight), factors, input);
    }
    if let Some(d_bias) = outputs.bias {
        paths.grad_bias(Grid::new(d_bias), factors);
    }
    Ok(())
}

/// One product gives every node's logit. Each row of it then becomes the classes' log-probabilities.
pub fn log_probs<T: Real>(
    out: Grid<T>,
    tree: &Tree,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let (batch, nodes) = (out.rows(), tree.nodes());
    let tasks =
        (batch * nodes * 128 / pool::PARALLEL_WORK).max(1).min(batch).min(pool::num_threads());
    let mut cells = scratch::filled(2 * tasks * nodes, T::ZERO)?;
    let branches = Grid::over(&mut cells, 2 * tasks, nodes);
    let has_product = batch > 0 && input.cols() > 0;
    if has_product {
        gemm(
            out.block(0..batch, 0..nodes),
            1.0,
            input,
            Transpose::No,
            weight,
            Transpose::Yes,
            0.0,
        )?;
    }
    pool::run(tasks, &|task| {
        let branches = branches.block(2 * task..2 * task + 2, 0..nodes);
        for out in pool::piece(task, batch.div_ceil(tasks), batch).map(|row| out.row(row)) {
            let terms = [has_product.then_some(out), bias.map(|bias| bias.row(0))];
            with_simd!(
                |simd| for_vectors!(at: T, simd, 0..nodes => log_branches(at, branches, terms))
            );
            for node in (1..nodes).map(|k| tree.top_down(k)) {
                let above = tree.above(node);
                let reached = branches.get(above.bit.into(), above.node);
                (0..2).for_each(|bit| branches.set(bit, node, branches.get(bit, node) + reached));
            }
            for class in 0..tree.classes() {
                let step = tree.leaf(class).first;
                out.set(class, branches.get(step.bit.into(), step.node));
            }
        }
    });
    Ok(())
}

/// Row `bit` of `branches` gets ln P(bit), for the logit that is the sum of `terms`.
#[inline(always)]
fn log_branches<T: Real, S: Simd>(at: At<T, S>, branches: Grid<T>, terms: [Option<Row<T>>; 2]) {
    let mut z = Vector::zero(at.simd);
    for term in terms.into_iter().flatten() {
        z = z + term.load(at);
    }
    let (_, log) = tail(z);
    branches.row(0).store(at, -(z.raise_to(0.0) + log));
    branches.row(1).store(at, -((-z).raise_to(0.0) + log));
}
