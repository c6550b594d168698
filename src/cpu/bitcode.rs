//! Paddle's seven operations. The products and the bias gradient are in `paths`.

use super::grid::{Grid, Indices};
use super::paths::{self, Factors, Paths};
use super::pool;
use super::real::Real;
use crate::error::Result;
use crate::ops::bitcode::Balanced;
use crate::tree::{Step, Tree};

/// The work of one scalar step along a path.
const STEP_WORK: usize = 24;

/// As `Tree::path`, but no step waits for the one before.
#[inline(always)]
fn path(shape: Balanced, class: usize) -> impl Iterator<Item = Step> {
    let code = shape.classes + class;
    (0..code.ilog2()).map(move |j| Step { node: (code >> j) / 2 - 1, bit: code >> j & 1 == 1 })
}

/// Replaces each cell on a path by `update(cell, step)`.
fn update_cells<T: Real>(
    t: Grid<T>,
    shape: Balanced,
    labels: Indices,
    update: impl Fn(T, Step) -> T + Sync,
) {
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, move |samples| {
        for sample in samples {
            let t = t.row(sample);
            for (col, step) in (0..t.len()).zip(path(shape, labels.checked(sample))) {
                t.set(col, update(t.get(col), step));
            }
        }
    });
}

pub fn add<T: Real>(t: Grid<T>, shape: Balanced, labels: Indices, bias: Grid<T>) -> Result<()> {
    let bias = bias.row(0);
    update_cells(t, shape, labels, move |cell, step| cell + bias.get(step.node));
    Ok(())
}

pub fn sub<T: Real>(t: Grid<T>, shape: Balanced, labels: Indices) -> Result<()> {
    update_cells(t, shape, labels, |cell, step| cell - [T::ZERO, T::ONE][usize::from(step.bit)]);
    Ok(())
}

pub fn add_grad<T: Real>(
    d_bias: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
) -> Result<()> {
    paths::grad_bias(d_bias, Factors::plain(t), move |sample| path(shape, labels.checked(sample)));
    Ok(())
}

pub fn sum<T: Real>(
    sum: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    scale: f64,
) -> Result<()> {
    pool::for_ranges(t.rows(), t.cols() * STEP_WORK, move |samples| {
        for sample in samples {
            let t = t.row(sample);
            // Going from one set bit to the next spares a mispredicted branch at every other step.
            let code = shape.classes + labels.checked(sample);
            let (mut bits, mut total) = (code ^ 1 << code.ilog2(), T::ZERO);
            while bits != 0 {
                total += t.get(bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
            sum.set(sample, 0, T::of(scale) * total);
        }
    });
    Ok(())
}

pub fn mul<T: Real>(
    t: Grid<T>,
    shape: Balanced,
    labels: Indices,
    weight: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    Paths::new(&Tree::heap(shape), labels, weight)?.forward(t, weight, input);
    Ok(())
}

pub fn mul_grad_weight<T: Real>(
    d_weight: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    input: Grid<T>,
) -> Result<()> {
    let tree = Tree::heap(shape);
    let paths = Paths::new(&tree, labels, d_weight)?;
    paths.grad_weight(d_weight, Factors::plain(t), input, paths.spare_rows(input.cols())?);
    Ok(())
}

pub fn mul_grad_input<T: Real>(
    d_input: Grid<T>,
    shape: Balanced,
    labels: Indices,
    t: Grid<T>,
    weight: Grid<T>,
) -> Result<()> {
    Paths::new(&Tree::heap(shape), labels, weight)?.grad_input(d_input, Factors::plain(t), weight);
    Ok(())
}
