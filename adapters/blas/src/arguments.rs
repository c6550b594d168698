//! The checks of the reference BLAS.

use std::ffi::{c_char, c_int};
use std::fmt;

use crate::product::Matrix;

#[derive(Clone, Copy)]
pub struct Call {
    pub routine: &'static &'static str,
    pub interface: Interface,
}

#[derive(Clone, Copy)]
pub enum Interface {
    Cblas,
    Fortran,
}

/// An illegal argument.
pub struct Refusal {
    /// Its place in the Fortran routine's list, from 1. CBLAS's order comes before that, at 0.
    pub position: c_int,
    pub name: &'static str,
    pub value: c_int,
    pub expected: Expected,
}

pub enum Expected {
    AtLeast(c_int),
    Other(&'static str),
}

impl fmt::Display for Expected {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(least) => write!(f, "at least {least}"),
            Self::Other(other) => f.write_str(other),
        }
    }
}

pub type Result<T = ()> = std::result::Result<T, Refusal>;

/// An argument's position and name.
pub type Place = (c_int, &'static str);

/// A flag's meaning, or else its illegal value.
pub type Flag<T> = std::result::Result<T, c_int>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    Rows,
    Columns,
}

impl Order {
    pub fn of_flag(flag: c_int) -> Flag<Self> {
        match flag {
            101 => Ok(Self::Rows),
            102 => Ok(Self::Columns),
            _ => Err(flag),
        }
    }
}

pub fn transposes_by_flag(flag: c_int) -> Flag<bool> {
    match flag {
        111 => Ok(false),
        112 | 113 => Ok(true),
        _ => Err(flag),
    }
}

pub fn transposes_by_letter(letter: c_char) -> Flag<bool> {
    match letter.to_ne_bytes()[0].to_ascii_uppercase() {
        b'N' => Ok(false),
        b'T' | b'C' => Ok(true),
        _ => Err(letter.into()),
    }
}

fn refusal((position, name): Place, value: c_int, expected: Expected) -> Refusal {
    Refusal { position, name, value, expected }
}

pub fn order(order: Flag<Order>) -> Result<Order> {
    order.map_err(|flag| {
        refusal((0, "order"), flag, Expected::Other("CblasRowMajor or CblasColMajor"))
    })
}

pub fn transposes(place: Place, trans: Flag<bool>) -> Result<bool> {
    trans.map_err(|flag| {
        refusal(place, flag, Expected::Other("'N', 'T' or 'C', or CBLAS's flag for one"))
    })
}

pub fn size(place: Place, size: c_int) -> Result<usize> {
    usize::try_from(size).map_err(|_| refusal(place, size, Expected::AtLeast(0)))
}

pub fn increment(place: Place, increment: c_int) -> Result<isize> {
    match increment {
        0 => Err(refusal(place, 0, Expected::Other("any other increment"))),
        _ => Ok(increment as isize),
    }
}

/// A matrix that is `rows × cols` once any transpose has been applied. In column-major order, it is
/// the transpose of what lies in memory.
pub fn matrix<T>(
    order: Order,
    (data, trans): (*mut T, bool),
    [rows, cols]: [usize; 2],
    place: Place,
    leading: c_int,
) -> Result<Matrix<T>> {
    let is_transposed = trans != (order == Order::Columns);
    let least = if is_transposed { rows } else { cols }.max(1) as c_int;
    if leading < least {
        return Err(refusal(place, leading, Expected::AtLeast(least)));
    }
    Ok(Matrix { data, stride: leading as usize, is_transposed })
}
