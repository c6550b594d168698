//! Floats of either width, for plain loops. Such a kernel computes in doubles, is compiled once, and
//! converts between the types as it goes.

use super::{Access, Grid, ReadOnly, Writable};
use crate::base::element::{DType, Element, Float};
use crate::base::operand::{Operand, Output};

#[derive(Clone, Copy)]
pub enum Floats<'a, A = ReadOnly> {
    F32(Grid<'a, f32, A>),
    F64(Grid<'a, f64, A>),
}

pub type FloatsMut<'a> = Floats<'a, Writable>;

impl<'a> From<Operand<'a>> for Floats<'a> {
    fn from(x: Operand<'a>) -> Self {
        match x.dtype() {
            DType::F32 => Self::F32(x.into()),
            DType::F64 => Self::F64(x.into()),
            DType::I32 | DType::I64 | DType::Byte => unreachable!("`ops` has checked the type"),
        }
    }
}

impl<'a> From<Output<'a>> for FloatsMut<'a> {
    fn from(y: Output<'a>) -> Self {
        match y.dtype() {
            DType::F32 => Self::F32(y.into()),
            DType::F64 => Self::F64(y.into()),
            DType::I32 | DType::I64 | DType::Byte => unreachable!("`ops` has checked the type"),
        }
    }
}

impl<'a, T: Float, A: Access> From<Grid<'a, T, A>> for Floats<'a, A> {
    fn from(grid: Grid<'a, T, A>) -> Self {
        if T::DTYPE == DType::F32 { Self::F32(grid.retyped()) } else { Self::F64(grid.retyped()) }
    }
}

impl<'a, T: Element, A: Access> Grid<'a, T, A> {
    /// Under another name of its own type.
    fn retyped<U: Element>(self) -> Grid<'a, U, A> {
        assert!(T::DTYPE == U::DTYPE);
        let Self { data, rows, cols, stride, borrow } = self;
        Grid { data: data.cast(), rows, cols, stride, borrow }
    }
}

impl<'a, A: Access> Floats<'a, A> {
    /// It must hold that type.
    pub fn typed<T: Float>(self) -> Grid<'a, T, A> {
        match self {
            Self::F32(grid) => grid.retyped(),
            Self::F64(grid) => grid.retyped(),
        }
    }

    pub fn rows(self) -> usize {
        match self {
            Self::F32(grid) => grid.rows(),
            Self::F64(grid) => grid.rows(),
        }
    }

    pub fn cols(self) -> usize {
        match self {
            Self::F32(grid) => grid.cols(),
            Self::F64(grid) => grid.cols(),
        }
    }

    #[inline(always)]
    pub fn get(self, row: usize, col: usize) -> f64 {
        match self {
            Self::F32(grid) => grid.get(row, col).into(),
            Self::F64(grid) => grid.get(row, col),
        }
    }
}

impl FloatsMut<'_> {
    #[inline(always)]
    pub fn set(self, row: usize, col: usize, value: f64) {
        match self {
            Self::F32(grid) => grid.set(row, col, value as f32),
            Self::F64(grid) => grid.set(row, col, value),
        }
    }

    /// Sets a cell to `value + beta · cell`. With `beta` 0 the cell is not read.
    #[inline(always)]
    pub fn blend(self, row: usize, col: usize, value: f64, beta: f64) {
        self.set(row, col, if beta == 0.0 { value } else { value + beta * self.get(row, col) });
    }

    /// Sets each cell to `value(row, col)`, row by row.
    #[inline(always)]
    pub fn fill(self, mut value: impl FnMut(usize, usize) -> f64) {
        for row in 0..self.rows() {
            (0..self.cols()).for_each(|col| self.set(row, col, value(row, col)));
        }
    }
}
