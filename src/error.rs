//! Why a call was refused.

use std::fmt;

/// The result of an operation. After an error, every output is as it was.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The kind of an [`Error`]. Each has a status code in the C API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// One argument is wrong in itself, such as a null pointer or a size that overflows.
    Argument,
    /// The operands' shapes disagree.
    Shape,
    /// An operand has the wrong element type.
    Type,
    /// A label or an index is out of range.
    Index,
    /// An output overlaps another operand.
    Overlap,
    /// Host and device operands are mixed.
    Place,
    /// This build or back end does not have the operation.
    Unsupported,
    /// Scratch memory could not be allocated.
    Memory,
    /// The CUDA driver or cuBLAS failed.
    Device,
    /// A defect in rekern.
    Internal,
}

/// A refused call. Its message names the function, the argument, its value and what was expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, String)>);

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self(Box::new((kind, message.to_string())))
    }

    /// Puts the name of the entry point before the message.
    #[cold]
    #[inline(never)]
    pub(crate) fn within(self, entry_point: &str) -> Self {
        Self::new(self.kind(), format_args!("{entry_point}: {self}"))
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] of the given kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

/// Returns an [`Error`] of the given kind unless the condition holds.
macro_rules! require {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {error, require};
