//! Every class's log-probability. One product gives every node's logit, and a walk down the tree then
//! adds up the branches.

use super::tail;
use crate::base::error::Result;
use crate::base::tree::{Step, Tree};
use crate::cpu::engines::parallel::{self, piece, pieces};
use crate::cpu::engines::workspace;
use crate::cpu::gemm::{self, Factor};
use crate::cpu::grid::{Grid, GridMut, Row, RowMut};
use crate::cpu::kernels::transpose::transpose_block;
use crate::cpu::platform::isa::with_simd;
use crate::cpu::simd::{At, Real, Simd, Vector, for_vectors};

/// The samples that share a walk, side by side in a vector.
const GROUP: usize = 8;

/// The nodes or classes that are transposed at a time.
const BLOCK: usize = 64;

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
    let (groups, has_product) = (batch.div_ceil(GROUP), input.cols() > 0);
    let (tasks, cells) =
        (workspace::threads_for(groups, nodes * GROUP * 32), 2 * nodes * batch.min(GROUP));
    let with_scratch = |scratch: RowMut<T>| {
        if has_product {
            let weight = Factor::of(weight).transposed();
            gemm::multiply(out.col_range(0..nodes), Factor::of(input), weight, T::ZERO);
        }
        let some_groups = |task: usize| {
            for group in workspace::share(task, tasks, groups) {
                let out = out.row_range(piece(group, GROUP, batch));
                let steps = scratch.as_grid(tasks, cells).row(task).as_grid(2 * nodes, out.rows());
                branches(
                    steps,
                    has_product.then_some(out.read_only()),
                    bias.map(|bias| bias.row(0)),
                );
                sum_down(steps, tree);
                leaves(out, steps.read_only(), tree);
            }
        };
        // SAFETY: a task writes its own rows of `out` and of the scratch.
        unsafe { parallel::run_unchecked(tasks, parallel::MUCH_WORK, &some_groups) };
        Ok(())
    };
    // SAFETY: `branches` writes every step first.
    unsafe { workspace::with(tasks * cells, with_scratch) }
}

/// Gives each step a row with its log-probability for each sample.
#[inline(never)]
fn branches<T: Real>(steps: GridMut<T>, products: Option<Grid<T>>, bias: Option<Row<T>>) {
    let mut cells = [T::ZERO; 2 * GROUP * BLOCK];
    for nodes in pieces(steps.rows() / 2, BLOCK) {
        let sides = GridMut::over(&mut cells, 2 * steps.cols(), nodes.len());
        with_simd!(|simd| for sample in 0..steps.cols() {
            let terms = [products.map(|products| products.row(sample)), bias];
            let (terms, sides) = (
                terms.map(|term| term.map(|term| term.slice(nodes.clone()))),
                [sides.row(sample), sides.row(steps.cols() + sample)],
            );
            for_vectors!(at: T, simd, 0..nodes.len() => {
                let [left, right] = both_sides(at, terms);
                sides[0].store(at, left);
                sides[1].store(at, right)
            });
        });
        transpose_block(steps.joined(2).row_range(nodes), sides.read_only());
    }
}

/// ln P(0) and ln P(1), for the logit that is the sum of `terms`.
#[inline(always)]
fn both_sides<T: Real, S: Simd>(at: At<T, S>, terms: [Option<Row<T>>; 2]) -> [Vector<T, S>; 2] {
    let mut z = Vector::zero(at.simd);
    for term in terms.into_iter().flatten() {
        z = z + term.load(at);
    }
    let (_, log) = tail(z);
    [-(z.raise_to(0.0) + log), -((-z).raise_to(0.0) + log)]
}

/// Adds to each step those above it.
fn sum_down<T: Real>(steps: GridMut<T>, tree: &Tree) {
    with_simd!(row_bytes: steps.row_bytes(), move |simd| for k in 1..tree.nodes() {
        let node = tree.top_down(k);
        let above = steps.row(tree.above(node).number());
        for bit in [false, true] {
            let step = steps.row(Step { node, bit }.number());
            for_vectors!(at: T, simd, 0..steps.cols() => step.store(at, step.load(at) + above.load(at)));
        }
    });
}

/// Gives each class the sum at its last step.
#[inline(never)]
fn leaves<T: Real>(out: GridMut<T>, steps: Grid<T>, tree: &Tree) {
    let mut cells = [T::ZERO; BLOCK * GROUP];
    for classes in pieces(tree.classes(), BLOCK) {
        let sums = GridMut::over(&mut cells, classes.len(), steps.cols());
        with_simd!(row_bytes: steps.row_bytes(), |simd| for (k, class) in classes.clone().enumerate() {
            let (to, from) = (sums.row(k), steps.row(tree.leaf(class).first.number()));
            for_vectors!(at: T, simd, 0..steps.cols() => to.store(at, from.load(at)));
        });
        transpose_block(out.col_range(classes), sums.read_only());
    }
}
