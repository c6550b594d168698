//! Hierarchical softmax, over the same loops as the bit-code products.

mod nodes;
mod search;

pub use nodes::nodes;
pub use search::top_k;

use super::reduce::row_dot;
use crate::base::error::Result;
use crate::base::settings::Transpose::{No, Yes};
use crate::base::tree::Tree;
use crate::cpu::engines::paths::{Factors, Paths, STRETCH, Stretch, Wanted, WeightGradient};
use crate::cpu::engines::scatter::ScatterMemory;
use crate::cpu::engines::{parallel, picked_rows, workspace};
use crate::cpu::gemm::gemm;
use crate::cpu::grid::{Grid, GridMut, Indices, Row, RowMut};
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Real, Simd, Vector, for_vectors, math};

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
    let d_bias = d_bias
        .map(|d_bias| scratch.for_row(d_bias.row(0), saved.rows() * saved.cols()))
        .transpose()?;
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

/// One product gives every node's logit. Each row of it then becomes the classes' log-probabilities.
pub fn log_probs<T: Real>(
    out: GridMut<T>,
    tree: &Tree,
    input: Grid<T>,
    weight: Grid<T>,
    bias: Option<Grid<T>>,
) -> Result<()> {
    let (batch, nodes) = (out.rows(), tree.nodes());
    if batch == 0 {
        return Ok(());
    }
    let (tasks, has_product) = (workspace::threads_for(batch, nodes * 64), input.cols() > 0);
    workspace::with(2 * tasks * nodes, |scratch| {
        if has_product {
            logits(out.col_range(0..nodes), input, weight)?;
        }
        let some_rows = |task: usize| {
            let branches = scratch.as_grid(2 * tasks, nodes).row_range(2 * task..2 * task + 2);
            for out in workspace::share(task, tasks, batch).map(|row| out.row(row)) {
                let terms = [has_product.then_some(out.read_only()), bias.map(|bias| bias.row(0))];
                with_simd!(
                    |simd| for_vectors!(at: T, simd, 0..nodes => log_branches(at, branches, terms))
                );
                sum_down(out, branches, tree);
            }
        };
        // SAFETY: a task writes its own rows of `out` and of the scratch.
        unsafe { parallel::run_unchecked(tasks, &some_rows) };
        Ok(())
    })
}

fn logits<T: Real>(out: GridMut<T>, input: Grid<T>, weight: Grid<T>) -> Result<()> {
    /// Up to this many multiply-adds are dot products, since a matrix product may allocate.
    const SMALL: usize = 1 << 15;
    if (out.rows() * out.cols()).saturating_mul(input.cols() + 16) > SMALL {
        return gemm(out, 1.0, input, No, weight, Yes, 0.0);
    }
    (0..out.rows()).try_for_each(|sample| {
        let input = input.row_range(sample..sample + 1).repeated(weight.rows());
        row_dot(out.row(sample).as_grid(weight.rows(), 1), input, weight)
    })
}

/// Adds up the branches' log-probabilities from the root to each class.
fn sum_down<T: Real>(out: RowMut<T>, branches: GridMut<T>, tree: &Tree) {
    for node in (1..tree.nodes()).map(|k| tree.top_down(k)) {
        let above = tree.above(node);
        let reached = branches.get(above.bit.into(), above.node);
        (0..2).for_each(|bit| branches.set(bit, node, branches.get(bit, node) + reached));
    }
    for class in 0..tree.classes() {
        let step = tree.leaf(class).first;
        out.set(class, branches.get(step.bit.into(), step.node));
    }
}

/// Row `bit` of `branches` gets ln P(bit), for the logit that is the sum of `terms`.
#[inline(always)]
fn log_branches<T: Real, S: Simd>(at: At<T, S>, branches: GridMut<T>, terms: [Option<Row<T>>; 2]) {
    let mut z = Vector::zero(at.simd);
    for term in terms.into_iter().flatten() {
        z = z + term.load(at);
    }
    let (_, log) = tail(z);
    branches.row(0).store(at, -(z.raise_to(0.0) + log));
    branches.row(1).store(at, -((-z).raise_to(0.0) + log));
}
