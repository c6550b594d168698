//! The argument types of the native API, and their checked conversions.

use crate::base::element::DType;
use crate::base::error::{Result, error};
use crate::base::operand::{AnyOperand, Layout, Operand, Output, Place};
use crate::base::settings::Transpose;
pub use crate::capi::boundary::matrix::*;
use crate::ops::settings::{Given, Role};

/// Use a factor of `rk_gemm` as it is stored.
pub const RK_NO_TRANS: u32 = 0;
/// Use a factor of `rk_gemm` transposed.
pub const RK_TRANS: u32 = 1;

impl rk_matrix {
    #[inline(always)]
    pub(super) fn is_absent(self) -> bool {
        self.data.addr() | self.rows | self.cols | self.stride == 0 && self.dtype | self.place == 0
    }
}

impl Given<'_, rk_matrix> {
    #[inline(always)]
    pub fn role(&self) -> Role {
        match self.0.dtype {
            RK_F32 => Role::Matrix(DType::F32),
            RK_F64 => Role::Matrix(DType::F64),
            _ => Role::Other,
        }
    }
}

/// Turns a C argument into the parameter that `ops` declares.
pub trait FromC<C>: Sized {
    /// # Safety
    /// Memory that the argument describes must be valid for as long as the result is in use, and
    /// writable if that is an output.
    unsafe fn from_c(argument: C, name: &'static str) -> Result<Self>;
}

impl<Same> FromC<Same> for Same {
    #[inline(always)]
    unsafe fn from_c(argument: Same, _: &'static str) -> Result<Self> {
        Ok(argument)
    }
}

impl FromC<rk_matrix> for Operand<'_> {
    #[inline(always)]
    unsafe fn from_c(matrix: rk_matrix, name: &'static str) -> Result<Self> {
        let dtype = match matrix.dtype {
            RK_F32 => DType::F32,
            RK_F64 => DType::F64,
            RK_I32 => DType::I32,
            RK_I64 => DType::I64,
            other => {
                return Err(unknown(name, ".dtype", other, "RK_F32, RK_F64, RK_I32 or RK_I64"));
            }
        };
        let place = match matrix.place {
            RK_HOST => Place::Host,
            RK_CUDA => Place::Cuda,
            other => return Err(unknown(name, ".place", other, "RK_HOST or RK_CUDA")),
        };
        let layout = Layout { rows: matrix.rows, cols: matrix.cols, stride: matrix.stride };
        // SAFETY: the caller's promise.
        unsafe { Self::new(name, matrix.data.cast(), layout, dtype, place) }
    }
}

impl FromC<rk_matrix> for Output<'_> {
    #[inline(always)]
    unsafe fn from_c(matrix: rk_matrix, name: &'static str) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Operand::from_c(matrix, name).map(|operand| Self::new(operand)) }
    }
}

impl<'a, X: AnyOperand<'a> + FromC<rk_matrix>> FromC<rk_matrix> for Option<X> {
    #[inline(always)]
    unsafe fn from_c(matrix: rk_matrix, name: &'static str) -> Result<Self> {
        if matrix.is_absent() {
            return Ok(None);
        }
        // SAFETY: the caller's promise.
        unsafe { X::from_c(matrix, name) }.map(Some)
    }
}

impl FromC<u32> for Transpose {
    unsafe fn from_c(flag: u32, name: &'static str) -> Result<Self> {
        match flag {
            RK_NO_TRANS => Ok(Self::No),
            RK_TRANS => Ok(Self::Yes),
            other => Err(unknown(name, "", other, "RK_NO_TRANS or RK_TRANS")),
        }
    }
}

/// The error for an integer that is none of an enum's values.
#[cold]
pub fn unknown(name: &str, field: &str, value: u32, expected: &str) -> crate::Error {
    error!(Argument, "{name}{field} is {value}; expected {expected}")
}

/// Checks that a pointer argument can point to a `T`.
pub fn pointee<T>(pointer: *const T, name: &str) -> Result<()> {
    if pointer.is_null() || !pointer.is_aligned() {
        let align = align_of::<T>();
        return Err(error!(
            Argument,
            "{name} is {pointer:p}; expected a non-null pointer aligned to {align} bytes"
        ));
    }
    Ok(())
}

/// Where a result goes. It is no reference, as other arguments may point to the same memory.
pub struct OutPointer<C>(*mut C);

impl<C> FromC<*mut C> for OutPointer<C> {
    unsafe fn from_c(out: *mut C, name: &'static str) -> Result<Self> {
        pointee(out, name).map(|()| Self(out))
    }
}

impl<C> OutPointer<C> {
    pub fn write(self, out: Result<impl Into<C>>) -> Result<()> {
        // SAFETY: the caller of `from_c` promised valid memory.
        out.map(|out| unsafe { self.0.write(out.into()) })
    }
}

impl OutPointer<usize> {
    /// Its memory, to check for overlap.
    pub fn operand(&self, name: &'static str) -> Result<Operand<'_>> {
        let (words, data) = (size_of::<usize>() / size_of::<i32>(), self.0.cast());
        let layout = Layout::packed(1, words);
        // SAFETY: as for `write`.
        unsafe { Operand::new(name, data, layout, DType::I32, Place::Host) }
    }
}
