//! Rows that lie anywhere: each is named by its index in a matrix of unknown height, or by its address.

use std::marker::PhantomData;

use super::element::DType;
use super::error::{Result, require};
use super::operand::{Layout, Operand};

/// `X` is [`Operand`] for rows that may be read, and `Output` for rows that may be written too.
#[derive(Clone, Copy)]
pub struct Picked<'a, X> {
    name: &'static str,
    picks: Operand<'a>,
    /// The first row, as the back end addresses it, and the stride, unless the picks are addresses.
    matrix: Option<(*mut u8, usize)>,
    dtype: DType,
    cols: usize,
    access: PhantomData<X>,
}

impl<'a, X> Picked<'a, X> {
    /// A negative index or a null address picks no row.
    ///
    /// # Safety
    /// Each picked row that passes [`Self::check`] must be valid for `'a`, as an `X` would be.
    pub unsafe fn new(
        name: &'static str,
        picks: Operand<'a>,
        matrix: Option<(*mut u8, usize)>,
        dtype: DType,
        cols: usize,
    ) -> Self {
        Self { name, picks, matrix, dtype, cols, access: PhantomData }
    }

    pub fn picks(&self) -> Operand<'a> {
        self.picks
    }

    pub fn matrix(&self) -> Option<(*mut u8, usize)> {
        self.matrix
    }

    /// Its rows have the type and the length of those of `dense`.
    pub fn check_like(&self, dense: Operand) -> Result<()> {
        let Self { name, dtype, cols, .. } = *self;
        require!(
            (dtype, cols) == (dense.dtype(), dense.cols()),
            Shape,
            "{name} has rows of {cols} {dtype}; expected rows like those of {}",
            dense.name()
        );
        Ok(())
    }

    #[inline(always)]
    pub fn address(&self, pick: i64) -> Option<*mut u8> {
        match self.matrix {
            None => (pick != 0).then_some(std::ptr::with_exposed_provenance_mut(pick as usize)),
            Some((first, stride)) => (pick >= 0).then_some(
                first.wrapping_add((pick as usize).wrapping_mul(stride * self.dtype.size())),
            ),
        }
    }

    /// The row that a pick names, if any, is sound and lies apart from `dense`. One that
    /// `is_written` lies apart from the picks too, since those are read again after this check.
    #[inline(always)]
    pub fn check(&self, pick: i64, dense: Operand, is_written: bool) -> Result<()> {
        let Self { name, dtype, cols, .. } = *self;
        let Some(address) = self.address(pick) else { return Ok(()) };
        // SAFETY: these operands are only measured.
        let operand =
            |data, layout| unsafe { Operand::new(name, data, layout, dtype, dense.place()) };
        if let Some((first, stride)) = self.matrix {
            operand(first, Layout { rows: pick as usize + 1, cols, stride })?;
        }
        let row = operand(address, Layout::packed(1, cols))?;
        for other in [Some(dense), is_written.then_some(self.picks)].into_iter().flatten() {
            require!(
                !row.overlaps(other),
                Overlap,
                "a row of {name} at {address:p} overlaps {}; expected separate memory",
                other.name()
            );
        }
        Ok(())
    }
}
