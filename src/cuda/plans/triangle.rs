//! Triangular and symmetric matrices: `kernels/triangle.cuh`.

use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Update;
use crate::base::settings::triangle::Triangle;
use crate::cuda::driver::Floats;

/// The kernels' `Half`.
fn number(half: Option<Triangle>) -> u64 {
    half.map_or(0, |half| 1 + u64::from(half == Triangle::Upper))
}

pub fn unpack(y: Operand, packed: Operand, half: Option<Triangle>) -> Result<()> {
    untyped!("unpack" [y, packed] (Floats(y), Floats(packed), number(half)))
}

pub fn pack(packed: Operand, x: Operand, half: Option<Triangle>) -> Result<()> {
    untyped!("pack" [x, packed] (Floats(x), Floats(packed), number(half)))
}

pub fn mirror(y: Operand, from: Triangle) -> Result<()> {
    untyped!("mirror"[y](Floats(y), number(Some(from))))
}

pub fn clear_above_diagonal(y: Operand) -> Result<()> {
    untyped!("clear_above_diagonal"[y](Floats(y)))
}

pub fn update_packed_diagonal(
    packed: Operand,
    size: usize,
    update: Update,
    value: f64,
) -> Result<()> {
    untyped!("update_packed_diagonal" [packed] (Floats(packed), size, update, value) for size)
}

pub fn packed_diagonal(y: Operand, packed: Operand) -> Result<()> {
    untyped!("packed_diagonal" [y, packed] (Floats(y), Floats(packed)))
}

pub fn add_triangular_square(y: Operand, alpha: f64, x: Operand, beta: f64) -> Result<()> {
    untyped!("add_triangular_square" [y, x] (Floats(y), alpha, Floats(x), beta))
}
