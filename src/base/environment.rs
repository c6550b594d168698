//! Settings from environment variables.

use std::ffi::{CStr, c_int};
use std::fmt::{Arguments, Display};

use super::text::Text;

/// Parses a variable without allocating, since the first call may be a small one.
///
/// An empty variable counts as unset. One that `parse` rejects is ignored with a line on stderr:
/// there is no call to refuse, and a silent fallback would hide the typing mistake.
pub fn setting<T>(
    name: &CStr,
    expected: &dyn Display,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Option<T> {
    // SAFETY: `getenv` gives null or a C string, which lasts until the environment changes.
    let value = unsafe {
        let text = libc::getenv(name.as_ptr());
        (!text.is_null()).then(|| CStr::from_ptr(text))
    }?;
    let value = value.to_str().unwrap_or("(not UTF-8)");
    let value = Some(value.trim()).filter(|value| !value.is_empty())?;
    let parsed = parse(value);
    if parsed.is_none() {
        warn(format_args!("ignoring {}={value}; expected {expected}", name.to_string_lossy()));
    }
    parsed
}

/// Writes one line to stderr. `eprintln!` would take a lock that a `fork` could catch held, and panic
/// when stderr is closed.
pub fn warn(message: Arguments<'_>) {
    const STDERR: c_int = 2;
    let (message, mut line) = (Text::of(message), [0_u8; 16 + size_of::<Text>()]);
    let bytes = ["rekern: ", message.as_str(), "\n"].into_iter().flat_map(str::bytes);
    let len = line.iter_mut().zip(bytes).map(|(cell, byte)| *cell = byte).count();
    // SAFETY: it reads the line.
    unsafe { libc::write(STDERR, line.as_ptr().cast(), len as _) };
}
