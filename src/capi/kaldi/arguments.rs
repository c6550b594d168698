//! From Kaldi's C arguments to what a symbol's body sees: checked sizes, doubles, and named pointers.

use std::marker::PhantomData;

use super::Launch;
use super::types::*;
use crate::base::element::DType;
use crate::base::error::{Result, require};
use crate::base::operand::{Layout, Operand, Output, Place};
use crate::base::picked::Picked;
use crate::base::settings::Transpose;
use crate::base::settings::triangle::packed_len;
use crate::capi::boundary::geometry::{MatrixDim, dim3};
use crate::capi::boundary::legacy::Parameter;
use crate::cuda::driver::{self, Memory};

const ADDRESS: DType = if size_of::<usize>() == 8 { DType::I64 } else { DType::I32 };

pub trait Lift {
    type Lifted<'a>;
    fn lift<'a>(self, call: &'a Launch, name: &'static str) -> Result<Self::Lifted<'a>>;
}

macro_rules! lifts {
    ($($type:ty => $lifted:ty, |$value:ident, $name:tt| $body:expr;)*) => {$(
        impl Lift for $type {
            type Lifted<'a> = $lifted;

            fn lift(self, _: &Launch, $name: &'static str) -> Result<$lifted> {
                let $value = self;
                Ok($body)
            }
        }
    )*};
}

lifts! {
    dim3 => dim3, |extents, _| extents;
    MatrixDim => Layout, |dim, name| dim.layout(name)?;
    usize => usize, |count, _| count;
    bool => bool, |flag, _| flag;
    Flag => bool, |flag, _| flag.0 != 0;
    Signed => i32, |value, _| value.0;
    f32 => f64, |value, _| value.into();
    f64 => f64, |value, _| value;
    c_int => usize, |value, name| size(name, value.into())?;
}

impl Parameter for bool {}
impl Parameter for c_int {}
impl Parameter for Flag {}
impl Parameter for Signed {}

pub fn size(name: &str, value: i64) -> Result<usize> {
    require!(value >= 0, Argument, "{name} is {value}; expected at least 0");
    Ok(value as usize)
}

/// What a pointer can point to. Its tag is that of the numbers that it leads to.
pub trait Pointee {
    const DTYPE: DType;
}

macro_rules! pointees {
    ($($dtype:ident: $($type:ty),*;)*) => {$($(
        impl Pointee for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )*)*};
}

pointees! {
    F32: f32, *const f32, *mut f32, MatrixElement<f32>, DenominatorGraphTransition;
    F64: f64, *const f64, *mut f64, MatrixElement<f64>;
    I32: i32, Int32Pair, CuBlockMatrixData;
    Byte: i8, u8, i16, u16, c_void;
}

/// An operand or an output.
pub trait Access<'a>: Copy + Into<Operand<'a>> {
    /// # Safety
    /// For an output, the cells must be writable.
    unsafe fn over(operand: Operand<'a>) -> Self;
}

impl<'a> Access<'a> for Operand<'a> {
    unsafe fn over(operand: Self) -> Self {
        operand
    }
}

impl<'a> Access<'a> for Output<'a> {
    unsafe fn over(operand: Operand<'a>) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(operand) }
    }
}

/// A pointer argument, which becomes an `X` once its shape is known.
#[derive(Clone, Copy)]
pub struct Pointer<'a, X> {
    call: &'a Launch,
    name: &'static str,
    data: *mut u8,
    memory: Memory,
    dtype: DType,
    /// The bytes of one pointee.
    size: usize,
    access: PhantomData<X>,
}

pub type In<'a> = Pointer<'a, Operand<'a>>;
pub type Out<'a> = Pointer<'a, Output<'a>>;

impl<T: Pointee> Lift for *mut T {
    type Lifted<'a> = Out<'a>;

    fn lift<'a>(self, call: &'a Launch, name: &'static str) -> Result<Out<'a>> {
        let (data, dtype, size) = (self.cast::<u8>(), T::DTYPE, size_of::<T>());
        // Two symbols used to start with a grid, so that their second pointer is a block's size.
        require!(
            !(1..=1024).contains(&data.addr()),
            Argument,
            "{name} is the number {}; expected a pointer, as Kaldi passes since March 2020",
            data.addr()
        );
        Pointer { call, name, data, memory: Memory::Host, dtype, size, access: PhantomData }
            .located()
    }
}

impl<T: Pointee> Lift for *const T {
    type Lifted<'a> = In<'a>;

    fn lift<'a>(self, call: &'a Launch, name: &'static str) -> Result<In<'a>> {
        self.cast_mut().lift(call, name).map(Pointer::with_access)
    }
}

impl<'a, X: Access<'a>> Pointer<'a, X> {
    pub fn name(self) -> &'static str {
        self.name
    }

    pub fn dtype(self) -> DType {
        self.dtype
    }

    pub fn optional(self) -> Option<Self> {
        (!self.data.is_null()).then_some(self)
    }

    /// For a parameter whose C type says more or less than the kernel does with it.
    pub fn with_access<Y>(self) -> Pointer<'a, Y> {
        let Self { call, name, data, memory, dtype, size, .. } = self;
        Pointer { call, name, data, memory, dtype, size, access: PhantomData }
    }

    pub fn skip(self, pointees: usize) -> Self {
        self.skip_bytes(pointees.wrapping_mul(self.size))
    }

    /// Null stays null, to be refused.
    fn skip_bytes(self, bytes: usize) -> Self {
        let memory = self
            .memory
            .mapping()
            .map_or(self.memory, |mapping| Memory::Mapped(mapping.skip(bytes)));
        self.optional().map_or(self, |_| Self {
            data: self.data.wrapping_add(bytes),
            memory,
            ..self
        })
    }

    /// Asks the driver, once for all that is made of this pointer.
    fn located(self) -> Result<Self> {
        let memory =
            if self.data.is_null() { Memory::Host } else { driver::locate(self.name, self.data)? };
        if memory.place() == Place::Cuda {
            self.call.place.set(Place::Cuda);
        }
        Ok(Self { memory, ..self })
    }

    /// A pointer that was found in this one's array.
    pub fn follow<Y: Access<'a>>(self, address: i64, dtype: DType) -> Result<Pointer<'a, Y>> {
        let data = std::ptr::with_exposed_provenance_mut(address as usize);
        Pointer { data, dtype, size: dtype.size(), ..self.with_access() }.located()
    }

    /// Another pointer, which is taken to lie in the same kind of memory.
    pub fn beside<Y>(self, name: &'static str, address: i64) -> Pointer<'a, Y> {
        let moved = self.skip_bytes((address as usize).wrapping_sub(self.data.addr()));
        Pointer {
            name,
            data: std::ptr::with_exposed_provenance_mut(address as usize),
            ..moved.with_access()
        }
    }

    /// An operand with no cells may point anywhere, so it goes wherever the call's others are.
    pub fn of(self, layout: Layout) -> Result<X> {
        let (name, place) = (self.name, self.call.place.get());
        let operand = self.placed(layout, place)?;
        let is_astray = !layout.is_empty() && self.memory.place() != place;
        require!(
            !is_astray,
            Place,
            "{name} is on the host; expected it on {place}, like the others"
        );
        Ok(operand)
    }

    fn placed(self, layout: Layout, place: Place) -> Result<X> {
        // SAFETY: holding the `Launch` is the proof, and the mapping is this pointer's.
        unsafe {
            let operand = Operand::new(self.name, self.data, layout, self.dtype, place)?;
            Ok(X::over(operand.mapped(self.memory.mapping())))
        }
    }

    /// An array of integers or of pointers that the host reads, wherever the matrices are.
    pub fn list(self, len: usize) -> Result<X> {
        let dtype = if self.dtype == DType::I32 { DType::I32 } else { ADDRESS };
        Self { dtype, ..self }.placed(Layout::packed(len, 1), Place::Host)
    }

    pub fn shaped(self, rows: usize, cols: usize, stride: usize) -> Result<X> {
        self.of(Layout { rows, cols, stride })
    }

    /// As [`Self::shaped`], where indices gave the height. On a device they give at most one row.
    pub fn reached(self, rows: usize, cols: usize, stride: usize) -> Result<X> {
        let operand: Operand = self.shaped(rows, cols, stride)?.into();
        // SAFETY: these are the same cells.
        Ok(unsafe { X::over(operand.keeping_stride(stride)) })
    }

    /// The shape of `d`, with another stride.
    pub fn like(self, d: Layout, stride: usize) -> Result<X> {
        self.of(d.with_stride(stride))
    }

    /// What must be stored for this matrix, or its transpose, to have the shape of `d`.
    pub fn like_in(self, transpose: Transpose, d: Layout, stride: usize) -> Result<X> {
        let (rows, cols) = transpose.apply(d.rows, d.cols);
        self.shaped(rows, cols, stride)
    }

    pub fn row(self, len: usize) -> Result<X> {
        self.shaped(1, len, len)
    }

    pub fn column(self, len: usize) -> Result<X> {
        self.shaped(len, 1, 1)
    }

    /// A row if its cells are consecutive, which is faster, and else a column.
    pub fn vector(self, len: usize, increment: usize) -> Result<X> {
        if increment == 1 { self.row(len) } else { self.shaped(len, 1, increment) }
    }

    /// The packed half of a square.
    pub fn packed(self, size: usize) -> Result<X> {
        self.row(packed_len(size))
    }

    /// A row for each of `len` structs, with the `cols` fields of one type that start at `offset`.
    pub fn fields(self, len: usize, offset: usize, dtype: DType, cols: usize) -> Result<X> {
        Self { dtype, ..self.skip_bytes(offset) }.reached(len, cols, self.size / dtype.size())
    }

    /// The two integers that each of `len` structs starts with.
    pub fn pairs(self, len: usize) -> Result<X> {
        self.fields(len, 0, DType::I32, 2)
    }

    /// The pointers at `offset` in each of `len` pointees, as integers.
    pub fn addresses(self, len: usize, offset: usize) -> Result<X> {
        self.fields(len, offset, ADDRESS, 1)
    }

    /// The rows of this matrix that the indices name, one for each row of `d`.
    pub fn picked(self, stride: usize, indices: In<'a>, d: Layout) -> Result<Picked<'a, X>> {
        let mut first = self.data;
        // On the host each row is checked, and on a device only the first can be.
        if self.call.place.get() == Place::Cuda {
            self.shaped(d.rows.min(1), d.cols, stride)?;
            first = first
                .with_addr(self.memory.mapping().map_or(0, |mapping| mapping.address as usize));
        }
        let (picks, matrix) = (indices.column(d.rows)?, Some((first, stride)));
        // SAFETY: holding the `Launch` is the proof.
        Ok(unsafe { Picked::new(self.name, picks, matrix, self.dtype, d.cols) })
    }
}

impl<'a> In<'a> {
    /// The rows that this array's pointers lead to, one for each row of `d`.
    pub fn pointed_to<X>(self, d: Layout) -> Result<Picked<'a, X>> {
        // SAFETY: holding the `Launch` is the proof.
        Ok(unsafe { Picked::new(self.name, self.addresses(d.rows, 0)?, None, self.dtype, d.cols) })
    }
}
