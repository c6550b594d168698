//! Paddle's seven operations along the paths of a balanced binary tree.
//!
//! `t` has a row for each sample and a column for each step of the longest path.

use super::{check, dispatch};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::tree::Balanced;

/// Checks what all seven share, and returns the tree and the labels as a column.
fn check_paths<'a>(
    t: Operand,
    classes: usize,
    labels: Operand<'a>,
) -> Result<(Balanced, Operand<'a>)> {
    let tree = Balanced::new(classes)?;
    check::floats([t])?;
    check::shape(t, t.rows(), tree.depth())?;
    let labels = check::integers(labels, t.rows(), t)?;
    check::in_range(labels, classes)?;
    Ok((tree, labels))
}

fn check_bias(t: Operand, tree: Balanced, bias: Operand) -> Result<()> {
    check::alike([t, bias])?;
    check::shape(bias, 1, tree.nodes())
}

fn check_product(t: Operand, tree: Balanced, weight: Operand, input: Operand) -> Result<()> {
    check::alike([t, weight, input])?;
    check::shape(input, t.rows(), input.cols())?;
    check::shape(weight, tree.nodes(), input.cols())
}

pub fn add(t: Output, classes: usize, labels: Operand, bias: Operand) -> Result<()> {
    let (tree, labels) = check_paths(*t, classes, labels)?;
    check_bias(*t, tree, bias)?;
    check::apart(*t, [labels, bias])?;
    dispatch!(t, bitcode::add(t, tree, labels, bias))
}

pub fn add_grad(d_bias: Output, classes: usize, labels: Operand, t: Operand) -> Result<()> {
    let (tree, labels) = check_paths(t, classes, labels)?;
    check_bias(t, tree, *d_bias)?;
    check::apart(*d_bias, [labels, t])?;
    dispatch!(t, bitcode::add_grad(d_bias, tree, labels, t))
}

pub fn mul(
    t: Output,
    classes: usize,
    labels: Operand,
    weight: Operand,
    input: Operand,
) -> Result<()> {
    let (tree, labels) = check_paths(*t, classes, labels)?;
    check_product(*t, tree, weight, input)?;
    check::apart(*t, [labels, weight, input])?;
    dispatch!(t, bitcode::mul(t, tree, labels, weight, input))
}

pub fn mul_grad_weight(
    d_weight: Output,
    classes: usize,
    labels: Operand,
    t: Operand,
    input: Operand,
) -> Result<()> {
    let (tree, labels) = check_paths(t, classes, labels)?;
    check_product(t, tree, *d_weight, input)?;
    check::apart(*d_weight, [labels, t, input])?;
    dispatch!(t, bitcode::mul_grad_weight(d_weight, tree, labels, t, input))
}

pub fn mul_grad_input(
    d_input: Output,
    classes: usize,
    labels: Operand,
    t: Operand,
    weight: Operand,
) -> Result<()> {
    let (tree, labels) = check_paths(t, classes, labels)?;
    check_product(t, tree, weight, *d_input)?;
    check::apart(*d_input, [labels, t, weight])?;
    dispatch!(t, bitcode::mul_grad_input(d_input, tree, labels, t, weight))
}

pub fn sum(sum: Output, classes: usize, labels: Operand, t: Operand, scale: f64) -> Result<()> {
    let (tree, labels) = check_paths(t, classes, labels)?;
    check::alike([t, *sum])?;
    let sum = check::vector(sum, t.rows())?;
    check::apart(*sum, [labels, t])?;
    dispatch!(t, bitcode::sum(sum, tree, labels, t, scale))
}

pub fn sub(t: Output, classes: usize, labels: Operand) -> Result<()> {
    let (tree, labels) = check_paths(*t, classes, labels)?;
    check::apart(*t, [labels])?;
    dispatch!(t, bitcode::sub(t, tree, labels))
}
