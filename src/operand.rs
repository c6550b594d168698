//! A matrix argument whose layout has been checked, whichever API it came through.

use std::fmt;
use std::ops::Range;

use crate::element::DType;
use crate::error::{Error, Result, error};

/// Where a matrix's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Place {
    /// Memory that the CPU addresses.
    Host,
    /// Memory that a CUDA device addresses.
    Cuda,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Host => "the host",
            Self::Cuda => "a CUDA device",
        })
    }
}

/// The extents of a row-major matrix, in elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub rows: usize,
    pub cols: usize,
    pub stride: usize,
}

impl Layout {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    /// At most the first `rows` and `cols`.
    #[cfg(feature = "tnet")]
    #[inline]
    pub fn cropped(self, rows: usize, cols: usize) -> Self {
        Self { rows: self.rows.min(rows), cols: self.cols.min(cols), ..self }
    }

    /// The elements from the first to just past the last, or `None` if that overflows.
    #[inline]
    pub fn span(self) -> Option<usize> {
        if self.is_empty() {
            return Some(0);
        }
        (self.rows - 1).checked_mul(self.stride)?.checked_add(self.cols)
    }
}

/// A matrix argument, with the name that its caller knows it by.
///
/// Holding one is the proof that its cells are valid for the length of the call, which is what lets
/// `ops` and the kernels be safe code. Its type is a run-time tag, so each kernel is compiled once,
/// in this crate.
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    name: &'static str,
    data: *mut u8,
    layout: Layout,
    dtype: DType,
    place: Place,
}

impl Operand {
    /// Checks everything about a matrix that can be checked without its neighbours.
    ///
    /// # Safety
    /// If the checks pass, the `rows × cols` cells must be valid in `place`, writable if the operand
    /// is used as an output, and not raced by another thread, for as long as the operand is in use.
    #[inline(always)]
    pub unsafe fn new(
        name: &'static str,
        data: *mut u8,
        layout: Layout,
        dtype: DType,
        place: Place,
    ) -> Result<Self> {
        let Layout { rows, cols, stride } = layout;
        let sound = layout.is_empty()
            || !data.is_null()
                && data.addr() & (dtype.size() - 1) == 0
                && (stride >= cols || rows == 1)
                && (layout.span().and_then(|span| span.checked_mul(dtype.size())))
                    .and_then(|bytes| isize::try_from(bytes).ok())
                    .is_some_and(|bytes| data.addr().checked_add_signed(bytes).is_some());
        if !sound {
            return Err(unsound(name, data, rows, cols, stride, dtype));
        }
        // One row or none has no stride to speak of; fixing it makes equal matrices compare equal.
        let stride = if rows > 1 && cols > 0 { stride } else { cols };
        Ok(Self { name, data, layout: Layout { rows, cols, stride }, dtype, place })
    }

    #[inline(always)]
    pub fn name(self) -> &'static str {
        self.name
    }

    #[inline(always)]
    pub fn data(self) -> *mut u8 {
        self.data
    }

    #[inline(always)]
    pub fn rows(self) -> usize {
        self.layout.rows
    }

    #[inline(always)]
    pub fn cols(self) -> usize {
        self.layout.cols
    }

    #[inline(always)]
    pub fn stride(self) -> usize {
        self.layout.stride
    }

    #[inline(always)]
    pub fn dtype(self) -> DType {
        self.dtype
    }

    #[inline(always)]
    pub fn place(self) -> Place {
        self.place
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.layout.is_empty()
    }

    #[inline(always)]
    pub fn named(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// The same bits as floats of the same width, for operations that only move data.
    #[inline(always)]
    pub fn as_floats(self) -> Self {
        Self { dtype: if self.dtype.size() == 4 { DType::F32 } else { DType::F64 }, ..self }
    }

    /// An empty matrix of this type and place.
    #[cfg(any(feature = "cuda", feature = "capi"))]
    pub fn without_cells(self) -> Self {
        Self { layout: Layout { rows: 0, cols: 0, stride: 0 }, ..self }
    }

    /// At most the first `cols` columns.
    #[cfg(feature = "cuda")]
    pub fn first_cols(self, cols: usize) -> Self {
        Self { layout: Layout { cols: self.cols().min(cols), ..self.layout }, ..self }
    }

    /// A single row as a column; anything else as it is.
    #[inline(always)]
    pub fn upright(self) -> Self {
        match self.layout {
            Layout { rows: 1, cols, .. } => {
                Self { layout: Layout { rows: cols, cols: 1, stride: 1 }, ..self }
            }
            _ => self,
        }
    }

    /// Whether both are the very same cells, as in an in-place call.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.data == other.data && self.layout == other.layout && self.dtype == other.dtype
    }

    /// Whether any byte belongs to a cell of both. Row padding belongs to neither.
    #[inline(always)]
    pub fn overlaps(self, other: Self) -> bool {
        let (a, b) = (self.bytes(), other.bytes());
        a.start < b.end
            && b.start < a.end
            && !self.is_empty()
            && !other.is_empty()
            && rows_collide(self.byte_rows(), other.byte_rows())
    }

    /// The addresses from the first cell to the last; meaningless when there are no cells.
    #[inline(always)]
    fn bytes(self) -> Range<usize> {
        let Layout { rows, cols, stride } = self.layout;
        let span = rows.wrapping_sub(1).wrapping_mul(stride).wrapping_add(cols);
        self.data.addr()..self.data.addr().wrapping_add(span.wrapping_mul(self.dtype.size()))
    }

    #[inline(always)]
    fn byte_rows(self) -> ByteRows {
        let size = self.dtype.size();
        let (width, pitch) = (self.cols() * size, self.stride() * size);
        ByteRows { start: self.data.addr(), count: self.rows(), width, pitch }
    }
}

#[cold]
fn unsound(
    name: &str,
    data: *mut u8,
    rows: usize,
    cols: usize,
    stride: usize,
    dtype: DType,
) -> Error {
    let size = dtype.size();
    if data.is_null() {
        error!(Argument, "{name} is null; expected memory for {rows} x {cols} elements")
    } else if !data.addr().is_multiple_of(size) {
        error!(Argument, "{name} is at {data:p}; expected {dtype} data aligned to {size} bytes")
    } else if stride < cols && rows > 1 {
        error!(Argument, "{name} has stride {stride}; expected at least its {cols} columns")
    } else {
        error!(
            Argument,
            "{name} is {rows} x {cols} with stride {stride}, which overflows; \
             expected a size that fits in memory"
        )
    }
}

/// `count` runs of `width` bytes, `pitch` apart.
#[derive(Clone, Copy)]
struct ByteRows {
    start: usize,
    count: usize,
    width: usize,
    pitch: usize,
}

impl ByteRows {
    fn touches(self, start: usize, width: usize) -> bool {
        let first_to_end_later =
            start.checked_sub(self.start + self.width).map_or(0, |gap| gap / self.pitch + 1);
        first_to_end_later < self.count
            && self.start + first_to_end_later * self.pitch < start + width
    }
}

#[cold]
fn rows_collide(a: ByteRows, b: ByteRows) -> bool {
    if a.pitch == b.pitch {
        // The pattern repeats from row to row, so the first rows decide.
        return a.touches(b.start, b.width) || b.touches(a.start, a.width);
    }
    let (few, many) = if a.count < b.count { (a, b) } else { (b, a) };
    (0..few.count).any(|row| many.touches(few.start + row * few.pitch, few.width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_agrees_with_comparing_every_byte() {
        let mut shapes = Vec::new();
        for start in 0..9 {
            for count in 1..4 {
                for width in 1..4 {
                    shapes.extend((width..6).map(|pitch| ByteRows { start, count, width, pitch }));
                }
            }
        }
        let occupied = |shape: ByteRows| {
            let row = (1_u64 << shape.width) - 1;
            (0..shape.count).fold(0, |bits, i| bits | row << (shape.start + i * shape.pitch))
        };
        for &a in &shapes {
            for &b in &shapes {
                assert_eq!(rows_collide(a, b), occupied(a) & occupied(b) != 0);
            }
        }
    }
}
