//! A BLAS vector as a matrix. What a stride cannot express, such as a negative increment, is worked on
//! in a copy.

use std::ffi::c_int;

use super::{ALLOC_FAILED, Array, INVALID_VALUE};
use crate::error::{Result, require};
use crate::rekern::{Element, Matrix};

pub struct Vector<T> {
    data: *mut T,
    len: usize,
    increment: c_int,
    copy: Vec<T>,
}

impl<T: Element> Vector<T> {
    pub fn new(name: &str, array: Array<T>, len: usize) -> Result<Self> {
        require!(array.1 != 0, INVALID_VALUE, "inc{name} is 0; expected any other increment");
        Ok(Self::repeatable(array, len))
    }

    /// An increment of 0 repeats one value.
    pub fn repeatable((data, increment): Array<T>, len: usize) -> Self {
        Self { data: data.cast_mut(), len, increment, copy: Vec::new() }
    }

    fn stride(&self) -> usize {
        self.increment.unsigned_abs() as usize
    }

    fn address(&self, cell: usize) -> *mut T {
        self.data.wrapping_add(
            self.stride() * if self.increment < 0 { self.len - 1 - cell } else { cell },
        )
    }

    /// # Safety
    /// The vector must be readable, unless its pointer is one that rekern refuses.
    pub unsafe fn column(&mut self) -> Result<Matrix> {
        // SAFETY: the caller's promise.
        unsafe { self.output(true) }
    }

    /// # Safety
    /// As for `column`, if it `is_read`.
    pub unsafe fn output(&mut self, is_read: bool) -> Result<Matrix> {
        if self.increment > 0 {
            return Ok(Matrix::on_host(self.data, self.len, 1, self.stride()));
        }
        // SAFETY: the caller's promise.
        Ok(Matrix::on_host(unsafe { self.consecutive(is_read) }?, self.len, 1, 1))
    }

    /// # Safety
    /// As for `column`.
    pub unsafe fn row(&mut self) -> Result<Matrix> {
        // SAFETY: the caller's promise.
        Ok(Matrix::row(unsafe { self.consecutive(true) }?, self.len))
    }

    unsafe fn consecutive(&mut self, is_read: bool) -> Result<*mut T> {
        let len = self.len;
        if self.increment == 1 || self.data.is_null() || !self.data.is_aligned() {
            return Ok(self.data);
        }
        require!(
            self.copy.try_reserve_exact(len).is_ok(),
            ALLOC_FAILED,
            "cannot allocate a copy of {len} values"
        );
        for cell in 0..len {
            // SAFETY: the caller's promise.
            let value = is_read.then(|| unsafe { self.address(cell).read() });
            self.copy.push(value.unwrap_or_default());
        }
        Ok(self.copy.as_mut_ptr())
    }

    /// # Safety
    /// The vector must be writable.
    pub unsafe fn write_back(&self) {
        for (cell, &value) in self.copy.iter().enumerate() {
            // SAFETY: the caller's promise.
            unsafe { self.address(cell).write(value) };
        }
    }
}
