//! Single cells that coordinates name: `kernels/coordinates.cuh`.

use super::BLOCK;
use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Transpose;
use crate::cuda::driver::{Floats, Indices};

/// Without rows, `x` is known only to start where it does.
pub fn look_up(
    y: Operand,
    x: Operand,
    transpose: Transpose,
    rows: Option<Operand>,
    cols: Operand,
) -> Result<()> {
    let (width, rows) = rows.map_or((1 << 31, y.without_cells()), |rows| (x.cols(), rows));
    untyped!("look_up" [y, x, rows, cols] (Floats(y), Floats(x), transpose, width, [rows, cols].map(Indices)))
}

pub fn add(y: Operand, alpha: f64, values: Operand, [rows, cols]: [Operand; 2]) -> Result<()> {
    untyped!("add_to_cells" [values, y, rows, cols] (Floats(y), alpha, Floats(values), [rows, cols].map(Indices)))
}

pub fn add_in_each_row(y: Operand, value: f64, cols: Operand) -> Result<()> {
    untyped!("add_in_each_row" [cols, y] (Floats(y), value, Indices(cols)))
}

pub fn cross_entropy_step(
    y: Operand,
    log_probs: Operand,
    labels: Operand,
    floor: f64,
) -> Result<()> {
    untyped!("cross_entropy_step" [labels, y, log_probs] (Floats(y), Floats(log_probs), Indices(labels), floor))
}

pub fn log_likelihood(
    totals: Operand,
    dx: Operand,
    x: Operand,
    weights: Operand,
    [rows, cols]: [Operand; 2],
) -> Result<()> {
    untyped!("log_likelihood" [totals, dx, x, weights, rows, cols]
        ([totals, dx, x, weights].map(Floats), [rows, cols].map(Indices)) for BLOCK)
}

pub fn keep_maxima_above(
    index: Operand,
    maxima: Option<Operand>,
    x: Operand,
    floor: f64,
) -> Result<()> {
    let maxima = maxima.unwrap_or(x.without_cells());
    untyped!("keep_maxima_above" [index, maxima, x] (Indices(index), Floats(maxima), Floats(x), floor))
}
