//! Hierarchical softmax as a layer. At each node on a path, P(bit = 1) = sigmoid(w · x + b).

use super::{check, dispatch, on_host};
use crate::base::error::{Result, require};
use crate::base::operand::{AnyOperand, Operand, Output, Place};
use crate::base::tree::Tree;

/// Checks the layer's operands against each other, and `outputs` against them and among themselves.
fn check_layer(
    outputs: &[Option<Output>],
    tree: &Tree,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    check::floats([input, weight])?;
    check::shape(weight, tree.nodes(), input.cols())?;
    if let Some(bias) = bias {
        check_floats(bias, 1, tree.nodes(), input)?;
    }
    check::all_apart(outputs, &[Some(input), Some(weight), bias])
}

fn check_floats<'a>(
    operand: impl AnyOperand<'a>,
    rows: usize,
    cols: usize,
    input: Operand,
) -> Result<()> {
    let operand = operand.into();
    check::alike([input, operand])?;
    check::shape(operand, rows, cols)
}

/// One float for each sample, returned as a column.
fn check_per_sample<'a, X: AnyOperand<'a>>(operand: X, input: Operand) -> Result<X> {
    check::alike([input, operand.into()])?;
    check::vector(operand, input.rows())
}

fn check_labels<'a>(labels: Operand<'a>, tree: &Tree, input: Operand) -> Result<Operand<'a>> {
    let labels = check::integers(labels, input.rows(), input)?;
    check::in_range(labels, tree.classes())?;
    Ok(labels)
}

pub fn loss(
    loss: Output,
    saved: Option<Output>,
    tree: &Tree,
    labels: Operand,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    check::floats([input])?;
    let (loss, labels) = (check_per_sample(loss, input)?, check_labels(labels, tree, input)?);
    saved.map_or(Ok(()), |saved| check_floats(saved, input.rows(), tree.depth(), input))?;
    check_layer(&[Some(loss), saved], tree, input, weight, bias)?;
    check::all_apart(&[Some(loss), saved], &[Some(labels)])?;
    dispatch!(input, hsigmoid::loss(loss, saved, tree, labels, input, weight, bias))
}

pub fn log_probs(
    out: Output,
    tree: &Tree,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    check::floats([input])?;
    check_floats(out, input.rows(), tree.classes(), input)?;
    check_layer(&[Some(out)], tree, input, weight, bias)?;
    dispatch!(input, hsigmoid::log_probs(out, tree, input, weight, bias))
}

#[allow(clippy::too_many_arguments, reason = "it mirrors the C function")]
pub fn grad(
    d_input: Option<Output>,
    d_weight: Option<Output>,
    d_bias: Option<Output>,
    tree: &Tree,
    labels: Operand,
    input: Operand,
    weight: Operand,
    saved: Operand,
    d_loss: Option<Operand>,
    scale: f64,
) -> Result<()> {
    check_layer(&[], tree, input, weight, None)?;
    let (batch, width) = (input.rows(), input.cols());
    let labels = check_labels(labels, tree, input)?;
    check_floats(saved, batch, tree.depth(), input)?;
    let d_loss = d_loss.map(|d_loss| check_per_sample(d_loss, input)).transpose()?;
    for (output, rows, cols) in
        [(d_input, batch, width), (d_weight, tree.nodes(), width), (d_bias, 1, tree.nodes())]
    {
        output.map_or(Ok(()), |output| check_floats(output, rows, cols, input))?;
    }
    let other_weight =
        Some(weight).filter(|&weight| !d_weight.is_some_and(|d_weight| d_weight.is(weight)));
    check::all_apart(
        &[d_input, d_weight, d_bias],
        &[Some(labels), Some(input), other_weight, Some(saved), d_loss],
    )?;
    let outputs = [d_input, d_weight, d_bias];
    dispatch!(input, hsigmoid::grad(outputs, tree, labels, [input, weight, saved], d_loss, scale))
}

pub fn top_k(
    classes: Output,
    log_probs: Option<Output>,
    tree: &Tree,
    input: Operand,
    weight: Operand,
    bias: Option<Operand>,
) -> Result<()> {
    check::floats([input])?;
    check::can_number(*classes, tree.classes())?;
    check::same_place(*classes, input)?;
    let (k, most) = (classes.cols(), tree.classes());
    check::shape(*classes, input.rows(), k)?;
    require!(
        k <= most,
        Shape,
        "classes has {k} columns; expected at most the tree's {most} classes"
    );
    log_probs.map_or(Ok(()), |log_probs| check_floats(log_probs, input.rows(), k, input))?;
    check_layer(&[Some(classes), log_probs], tree, input, weight, bias)?;
    check::on_host(input)?;
    on_host!(input, hsigmoid::top_k(classes, log_probs, tree, input, weight, bias))
}

/// Writes the nodes on the labels' paths, each once and in rising order, and returns their number.
pub fn nodes(nodes: Output, tree: &Tree, labels: Operand) -> Result<usize> {
    check::can_number(*nodes, tree.nodes())?;
    let nodes = check::vector(nodes, nodes.rows() * nodes.cols())?;
    let labels = check::integers(labels, labels.rows() * labels.cols(), *nodes)?;
    let place = labels.place();
    require!(place == Place::Host, Unsupported, "labels is on {place}; expected it on the host");
    check::in_range(labels, tree.classes())?;
    check::apart(*nodes, [labels])?;
    crate::cpu::kernels::hsigmoid::nodes(nodes.into(), tree, labels.into())
}
