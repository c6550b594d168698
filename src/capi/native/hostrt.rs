//! What `librekern_hostrt` calls beside the public API and the BLAS products.

use super::functions;
use super::types::{FromC, rk_matrix};
use crate::base::error::Result;
use crate::base::operand::{AnyOperand, Output};
use crate::base::settings::triangle::{Triangle, Triangular};
use crate::base::settings::{Distribution, Transpose};
use crate::base::sparse::Sparse;
use crate::capi::boundary::private::{self, Csr};
use crate::ops::{random, sparse, triangle};

functions! {
    fn rekern_private_spmv(
        y: rk_matrix, alpha: f64, AP: rk_matrix, stored: Triangle, x: rk_matrix, beta: f64
    ) => triangle::add_packed_product;
    fn rekern_private_spr(AP: rk_matrix, stored: Triangle, alpha: f64, x: rk_matrix) => triangle::add_packed_outer;
    fn rekern_private_tpmv(x: rk_matrix, AP: rk_matrix, factor: Triangular) => triangle::multiply_by_packed;
    fn rekern_private_trsm(
        B: rk_matrix, transpose: Transpose, alpha: f64, A: rk_matrix, factor: Triangular
    ) => triangle::solve;
    fn rekern_private_syrk(
        C: rk_matrix, stored: Triangle, alpha: f64, A: rk_matrix, transpose: Transpose, beta: f64
    ) => triangle::add_square;
    fn rekern_private_csr2csc(csc: Csr, csr: Csr) => sparse::transpose;
    fn rekern_private_spmm(
        matC: rk_matrix, alpha: f64, matA: Csr, matB: rk_matrix, beta: f64, transposes: &[Transpose; 3]
    ) => sparse::multiply;
    fn rekern_private_random(
        outputPtr: rk_matrix, distribution: Distribution, seed: u64, position: u64, scale: f64, shift: f64
    ) => draw;
}

// An array has one type, so each definition must agree with its declaration.
const _: () = {
    let _ = [rekern_private_spmv, private::rekern_private_spmv];
    let _ = [rekern_private_spr, private::rekern_private_spr];
    let _ = [rekern_private_tpmv, private::rekern_private_tpmv];
    let _ = [rekern_private_trsm, private::rekern_private_trsm];
    let _ = [rekern_private_syrk, private::rekern_private_syrk];
    let _ = [rekern_private_csr2csc, private::rekern_private_csr2csc];
    let _ = [rekern_private_spmm, private::rekern_private_spmm];
    let _ = [rekern_private_random, private::rekern_private_random];
};

impl<'a, X: AnyOperand<'a> + FromC<rk_matrix>> FromC<Csr> for Sparse<X> {
    unsafe fn from_c(
        Csr { starts, columns, values, base }: Csr,
        name: &'static str,
    ) -> Result<Self> {
        let [starts_name, columns_name, values_name] = match name {
            "csc" => ["cscColPtr", "cscRowInd", "cscVal"],
            "csr" => ["csrRowPtr", "csrColInd", "csrVal"],
            _ => ["csrRowOffsets", "csrColInd", "csrValues"],
        };
        // SAFETY: the caller's promise.
        unsafe {
            let (starts, columns) =
                (X::from_c(starts, starts_name)?, X::from_c(columns, columns_name)?);
            Ok(Self { starts, columns, values: X::from_c(values, values_name)?, base })
        }
    }
}

impl FromC<&Self> for [Transpose; 3] {
    unsafe fn from_c(transposes: &Self, _: &'static str) -> Result<Self> {
        Ok(*transposes)
    }
}

fn draw(
    y: Output,
    distribution: Distribution,
    seed: u64,
    position: u64,
    scale: f64,
    shift: f64,
) -> Result<()> {
    random::from_stream(y, distribution, [seed, position], [scale, shift])
}
