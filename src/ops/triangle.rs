//! Operations on triangular and symmetric matrices. A packed one is a row, and a vector a column.
//! Unless an operation says otherwise, it is the lower half that is packed.

use super::{check, dispatch, on_host};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::triangle::{Triangle, Triangular, packed_len};
use crate::base::settings::{Transpose, Update};
use crate::cpu::platform::float_mode::Rounding;

fn square(x: Operand) -> Result<()> {
    check::all_shaped([x], x.rows(), x.rows())
}

/// Half of a square with a side for each row of `lead`.
fn half_for(packed: Operand, lead: Operand) -> Result<()> {
    check::any_floats(packed, 1, packed_len(lead.rows()), lead)
}

/// Overwrites one half of `y` with the packed matrix and the other with 0, or else both halves.
pub fn unpack(y: Output, packed: Operand, half: Option<Triangle>) -> Result<()> {
    half_for(packed, *y)?;
    square(*y)?;
    check::apart(*y, [packed])?;
    dispatch!(y, triangle::unpack(y, packed, half))
}

/// Packs one half of `x`, or else the mean of both.
pub fn pack(packed: Output, x: Operand, half: Option<Triangle>) -> Result<()> {
    half_for(*packed, x)?;
    check::alike([x, *packed])?;
    square(x)?;
    check::apart(*packed, [x])?;
    dispatch!(x, triangle::pack(packed, x, half))
}

pub fn mirror(y: Output, from: Triangle) -> Result<()> {
    square(*y)?;
    dispatch!(y, triangle::mirror(y, from))
}

pub fn clear_above_diagonal(y: Output) -> Result<()> {
    check::floats([*y])?;
    dispatch!(y, triangle::clear_above_diagonal(y))
}

pub fn update_packed_diagonal(
    packed: Output,
    size: usize,
    update: Update,
    value: f64,
) -> Result<()> {
    check::all_shaped([*packed], 1, packed_len(size))?;
    dispatch!(untyped packed, triangle::update_packed_diagonal(packed, size, update, value))
}

pub fn packed_diagonal(y: Output, packed: Operand) -> Result<()> {
    check::all_shaped([*y], y.rows(), 1)?;
    half_for(packed, *y)?;
    check::apart(*y, [packed])?;
    dispatch!(untyped y, triangle::packed_diagonal(y, packed))
}

/// `y = alpha · xᵀ · x + beta · y`, for the lower half of `x`.
pub fn add_triangular_square(y: Output, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    check::alike([*y, x])?;
    square(*y)?;
    check::shape(x, y.rows(), y.cols())?;
    check::apart(*y, [x])?;
    dispatch!(untyped y, triangle::add_triangular_square(y, alpha, x, beta))
}

/// BLAS's spmv: `y = alpha · packed · x + beta · y`, for a symmetric matrix.
pub fn add_packed_product(
    y: Output,
    alpha: f64,
    packed: Operand,
    half: Triangle,
    x: Operand,
    beta: f64,
) -> Result<()> {
    check::all_shaped([*y, x], y.rows(), 1)?;
    half_for(packed, x)?;
    check::alike([x, packed])?;
    check::apart(*y, [packed, x])?;
    check::on_host(y)?;
    on_host!(y, triangle::add_packed_product(y, alpha, packed, half, x, beta))
}

/// BLAS's spr: adds `alpha · x · xᵀ` to a symmetric matrix.
pub fn add_packed_outer(packed: Output, half: Triangle, alpha: f64, x: Operand) -> Result<()> {
    check::all_shaped([x], x.rows(), 1)?;
    half_for(*packed, x)?;
    check::alike([x, *packed])?;
    check::apart(*packed, [x])?;
    check::on_host(packed)?;
    on_host!(packed, triangle::add_packed_outer(packed, half, alpha, x))
}

/// BLAS's tpmv: `x = factor · x`.
pub fn multiply_by_packed(x: Output, packed: Operand, factor: Triangular) -> Result<()> {
    check::all_shaped([*x], x.rows(), 1)?;
    half_for(packed, *x)?;
    check::alike([*x, packed])?;
    check::apart(*x, [packed])?;
    check::on_host(x)?;
    on_host!(x, triangle::multiply_by_packed(x, packed, factor))
}

/// BLAS's trsm: `x = alpha · factor⁻¹ · x`, where `x` may be stored transposed.
pub fn solve(
    x: Output,
    trans_x: Transpose,
    alpha: f64,
    a: Operand,
    factor: Triangular,
) -> Result<()> {
    let size = trans_x.apply(x.rows(), x.cols()).0;
    check::floats([*x, a])?;
    check::shape(a, size, size)?;
    check::apart(*x, [a])?;
    check::on_host(x)?;
    on_host!(x, level3::solve(x, trans_x, alpha, a, factor))
}

/// BLAS's syrk: `c = alpha · a · aᵀ + beta · c` in one half, where `a` may be stored transposed.
pub fn add_square(
    c: Output,
    half: Triangle,
    alpha: f64,
    a: Operand,
    transpose: Transpose,
    beta: f64,
) -> Result<()> {
    let size = transpose.apply(a.rows(), a.cols()).0;
    check::floats([*c, a])?;
    check::shape(*c, size, size)?;
    check::apart(*c, [a])?;
    check::on_host(c)?;
    on_host!(c, level3::add_square(c, half, alpha, a, transpose, beta), Rounding::Callers)
}
