//! A view of rows that indices or addresses pick.

use std::marker::PhantomData;

use super::{Access, Indices, ReadOnly, Row, Writable};
use crate::base::element::Element;
use crate::base::error::Result;
use crate::base::operand::{Operand, Output};
use crate::base::picked::Picked;

/// One row, or none, for each row of a dense matrix. None of them overlaps that matrix, and none
/// that is written overlaps the picks.
#[derive(Clone, Copy)]
pub struct PickedRows<'a, T, X> {
    rows: Picked<'a, X>,
    picks: Indices<'a>,
    len: usize,
    element: PhantomData<T>,
}

/// What a kind of operand allows of its views.
pub trait Grants: Copy {
    type Access: Access;
}

impl Grants for Operand<'_> {
    type Access = ReadOnly;
}

impl Grants for Output<'_> {
    type Access = Writable;
}

impl<'a, T: Element, X: Grants> PickedRows<'a, T, X> {
    pub fn beside(dense: Operand, rows: Picked<'a, X>) -> Result<Self> {
        assert!(rows.check_like(dense).is_ok() && dense.dtype() == T::DTYPE);
        let picks = Indices::from(rows.picks());
        picks.iter().try_for_each(|pick| rows.check(pick, dense, X::Access::WRITES))?;
        Ok(Self { rows, picks, len: dense.cols(), element: PhantomData })
    }

    #[inline(always)]
    pub fn row(&self, at: usize) -> Option<Row<'a, T, X::Access>> {
        let data = self.rows.address(self.picks.get(at))?.cast();
        Some(Row { data, len: self.len, borrow: PhantomData })
    }

    /// Whether each row lies beyond the one before, which shows that no two share a cell.
    pub fn ascend(&self) -> bool {
        let starts = self.picks.iter().filter_map(|pick| self.rows.address(pick));
        starts.is_sorted_by(|a, b| a.addr() + self.len * size_of::<T>() <= b.addr())
    }
}
