//! A view of rows that indices or addresses pick.

use std::marker::PhantomData;
use std::ops::Range;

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
        // Of indices, the greatest stands for all in the check of sizes.
        let check = |pick| rows.check(pick, dense, X::Access::WRITES);
        let most = picks.bounds().map(|(_, most)| most);
        most.map_or(Ok(()), check)?;
        let (bytes, others) =
            (dense.cols() * size_of::<T>(), [dense, rows.picks()].map(Operand::addresses));
        let is_plainly_sound = |row: *mut u8, bytes: usize| {
            let is_clear = |other: &Range<usize>| {
                row.addr().wrapping_sub(other.start).wrapping_add(bytes) > other.len() + bytes
            };
            row.cast::<T>().is_aligned()
                & is_clear(&others[0])
                & is_clear(&others[1])
                & (row.addr() as isize > 0)
        };
        // Mostly the whole matrix is, up to the last row that is picked.
        let span = rows.matrix().zip(most.and_then(|most| rows.address(most)));
        if !span.is_some_and(|((first, _), last)| {
            is_plainly_sound(first, last.addr() - first.addr() + bytes)
        }) {
            for pick in picks.iter() {
                if !rows.address(pick).is_none_or(|row| is_plainly_sound(row, bytes)) {
                    check(pick)?;
                }
            }
        }
        Ok(Self { rows, picks, len: dense.cols(), element: PhantomData })
    }

    #[inline(always)]
    pub fn row(&self, at: usize) -> Option<Row<'a, T, X::Access>> {
        let data = self.rows.address(self.picks.get(at))?.cast();
        Some(Row { data, len: self.len, borrow: PhantomData })
    }

    /// A number for each picked row, which no other has. Its low bits differ between neighbours.
    #[inline(always)]
    pub fn key(&self, at: usize) -> Option<usize> {
        let pick = self.picks.get(at);
        let scrambled = (pick as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(24);
        self.rows
            .address(pick)
            .map(|_| if self.rows.matrix().is_some() { pick as usize } else { scrambled as usize })
    }

    /// Whether each row lies beyond the one before, which shows that no two share a cell.
    pub fn ascend(&self) -> bool {
        let starts = self.picks.iter().filter_map(|pick| self.rows.address(pick));
        starts.is_sorted_by(|a, b| a.addr() + self.len * size_of::<T>() <= b.addr())
    }
}
