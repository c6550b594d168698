//! Recurrent networks: stacked layers of one kind of cell, in one direction or both.

use crate::base::error::{Result, error};
use crate::base::operand::{Operand, Output};
use crate::base::settings::rnn::{Batch, RnnCell};
use crate::ops::{check, on_host};

fn check_cell_states(cell: RnnCell, states: [Option<Operand>; 2]) -> Result<()> {
    match states.into_iter().flatten().next() {
        Some(state) if cell != RnnCell::Lstm => Err(error!(
            Argument,
            "{} is given; expected none, as only an LSTM has a cell state",
            state.name()
        )),
        _ => Ok(()),
    }
}

/// Checks each operand that is given, and that the first `outputs` overlap nothing.
fn check_all(
    outputs: usize,
    operands: &[(Option<Operand>, [usize; 2])],
    lead: Operand,
    batch: Batch,
) -> Result<()> {
    let given = |from: usize| {
        operands[from..].iter().filter_map(|&(operand, [rows, cols])| Some((operand?, rows, cols)))
    };
    given(0).try_for_each(|(operand, ..)| check::floats([lead, operand]))?;
    given(0).try_for_each(|(operand, rows, cols)| check::shape(operand, rows, cols))?;
    for (index, &(output, _)) in operands[..outputs].iter().enumerate() {
        if let Some(output) = output {
            given(index + 1).try_for_each(|(other, ..)| check::apart(output, [other]))?;
            check::apart(output, [Operand::of_sizes("lengths", batch.lengths.unwrap_or(&[]))?])?;
        }
    }
    Ok(())
}

#[expect(clippy::too_many_arguments)]
pub fn rnn(
    y: Output,
    hy: Option<Output>,
    cy: Option<Output>,
    reserve: Option<Output>,
    x: Operand,
    hx: Option<Operand>,
    cx: Option<Operand>,
    weights: Operand,
    batch: Batch,
) -> Result<()> {
    let (sizes, settings) = (batch.sizes()?, batch.net);
    let rows = settings.rows();
    let state = [sizes.state_rows, settings.hidden_size];
    check_cell_states(settings.cell, [cy.map(Into::into), cx])?;
    let operands = [
        (Some(*y), [rows, sizes.output_cols]),
        (hy.map(Into::into), state),
        (cy.map(Into::into), state),
        (reserve.map(Into::into), [1, sizes.reserve]),
        (Some(x), [rows, settings.input_size]),
        (hx, state),
        (cx, state),
        (Some(weights), [1, sizes.weights]),
    ];
    check_all(4, &operands, x, batch)?;
    let mask = settings.mask()?;
    check::on_host(x)?;
    on_host!(x, layers::rnn(y, [hy, cy], reserve, x, [hx, cx], weights, (&batch, mask)))
}

#[expect(clippy::too_many_arguments)]
pub fn rnn_grad(
    dx: Option<Output>,
    dhx: Option<Output>,
    dcx: Option<Output>,
    d_weights: Option<Output>,
    x: Operand,
    weights: Operand,
    reserve: Operand,
    dy: Operand,
    dhy: Option<Operand>,
    dcy: Option<Operand>,
    batch: Batch,
) -> Result<()> {
    let (sizes, settings) = (batch.sizes()?, batch.net);
    let rows = settings.rows();
    let state = [sizes.state_rows, settings.hidden_size];
    check_cell_states(settings.cell, [dcx.map(Into::into), dcy])?;
    let operands = [
        (dx.map(Into::into), [rows, settings.input_size]),
        (dhx.map(Into::into), state),
        (dcx.map(Into::into), state),
        (d_weights.map(Into::into), [1, sizes.weights]),
        (Some(x), [rows, settings.input_size]),
        (Some(weights), [1, sizes.weights]),
        (Some(reserve), [1, sizes.reserve]),
        (Some(dy), [rows, sizes.output_cols]),
        (dhy, state),
        (dcy, state),
    ];
    check_all(4, &operands, x, batch)?;
    let (forward, mask) = ([x, weights, reserve], settings.mask()?);
    check::on_host(x)?;
    on_host!(
        x,
        layers::rnn_grad(dx, [dhx, dcx], d_weights, forward, dy, [dhy, dcy], (&batch, mask))
    )
}
