//! Coaster's tensors as rekern's views.

use coaster::{IBackend, SharedTensor};
use rekern::{Float, View, ViewMut};

use crate::{Rekern, Result, refused};

/// Gives the rows and columns of a tensor with these extents.
pub type Layout = fn(&[usize]) -> (usize, usize);

/// The whole tensor is one row.
pub fn flat(extents: &[usize]) -> (usize, usize) {
    (1, extents.iter().product())
}

/// A row for each index of the first axis.
pub fn samples(extents: &[usize]) -> (usize, usize) {
    extents.split_first().map_or((1, 1), |(&rows, rest)| (rows, rest.iter().product()))
}

impl Rekern {
    pub(crate) fn values<'a, T>(&self, tensor: &'a SharedTensor<T>) -> Result<&'a [T]> {
        Ok(tensor.read(self.device())?.as_slice())
    }

    /// The values of a tensor that must have been written already.
    pub(crate) fn values_mut<'a, T>(&self, tensor: &'a mut SharedTensor<T>) -> Result<&'a mut [T]> {
        Ok(tensor.read_write(self.device())?.as_mut_slice())
    }

    /// The memory of a tensor that is to be overwritten.
    pub(crate) fn room<'a, T>(&self, tensor: &'a mut SharedTensor<T>) -> Result<&'a mut [T]> {
        Ok(tensor.write_only(self.device())?.as_mut_slice())
    }

    pub(crate) fn scalar<T: Copy>(&self, tensor: &SharedTensor<T>) -> Result<T> {
        let first = self.values(tensor)?.first().copied();
        first.ok_or_else(|| refused("a scalar's tensor is empty; expected one value"))
    }

    pub(crate) fn input<'a, T: Float>(
        &self,
        tensor: &'a SharedTensor<T>,
        layout: Layout,
    ) -> Result<View<'a, T>> {
        let (rows, cols) = layout(tensor.desc());
        View::new(self.values(tensor)?, rows, cols).map_err(refused)
    }

    pub(crate) fn output<'a, T: Float>(
        &self,
        tensor: &'a mut SharedTensor<T>,
        layout: Layout,
    ) -> Result<ViewMut<'a, T>> {
        let (rows, cols) = layout(tensor.desc());
        ViewMut::new(self.room(tensor)?, rows, cols).map_err(refused)
    }
}
