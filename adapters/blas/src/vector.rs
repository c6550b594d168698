//! A BLAS vector. One with gaps, or one that runs backwards, goes through the stack piece by piece.

use std::mem::MaybeUninit;
use std::ops::Range;

use crate::product::Matrix;

const PIECE: usize = 256;

#[derive(Clone, Copy)]
pub struct Vector<T> {
    first: *mut T,
    len: usize,
    increment: isize,
}

impl<T: Copy> Vector<T> {
    /// With a negative increment, `data` is the last cell.
    pub fn new(data: *mut T, len: usize, increment: isize) -> Self {
        let behind = len.saturating_sub(1) * increment.min(0).unsigned_abs();
        Self {
            first: if data.is_null() { data } else { data.wrapping_add(behind) },
            len,
            increment,
        }
    }

    /// Lends `body` each piece as a row of consecutive cells, until it returns false.
    ///
    /// # Safety
    /// The cells must be valid if `body` reads or writes them, as the two flags say.
    pub unsafe fn for_pieces(
        self,
        [is_read, is_written]: [bool; 2],
        body: impl Fn(Range<usize>, Matrix<T>) -> bool,
    ) -> bool {
        let row = |data, stride| Matrix { data, stride, is_transposed: false };
        // A null pointer goes on as it is, to be refused.
        if self.increment == 1 || self.first.is_null() {
            return body(0..self.len, row(self.first, self.len));
        }
        let mut room = [MaybeUninit::<T>::uninit(); PIECE];
        let copy = room.as_mut_ptr().cast::<T>();
        for start in (0..self.len).step_by(PIECE) {
            let piece = start..self.len.min(start + PIECE);
            let pairs = piece.clone().map(|cell| {
                (
                    self.first.wrapping_offset(cell as isize * self.increment),
                    copy.wrapping_add(cell - start),
                )
            });
            if is_read {
                // SAFETY: the caller's promise.
                pairs.clone().for_each(|(cell, copy)| unsafe { copy.write(cell.read()) });
            }
            if !body(piece, row(copy, PIECE)) {
                return false;
            }
            if is_written {
                // SAFETY: the caller's promise.
                pairs.for_each(|(cell, copy)| unsafe { cell.copy_from_nonoverlapping(copy, 1) });
            }
        }
        true
    }
}
