//! From operands, whose type is a tag, to typed grids.

use super::{Grid, Indices};
use crate::element::Element;
use crate::operand::Operand;

/// Turns an argument of `ops` into the parameter that a kernel declares.
pub trait Lower<Parameter> {
    fn lower(self) -> Parameter;
}

impl<Same> Lower<Same> for Same {
    #[inline(always)]
    fn lower(self) -> Same {
        self
    }
}

impl<T: Element> Lower<Grid<T>> for Operand {
    #[inline(always)]
    fn lower(self) -> Grid<T> {
        Grid::new(self)
    }
}

impl Lower<Indices> for Operand {
    #[inline(always)]
    fn lower(self) -> Indices {
        Indices::new(self)
    }
}

impl<T: Element> Lower<Option<Grid<T>>> for Option<Operand> {
    #[inline(always)]
    fn lower(self) -> Option<Grid<T>> {
        self.map(Grid::new)
    }
}

impl<T: Element, const N: usize> Lower<[Grid<T>; N]> for [Operand; N] {
    #[inline(always)]
    fn lower(self) -> [Grid<T>; N] {
        self.map(Grid::new)
    }
}

impl<T: Element, const N: usize> Lower<[Option<Grid<T>>; N]> for [Option<Operand>; N] {
    #[inline(always)]
    fn lower(self) -> [Option<Grid<T>>; N] {
        self.map(Lower::lower)
    }
}
