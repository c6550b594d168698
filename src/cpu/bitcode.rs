//! Paddle's seven operations. The three products are in `paths`.

use super::grid::{Grid, Indices, Row};
use super::paths::{Paths, Shape, Step};
use super::pool;
use super::real::Real;
use crate::error::Result;
use crate::ops::bitcode::Balanced;

/// The work of one scalar step along a path.
const STEP_WORK: usize = 48;

fn paths<T: Real>(tree: Balanced, labels: Indices, weight: Grid<T>) -> Result<Paths<Balanced>> {
    Paths::new(tree, labels, tree.depth(), weight.cols() * size_of::<T>())
}

/// Replaces each cell on a path by `update(cell, step)`.
fn update_cells<T: Real>(
    t: Grid<T>,
    tree: Balanced,
    labels: Indices,
    update: impl Fn(T, Step) -> T + Sync,
) {
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, |samples| {
        for sample in samples {
            let t = t.row(sample);
            for (col, step) in tree.path(labels.checked(sample)).enumerate() {
                t.set(col, update(t.get(col), step));
            }
        }
    });
}

pub fn add<T: Real>(t: Grid<T>, tree: Balanced, labels: Indices, bias: Grid<T>) -> Result<()> {
    let bias: Row<T> = bias.row(0);
    update_cells(t, tree, labels, |cell, step| cell + bias.get(step.node));
    Ok(())
}

pub fn sub<T: Real>(t: Grid<T>, tree: Balanced, labels: Indices) -> Result<()> {
    update_cells(t, tree, labels, |cell, step| cell - [T::ZERO, T::ONE][usize::from(step.bit)]);
    Ok(())
}

/// One thread in sample order: every sample adds to the root, and there is little else to do.
pub fn add_grad<T: Real>(
    d_bias: Grid<T>,
    tree: Balanced,
    labels: Indices,
    t: Grid<T>,
) -> Result<()> {
    let d_bias = d_bias.row(0);
    for sample in 0..t.rows() {
        let t = t.row(sample);
        for (col, step) in tree.path(labels.checked(sample)).enumerate() {
            d_bias.set(step.node, d_bias.get(step.node) + t.get(col));
        }
    }
    Ok(())
}

pub fn sum<T: Real>(
    sum: Grid<T>,
    tree: Balanced,
    labels: Indices,
    t: Grid<T>,
    scale: f64,
) -> Result<()> {
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, |samples| {
        for sample in samples {
            let t = t.row(sample);
            // The bits are random, so an index is much faster here than a branch.
            let term = |(col, step): (usize, Step)| [T::ZERO, t.get(col)][usize::from(step.bit)];
            let path = tree.path(labels.checked(sample));
            sum.set(
                sample,
                0,
                T::of(scale) * path.enumerate().map(term).fold(T::ZERO, |a, b| a + b),
            );
        }
    });
    Ok(())
}

pub fn mul<T: Real>(
    t: Grid<T>,
    tree: Balanced,
    labels: Indices,
    weight: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    paths(tree, labels, weight)?.forward(t, weight, input);
    Ok(())
}

pub fn mul_grad_weight<T: Real>(
    d_weight: Grid<T>,
    tree: Balanced,
    labels: Indices,
    t: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    paths(tree, labels, d_weight)?.grad_weight(d_weight, t, input)
}

pub fn mul_grad_input<T: Real>(
    d_input: Grid<T>,
    tree: Balanced,
    labels: Indices,
    t: Grid<T>,
    weight: Grid<T>,
) -> Result<()> {
    paths(tree, labels, weight)?.grad_input(d_input, t, weight);
    Ok(())
}
