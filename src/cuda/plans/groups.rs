//! Groups, ranges and blocks of cells: `kernels/groups.cuh`.

use super::each_cell::untyped;
use crate::base::error::Result;
use crate::base::operand::Operand;
use crate::base::settings::Transpose;
use crate::cuda::driver::Floats;

pub fn max(y: Operand, x: Operand) -> Result<()> {
    untyped!("group_max" [y, x] (Floats(y), Floats(x), x.cols / y.cols))
}

pub fn norm(y: Operand, x: Operand, p: f64) -> Result<()> {
    untyped!("group_norm" [y, x] (Floats(y), Floats(x), x.cols / y.cols, p))
}

pub fn norm_grad(dx: Operand, x: Operand, y: Operand, dy: Operand, p: f64) -> Result<()> {
    untyped!("group_norm_grad" [dx, x, y, dy] ([dx, x, y, dy].map(Floats), x.cols / y.cols, p))
}

pub fn scale(y: Operand, factors: Operand) -> Result<()> {
    untyped!("scale_groups" [y, factors] (Floats(y), Floats(factors), y.cols / factors.cols))
}

pub fn mark_maxima(y: Operand, x: Operand, maxima: Operand) -> Result<()> {
    untyped!("mark_maxima" [y, x, maxima] ([y, x, maxima].map(Floats), y.cols / maxima.cols))
}

pub fn add_row_ranges(y: Operand, x: Operand, ranges: Operand) -> Result<()> {
    untyped!("add_row_ranges" [y, x, ranges] (Floats(y), Floats(x), ranges))
}

pub fn sum_col_ranges(y: Operand, x: Operand, ranges: Operand) -> Result<()> {
    untyped!("sum_col_ranges" [y, x, ranges] (Floats(y), Floats(x), ranges))
}

pub fn add_blocks(y: Operand, alpha: f64, x: Operand, transpose: Transpose) -> Result<()> {
    untyped!("add_blocks" [y, x] (Floats(y), alpha, Floats(x), transpose))
}

pub fn add_to_blocks(y: Operand, alpha: f64, x: Operand) -> Result<()> {
    untyped!("add_to_blocks" [y, x] (Floats(y), alpha, Floats(x)))
}
