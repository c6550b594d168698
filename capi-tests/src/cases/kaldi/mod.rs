//! Every symbol of Kaldi, with the launches that Kaldi makes.

mod blocks;
mod chain;
mod convert;
mod elementwise;
mod gather;
mod lstm;
mod reduce;
mod refusals;
mod rows;
mod sparse;
mod triangle;

use crate::runner::Case;

pub fn cases() -> Vec<Case> {
    let families = [
        blocks::CASES,
        chain::CASES,
        convert::CASES,
        elementwise::CASES,
        gather::CASES,
        lstm::CASES,
        reduce::CASES,
        refusals::CASES,
        rows::CASES,
        sparse::CASES,
        triangle::CASES,
    ];
    families.concat().into_iter().map(|case| Case { varies_strides: true, ..case }).collect()
}

/// A swept case, named so that `kaldi` selects it.
macro_rules! case {
    ($name:expr, $body:expr) => {
        Case::swept(concat!("kaldi ", $name), $body)
    };
}

use case;

pub mod prelude {
    pub(super) use super::case;
    pub use crate::call::{Dim3, N, Plain};
    pub use crate::cases::prelude::*;
    pub use crate::cases::tnet::dim;
    pub use crate::kaldi;
    use crate::memory::Allocation;

    /// A thread for each cell of a matrix.
    pub fn cells(x: &Matrix) -> (Dim3, Dim3) {
        (Dim3(x.cols.div_ceil(64) as u32, x.rows.div_ceil(4) as u32, 1), Dim3(64, 4, 1))
    }

    /// A thread for each cell of a vector, in `int`s.
    pub fn line(len: usize) -> (N, N) {
        (N(len.div_ceil(256)), N(256))
    }

    /// A thread for each item of a list.
    pub fn items(len: usize) -> (Dim3, Dim3) {
        (Dim3(len.div_ceil(256) as u32, 1, 1), Dim3(256, 1, 1))
    }

    /// Bytes that hold addresses, and so differ from run to run, in the trial's memory.
    pub fn table(t: &Trial<'_>, words: &[usize]) -> Box<dyn Allocation> {
        let bytes: Vec<_> = words.iter().flat_map(|word| word.to_ne_bytes()).collect();
        let table = t.memory.allocate(bytes.len(), 8, true);
        table.write(&bytes);
        table
    }

    /// A block for each row.
    pub fn each_row(rows: usize) -> (Dim3, Dim3) {
        (Dim3(rows as u32, 1, 1), Dim3(256, 1, 1))
    }

    pub fn vector(t: &Trial<'_>, len: usize) -> Matrix {
        t.matrix(1, len, |_, _| t.value())
    }

    /// Rows of integers with no padding, as an array of structs has them.
    pub fn records(
        t: &Trial<'_>,
        rows: usize,
        cols: usize,
        mut value: impl FnMut(usize, usize) -> i64,
    ) -> Matrix {
        t.strided(DType::I32, [rows, cols, cols], |i, j| value(i, j) as f64)
    }

    /// A matrix of the given shape, or its transpose.
    pub fn stored(t: &Trial<'_>, rows: usize, cols: usize, is_transposed: bool) -> Matrix {
        if is_transposed { t.random(cols, rows) } else { t.random(rows, cols) }
    }

    pub fn cell(x: &Matrix, is_transposed: bool, i: usize, j: usize) -> f64 {
        if is_transposed { x.at(j, i) } else { x.at(i, j) }
    }

    /// The strides between the rows and the columns of a matrix or its transpose.
    pub fn strides(x: &Matrix, is_transposed: bool) -> (N, N) {
        if is_transposed { (N(1), N(x.stride)) } else { (N(x.stride), N(1)) }
    }

    /// `alpha · Σ terms + beta · old`, where `old` does not count if `beta` is 0.
    pub fn blended(alpha: f64, terms: impl IntoIterator<Item = f64>, beta: f64, old: f64) -> Sum {
        Sum::of(terms.into_iter().map(|term| alpha * term)).plus(if beta == 0.0 {
            0.0
        } else {
            beta * old
        })
    }

    /// Both float types, each with its letter in a symbol's name.
    pub const TYPES: [(DType, char); 2] = [(DType::F32, 'f'), (DType::F64, 'd')];

    pub fn letter(t: &Trial<'_>) -> char {
        if t.real == DType::F32 { 'f' } else { 'd' }
    }
}
