//! One frame of the forward and backward passes through a hidden Markov model. Each matrix has a
//! column for each sequence.

use super::{check, dispatch};
use crate::base::error::{Result, require};
use crate::base::operand::{Operand, Output, Place};
use crate::cpu::kernels::hmm;

/// The arcs of some states, checked.
#[derive(Clone, Copy)]
pub struct Graph<'a> {
    ranges: Operand<'a>,
    weights: Operand<'a>,
    ends: Operand<'a>,
    /// The rows that its arcs need of the likelihoods, and of the frame beside. On a device, where arcs
    /// cannot be read, the first row stands for them all.
    pub labels: usize,
    pub states: usize,
}

impl<'a> Graph<'a> {
    /// `ranges` gives each state's arcs. An arc has a weight, and in `ends` a label and another state.
    pub fn new(ranges: Operand<'a>, weights: Operand<'a>, ends: Operand<'a>) -> Result<Self> {
        check::integer_matrix(ranges, ranges.rows(), 2, weights)?;
        check::integer_matrix(ends, weights.rows(), 2, weights)?;
        check::ranges(ranges, ends.rows())?;
        let [labels, states] = match ranges.place() {
            Place::Host => hmm::extents(ranges.into(), ends.into()),
            _ => [ends.rows().min(1); 2],
        };
        let is_valid = labels.max(states) <= 1 << 31;
        require!(is_valid, Index, "{} holds a negative label or state; expected none", ends.name());
        Ok(Self { ranges, weights, ends, labels, states })
    }

    /// Each matrix has its number of rows, and a column for each sequence, as the first does.
    fn check_rows<const N: usize>(self, matrices: [(Operand, usize); N]) -> Result<()> {
        matrices.into_iter().try_for_each(|(matrix, rows)| {
            check::floats([self.weights, matrix])?;
            check::shape(matrix, rows, matrices[0].0.cols())
        })
    }

    fn apart_from(self, outputs: &[Option<Output>]) -> Result<()> {
        check::all_apart(outputs, &[self.ranges, self.weights, self.ends].map(Some))
    }
}

/// Overwrites `alpha` with Σ weight · likelihood · before over each state's arcs, divided by `scales`.
pub fn forward(
    alpha: Output,
    graph: Graph,
    [likelihoods, before, scales]: [Operand; 3],
) -> Result<()> {
    graph.check_rows([
        (*alpha, graph.ranges.rows()),
        (likelihoods, graph.labels),
        (before, graph.states),
        (scales, 1),
    ])?;
    graph.apart_from(&[Some(alpha)])?;
    check::apart(*alpha, [likelihoods, before, scales])?;
    dispatch!(untyped alpha, hmm::forward(alpha, graph.ranges, [graph.weights, likelihoods, before, scales], graph.ends))
}

/// As [`forward`], from the frame after. Each term times `alpha / scales` is added to its label's occupancy.
pub fn backward(
    beta: Output,
    occupancy: Output,
    graph: Graph,
    [likelihoods, after, scales, alpha]: [Operand; 4],
) -> Result<()> {
    let (states, labels) = (graph.ranges.rows(), graph.labels);
    graph.check_rows([(*beta, states), (alpha, states), (after, graph.states), (scales, 1)])?;
    graph.check_rows([(scales, 1), (likelihoods, labels), (*occupancy, labels)])?;
    let outputs = [Some(beta), Some(occupancy)];
    graph.apart_from(&outputs)?;
    check::all_apart(&outputs, &[likelihoods, after, scales, alpha].map(Some))?;
    let inputs = [graph.weights, likelihoods, after, scales, alpha];
    dispatch!(untyped beta, hmm::backward([beta, occupancy], graph.ranges, inputs, graph.ends))
}
