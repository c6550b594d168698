//! The halves of a square matrix, and their packed storage.

use std::ops::Range;

use super::Transpose;
pub use super::flags::{Triangle, Triangular};

impl Triangle {
    /// Its columns in one row of a square of `size`.
    pub fn columns(self, row: usize, size: usize) -> Range<usize> {
        if self == Self::Lower { 0..row + 1 } else { row..size }
    }

    /// The half that it becomes.
    pub fn under(self, transpose: Transpose) -> Self {
        if (self == Self::Lower) == (transpose == Transpose::No) {
            Self::Lower
        } else {
            Self::Upper
        }
    }

    /// Where a cell, or else its mirror image, lies when the triangle's rows follow each other.
    pub fn packed_index(self, row: usize, col: usize, size: usize) -> usize {
        let (near, far) = (row.min(col), row.max(col));
        match self {
            Self::Lower => packed_len(far) + near,
            Self::Upper => packed_len(size) - packed_len(size - near) + (far - near),
        }
    }
}

pub fn packed_len(size: usize) -> usize {
    size * (size + 1) / 2
}
