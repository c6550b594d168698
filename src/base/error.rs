//! Why a call was refused.

use std::fmt;

use super::message::Message;
use super::text::Text;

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
pub struct Error {
    kind: ErrorKind,
    message: Option<Message>,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub(crate) fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        Self { kind, message: Message::new(&Text::of(message)) }
    }

    /// Puts the name of the entry point before the message.
    #[cold]
    #[inline(never)]
    pub(crate) fn within(mut self, entry_point: &str) -> Self {
        if let Some(message) = &mut self.message {
            **message = Text::of(format_args!("{entry_point}: {}", message.as_str()));
        }
        self
    }

    /// What kind of fault this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    fn text(&self) -> &str {
        self.message.as_deref().map_or("refused, with no memory left to say why", Text::as_str)
    }
}

impl Clone for Error {
    fn clone(&self) -> Self {
        Self { kind: self.kind, message: self.message.as_deref().and_then(Message::new) }
    }
}

impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        (self.kind, self.text()) == (other.kind, other.text())
    }
}

impl Eq for Error {}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Error").field(&(self.kind, self.text())).finish()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

impl std::error::Error for Error {}

/// A number for a message, with an exponent where it needs one. `{:?}` would spring a caller's trap on
/// a NaN, by comparing it.
pub(crate) fn shown(value: f64) -> impl fmt::Display {
    fmt::from_fn(move |f| if value.is_nan() { f.write_str("NaN") } else { write!(f, "{value:?}") })
}

#[cold]
pub(crate) fn no_cuda(name: &str) -> Error {
    let expected = "expected host memory, as this build has no CUDA kernels";
    Error::new(ErrorKind::Unsupported, format_args!("{name} is on a CUDA device; {expected}"))
}

#[cold]
pub(crate) fn no_kernel(name: &str) -> Error {
    let expected = "expected host memory, as this operation has no CUDA kernel";
    Error::new(ErrorKind::Unsupported, format_args!("{name} is on a CUDA device; {expected}"))
}

/// Builds an [`Error`] of the given kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::base::error::Error::new(
            $crate::base::error::ErrorKind::$kind,
            format_args!($($message)+),
        )
    };
}

/// Returns an [`Error`] of the given kind unless the condition holds.
macro_rules! require {
    ($holds:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::base::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {error, require};
