//! The flags and the integers of CBLAS and of Fortran.

use std::ffi::{c_char, c_int};

use crate::shared::flags::Transpose;
use crate::shared::private::{Expected, Illegal, Order};

/// An argument's position and name.
type Place = (i32, &'static str);

fn illegal((position, name): Place, value: impl Into<i64>, expected: &'static str) -> Illegal {
    Illegal { position, name, value: value.into(), expected: Expected::Other(expected) }
}

#[inline(always)]
pub fn order(flag: c_int) -> Result<Order, Illegal> {
    match flag {
        101 => Ok(Order::Rows),
        102 => Ok(Order::Columns),
        _ => Err(illegal((0, "order"), flag, "CblasRowMajor or CblasColMajor")),
    }
}

/// 112 and 113 transpose. 114 is OpenBLAS's `CblasConjNoTrans`.
#[inline(always)]
pub fn flag(place: Place, flag: c_int) -> Result<Transpose, Illegal> {
    match flag {
        111..=114 => Ok(Transpose::from(flag & 2 == 0)),
        _ => Err(illegal(place, flag, "CblasNoTrans, CblasTrans or CblasConjTrans")),
    }
}

/// 'R' is OpenBLAS's letter for a conjugate that is not transposed.
#[inline(always)]
pub fn letter(place: Place, letter: c_char) -> Result<Transpose, Illegal> {
    match letter.to_ne_bytes()[0].to_ascii_uppercase() {
        b'N' | b'R' => Ok(Transpose::No),
        b'T' | b'C' => Ok(Transpose::Yes),
        _ => Err(illegal(place, letter, "'N', 'T' or 'C'")),
    }
}

/// The width of the integers that a caller passes.
#[derive(Clone, Copy)]
pub enum Integers {
    Bits32,
    Bits64,
}

impl Integers {
    #[inline(always)]
    pub fn of(self, register: i64) -> i64 {
        match self {
            Self::Bits32 => (register as i32).into(),
            Self::Bits64 => register,
        }
    }

    /// # Safety
    /// There must be an integer of this width.
    #[inline(always)]
    pub unsafe fn at(self, address: *const i64) -> i64 {
        // SAFETY: the caller's promise.
        unsafe {
            match self {
                Self::Bits32 => address.cast::<i32>().read_unaligned().into(),
                Self::Bits64 => address.read_unaligned(),
            }
        }
    }
}
