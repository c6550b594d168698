//! A matrix argument whose layout has been checked, whichever API it came through.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, Range};

use super::element::DType;
use super::error::{Error, Result, error};
use super::footprint::Footprint;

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
    /// Rows without padding.
    #[inline]
    pub fn packed(rows: usize, cols: usize) -> Self {
        Self { rows, cols, stride: cols }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.rows == 0 || self.cols == 0
    }

    /// At most the first `rows` and `cols`.
    #[inline]
    pub fn cropped(self, rows: usize, cols: usize) -> Self {
        Self { rows: self.rows.min(rows), cols: self.cols.min(cols), ..self }
    }

    #[inline]
    pub fn with_stride(self, stride: usize) -> Self {
        Self { stride, ..self }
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

/// What the CUDA driver knows of memory that a device can address.
#[derive(Clone, Copy, Debug)]
pub struct Mapping {
    /// The pointer as kernels see it. For registered host memory it may be another.
    pub address: u64,
    /// The `CUcontext`, or 0 for memory from a pool or mapped by hand.
    pub context: usize,
    pub ordinal: i32,
    pub reach: Reach,
    /// The bytes from the pointer to the end of its allocation.
    pub room: usize,
}

/// Which devices can address some memory. A `bool` would leave padding, whose copy stalls a short call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Reach {
    OneDevice,
    /// Managed or pinned memory.
    AllDevices,
}

impl Mapping {
    /// That of a pointer further into the same allocation.
    pub fn skip(self, bytes: usize) -> Self {
        Self {
            address: self.address.wrapping_add(bytes as u64),
            room: self.room.saturating_sub(bytes),
            ..self
        }
    }
}

/// A matrix argument that may be read, with the name that its caller knows it by.
///
/// Holding one is the proof that its cells are valid for `'a`, which is what lets `ops` and the
/// kernels be safe code. Its type is a run-time tag, so each kernel is compiled once, in this crate.
#[derive(Clone, Copy, Debug)]
pub struct Operand<'a> {
    name: &'static str,
    data: *mut u8,
    layout: Layout,
    dtype: DType,
    place: Place,
    /// The driver's answer, if it has been asked already.
    mapping: Option<Mapping>,
    borrow: PhantomData<&'a [u8]>,
}

/// An operand or an output, for the checks that hand either back.
pub trait AnyOperand<'a>: Copy + Into<Operand<'a>> {
    /// A single row as a column; anything else as it is.
    fn to_column(self) -> Self;
}

impl<'a> AnyOperand<'a> for Operand<'a> {
    #[inline(always)]
    fn to_column(self) -> Self {
        match self.layout {
            Layout { rows: 1, cols, .. } => Self { layout: Layout::packed(cols, 1), ..self },
            _ => self,
        }
    }
}

impl<'a> AnyOperand<'a> for Output<'a> {
    #[inline(always)]
    fn to_column(self) -> Self {
        Self(self.0.to_column())
    }
}

/// An operand that may be written too. Like a `&Cell`, it may share its cells with others.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a>(Operand<'a>);

impl<'a> Deref for Output<'a> {
    type Target = Operand<'a>;

    #[inline(always)]
    fn deref(&self) -> &Operand<'a> {
        &self.0
    }
}

impl<'a> From<Output<'a>> for Operand<'a> {
    #[inline(always)]
    fn from(output: Output<'a>) -> Self {
        output.0
    }
}

impl<'a> Output<'a> {
    /// # Safety
    /// The cells must be writable for `'a`, with no reference to them and no other thread using them.
    #[inline(always)]
    pub unsafe fn new(operand: Operand<'a>) -> Self {
        Self(operand)
    }

    #[inline(always)]
    pub fn as_floats(self) -> Self {
        Self(self.0.as_floats())
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        Self(self.0.block(rows, cols))
    }
}

impl<'a> Operand<'a> {
    /// The memory of some sizes on the host, to check for overlap.
    pub fn of_sizes(name: &'static str, sizes: &'a [usize]) -> Result<Self> {
        let (data, layout) =
            (sizes.as_ptr().cast_mut().cast(), Layout::packed(1, size_of_val(sizes)));
        // SAFETY: the slice is borrowed for as long, and an operand is only read.
        unsafe { Self::new(name, data, layout, DType::Byte, Place::Host) }
    }

    /// Checks everything about a matrix that can be checked without its neighbours.
    ///
    /// # Safety
    /// If the checks pass, the `rows × cols` cells must be valid in `place` for the operand's
    /// lifetime, and no other thread may write them.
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
        let layout = Layout { rows, cols, stride };
        Ok(Self { name, data, layout, dtype, place, mapping: None, borrow: PhantomData })
    }

    /// Remembers the driver's answer, which spares the CUDA back end a second query.
    ///
    /// # Safety
    /// The mapping must be that of this operand's pointer.
    #[inline(always)]
    pub unsafe fn mapped(self, mapping: Option<Mapping>) -> Self {
        Self { mapping, ..self }
    }

    /// For a single row on a device that stands for as many as indices there reach.
    pub fn keeping_stride(self, stride: usize) -> Self {
        let stride = if self.place == Place::Cuda { stride } else { self.stride() };
        Self { layout: Layout { stride, ..self.layout }, ..self }
    }

    #[inline(always)]
    pub fn mapping(self) -> Option<Mapping> {
        self.mapping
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
        match self.dtype {
            DType::F32 | DType::I32 => Self { dtype: DType::F32, ..self },
            DType::F64 | DType::I64 => Self { dtype: DType::F64, ..self },
            // No float is as narrow, so it stays for the operation to refuse.
            DType::Byte => self,
        }
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows());
        assert!(cols.start <= cols.end && cols.end <= self.cols());
        let offset = (rows.start * self.stride() + cols.start) * self.dtype.size();
        let (rows, cols) = (rows.len(), cols.len());
        let stride = if rows > 1 && cols > 0 { self.stride() } else { cols };
        let (data, layout) = (self.data.wrapping_add(offset), Layout { rows, cols, stride });
        Self { data, layout, mapping: self.mapping.map(|mapping| mapping.skip(offset)), ..self }
    }

    /// An empty matrix of this type and place.
    pub fn without_cells(self) -> Self {
        Self { layout: Layout { rows: 0, cols: 0, stride: 0 }, ..self }
    }

    /// Whether both are the very same cells, as in an in-place call.
    #[inline(always)]
    pub fn is(self, other: Self) -> bool {
        self.data == other.data && self.layout == other.layout && self.dtype == other.dtype
    }

    /// Whether any byte belongs to a cell of both. Row padding belongs to neither.
    #[inline(always)]
    pub fn overlaps(self, other: Self) -> bool {
        self.footprint().overlaps(other.footprint())
    }

    /// From its first byte to just past its last, padding included.
    pub fn addresses(self) -> Range<usize> {
        let bytes = self.layout.span().unwrap_or(0) * self.dtype.size();
        self.data.addr()..self.data.addr() + bytes
    }

    #[inline(always)]
    fn footprint(self) -> Footprint {
        Footprint::new(self.data.addr(), self.layout, self.dtype.size())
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
