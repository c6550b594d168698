//! Borrowed matrices for the Rust API.

use std::cell::Cell;
use std::marker::PhantomData;
use std::ops::Range;

use crate::base::element::Element;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Operand, Output, Place};

/// A row-major matrix that an operation reads.
///
/// A view is an argument, not storage: it is `Copy`, costs nothing to make, and stays on its thread.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    operand: Operand<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// A row-major matrix that an operation writes.
///
/// It borrows its slice exclusively and is then shared like a `&[Cell<T>]`, so one matrix can be both
/// the output and an input of a call.
#[derive(Clone, Copy, Debug)]
pub struct ViewMut<'a, T> {
    view: View<'a, T>,
    borrow: PhantomData<&'a [Cell<T>]>,
}

impl<'a, T: Element> View<'a, T> {
    /// Views exactly `rows * cols` elements.
    pub fn new(data: &'a [T], rows: usize, cols: usize) -> Result<Self> {
        require_exact(data.len(), rows, cols).map_err(|error| error.within("View::new"))?;
        Self::strided(data, rows, cols, cols)
    }

    /// Views rows that start `stride` elements apart. The last row needs no padding.
    pub fn strided(data: &'a [T], rows: usize, cols: usize, stride: usize) -> Result<Self> {
        // SAFETY: the slice is borrowed for 'a.
        unsafe { Self::inside(data.as_ptr(), data.len(), Layout { rows, cols, stride }) }
            .map_err(|error| error.within("View::strided"))
    }

    /// Views a slice as one row.
    pub fn row(data: &'a [T]) -> Self {
        Self::new(data, 1, data.len()).expect("a slice is a valid row")
    }

    /// Views a slice as one column.
    pub fn column(data: &'a [T]) -> Self {
        Self::new(data, data.len(), 1).expect("a slice is a valid column")
    }

    /// Views memory that Rust does not own, on the host or on a CUDA device.
    ///
    /// # Safety
    /// The `rows × cols` cells must be valid in `place` for `'a`, and until device work on them has
    /// finished. No other thread may write them meanwhile.
    pub unsafe fn from_raw_parts(
        data: *const T,
        rows: usize,
        cols: usize,
        stride: usize,
        place: Place,
    ) -> Result<Self> {
        let layout = Layout { rows, cols, stride };
        // SAFETY: the caller's promise is the one that `Operand::new` asks for.
        let operand =
            unsafe { Operand::new("data", data.cast_mut().cast(), layout, T::DTYPE, place) }?;
        Ok(Self { operand, borrow: PhantomData })
    }

    /// # Safety
    /// `len` elements at `data` must be valid for `'a`.
    unsafe fn inside(data: *const T, len: usize, layout: Layout) -> Result<Self> {
        let Layout { rows, cols, stride } = layout;
        require!(
            layout.span().is_some_and(|span| span <= len),
            Shape,
            "data has {len} elements; expected enough for {rows} x {cols} with stride {stride}"
        );
        // SAFETY: the layout lies within the `len` elements.
        unsafe { Self::from_raw_parts(data, rows, cols, stride, Place::Host) }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.operand.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.operand.cols()
    }

    /// A rectangle of this view.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        let within = |range: &Range<usize>, len| range.start <= range.end && range.end <= len;
        require!(
            within(&rows, self.rows()) && within(&cols, self.cols()),
            Shape,
            "block: rows {rows:?} and cols {cols:?}; expected ranges within {} x {}",
            self.rows(),
            self.cols()
        );
        let (stride, place) = (self.operand.stride(), self.operand.place());
        let first = self.operand.data().cast::<T>().wrapping_add(rows.start * stride + cols.start);
        // SAFETY: the block's cells are among this view's.
        unsafe { Self::from_raw_parts(first, rows.len(), cols.len(), stride, place) }
    }

    pub(crate) fn operand(self, name: &'static str) -> Operand<'a> {
        self.operand.named(name)
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// Views exactly `rows * cols` elements.
    pub fn new(data: &'a mut [T], rows: usize, cols: usize) -> Result<Self> {
        require_exact(data.len(), rows, cols).map_err(|error| error.within("ViewMut::new"))?;
        Self::strided(data, rows, cols, cols)
    }

    /// Views rows that start `stride` elements apart. The last row needs no padding.
    pub fn strided(data: &'a mut [T], rows: usize, cols: usize, stride: usize) -> Result<Self> {
        // SAFETY: the slice is borrowed exclusively for 'a.
        unsafe { View::inside(data.as_mut_ptr(), data.len(), Layout { rows, cols, stride }) }
            .map(Self::writable)
            .map_err(|error| error.within("ViewMut::strided"))
    }

    /// Views a slice as one row.
    pub fn row(data: &'a mut [T]) -> Self {
        let len = data.len();
        Self::new(data, 1, len).expect("a slice is a valid row")
    }

    /// Views a slice as one column.
    pub fn column(data: &'a mut [T]) -> Self {
        let len = data.len();
        Self::new(data, len, 1).expect("a slice is a valid column")
    }

    /// Views memory that Rust does not own, on the host or on a CUDA device.
    ///
    /// # Safety
    /// As for [`View::from_raw_parts`]. The cells must also be writable, with no reference to them
    /// and no other thread reading them.
    pub unsafe fn from_raw_parts(
        data: *mut T,
        rows: usize,
        cols: usize,
        stride: usize,
        place: Place,
    ) -> Result<Self> {
        // SAFETY: the caller promises more than a `View` needs.
        unsafe { View::from_raw_parts(data, rows, cols, stride, place) }.map(Self::writable)
    }

    fn writable(view: View<'a, T>) -> Self {
        Self { view, borrow: PhantomData }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view.rows()
    }

    /// The number of columns.
    pub fn cols(&self) -> usize {
        self.view.cols()
    }

    /// A rectangle of this view.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        self.view.block(rows, cols).map(Self::writable)
    }

    /// The same matrix as an input, for a call in place.
    ///
    /// ```
    /// let mut values = [0.0_f64, 0.0];
    /// let y = rekern::ViewMut::row(&mut values);
    /// rekern::sigmoid(y, y.as_view())?;
    /// assert_eq!(values, [0.5, 0.5]);
    /// # Ok::<(), rekern::Error>(())
    /// ```
    pub fn as_view(self) -> View<'a, T> {
        self.view
    }

    pub(crate) fn output(self, name: &'static str) -> Output<'a> {
        // SAFETY: the cells are borrowed exclusively for 'a, and no view of them leaves this thread.
        unsafe { Output::new(self.view.operand(name)) }
    }
}

fn require_exact(len: usize, rows: usize, cols: usize) -> Result<()> {
    require!(
        rows.checked_mul(cols) == Some(len),
        Shape,
        "data has {len} elements; expected {rows} x {cols}"
    );
    Ok(())
}
