//! Matrices in compressed sparse rows, whose base is 0: `kernels/sparse.cuh`.

use super::WARP;
use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::{Transpose, Update};
use crate::base::sparse::Sparse;
use crate::cuda::driver::{Floats, Indices};

pub fn to_dense(
    y: Operand,
    x: Sparse<Operand>,
    transpose: Transpose,
    update: Update,
) -> Result<()> {
    let Sparse { starts, columns, values, .. } = x;
    untyped!("to_dense" [values, y, starts, columns]
        (Floats(y), [starts, columns].map(Indices), Floats(values), transpose, update) for (starts.rows - 1) * WARP)
}

pub fn entry_products(
    y: Operand,
    dense: Operand,
    x: Sparse<Operand>,
    transpose: Transpose,
) -> Result<()> {
    let Sparse { starts, columns, values, .. } = x;
    untyped!("entry_products" [y, dense, starts, columns, values]
        ([y, dense].map(Floats), [starts, columns].map(Indices), Floats(values), transpose) for (starts.rows - 1) * WARP)
}

pub fn select_rows(
    to_starts: Operand,
    to_columns: Operand,
    y: Operand,
    x: Sparse<Operand>,
    rows: Operand,
) -> Result<()> {
    let Sparse { starts, columns, values, .. } = x;
    untyped!("select_rows" [y, to_starts, to_columns, starts, columns, values, rows] (
        [to_starts, to_columns].map(Indices), Floats(y), [starts, columns].map(Indices), Floats(values),
        Indices(rows), rows.rows
    ) for rows.rows * WARP)
}
