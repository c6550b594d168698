//! What `librekern_hostrt` calls beside the public API. No header declares it, and it may change with
//! any release. Matrices are row-major here too.

#![allow(clippy::too_many_arguments, reason = "a sparse matrix is three")]

use super::export;
use super::types::{FromC, rk_matrix};
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::settings::triangle::{Triangle, Triangular};
use crate::base::settings::{Distribution, Transpose};
use crate::base::sparse::Sparse;
use crate::ops::{random, sparse, triangle};

export! {
    fn rekern_private_spmv(
        y: rk_matrix, alpha: f64, AP: rk_matrix, is_lower: bool, x: rk_matrix, beta: f64
    ) => triangle::add_packed_product;
    fn rekern_private_spr(AP: rk_matrix, is_lower: bool, alpha: f64, x: rk_matrix) => triangle::add_packed_outer;
    fn rekern_private_tpmv(x: rk_matrix, AP: rk_matrix, factor: u32) => triangle::multiply_by_packed;
    fn rekern_private_trsm(B: rk_matrix, trans: u32, alpha: f64, A: rk_matrix, factor: u32) => triangle::solve;
    fn rekern_private_syrk(
        C: rk_matrix, is_lower: bool, alpha: f64, A: rk_matrix, trans: u32, beta: f64
    ) => triangle::add_square;
    fn rekern_private_csr2csc(
        cscColPtr: rk_matrix, cscRowInd: rk_matrix, cscVal: rk_matrix,
        csrRowPtr: rk_matrix, csrColInd: rk_matrix, csrVal: rk_matrix, base: i64
    ) => csr_to_csc;
    fn rekern_private_spmm(
        matC: rk_matrix, alpha: f64, csrRowOffsets: rk_matrix, csrColInd: rk_matrix, csrValues: rk_matrix,
        base: i64, matB: rk_matrix, beta: f64, transposes: u32
    ) => sparse_product;
    fn rekern_private_random(
        outputPtr: rk_matrix, is_normal: bool, seed: u64, position: u64, scale: f64, shift: f64
    ) => draw;
}

impl FromC<bool> for Triangle {
    unsafe fn from_c(is_lower: bool, _: &'static str) -> Result<Self> {
        Ok(if is_lower { Self::Lower } else { Self::Upper })
    }
}

fn csr_to_csc(
    to_starts: Output,
    to_columns: Output,
    to_values: Output,
    starts: Operand,
    columns: Operand,
    values: Operand,
    base: i64,
) -> Result<()> {
    let y = Sparse { starts: to_starts, columns: to_columns, values: to_values, base };
    sparse::transpose(y, Sparse { starts, columns, values, base })
}

fn sparse_product(
    c: Output,
    alpha: f64,
    starts: Operand,
    columns: Operand,
    values: Operand,
    base: i64,
    b: Operand,
    beta: f64,
    transposes: u32,
) -> Result<()> {
    sparse::multiply(
        c,
        alpha,
        Sparse { starts, columns, values, base },
        b,
        beta,
        bits(transposes).map(Transpose::from),
    )
}

fn draw(
    y: Output,
    is_normal: bool,
    seed: u64,
    position: u64,
    scale: f64,
    shift: f64,
) -> Result<()> {
    let distribution = if is_normal { Distribution::Normal } else { Distribution::Uniform };
    random::from_stream(y, distribution, [seed, position], [scale, shift])
}

/// Its bits say whether the lower half is stored, whether it is transposed, and whether it has a unit diagonal.
impl FromC<u32> for Triangular {
    unsafe fn from_c(flags: u32, _: &'static str) -> Result<Self> {
        let [is_lower, is_transposed, is_unit] = bits(flags);
        let stored = if is_lower { Triangle::Lower } else { Triangle::Upper };
        Ok(Self { stored, transpose: is_transposed.into(), is_unit })
    }
}

fn bits(flags: u32) -> [bool; 3] {
    [0, 1, 2].map(|bit| flags >> bit & 1 == 1)
}
