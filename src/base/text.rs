//! Formatting without the heap. The libraries beside this one compile this file too.

use std::ffi::CStr;
use std::fmt::{self, Arguments, Write};

/// A string of fixed capacity, with a 0 after it. What does not fit is cut off.
#[derive(Clone, Copy, PartialEq)]
pub struct Text {
    len: usize,
    bytes: [u8; 512],
}

impl Text {
    pub const EMPTY: Self = Self { len: 0, bytes: [0; 512] };

    pub fn of(arguments: Arguments<'_>) -> Self {
        let mut text = Self::EMPTY;
        // An error only means that the rest did not fit.
        let _ = text.write_fmt(arguments);
        text
    }

    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.bytes[..self.len]).expect("it is cut between characters")
    }

    pub fn as_c_str(&self) -> &CStr {
        CStr::from_bytes_until_nul(&self.bytes).expect("the last byte is never written")
    }
}

impl Write for Text {
    fn write_str(&mut self, more: &str) -> fmt::Result {
        let kept = more.floor_char_boundary(self.bytes.len() - 1 - self.len);
        self.bytes[self.len..][..kept].copy_from_slice(&more.as_bytes()[..kept]);
        self.len += kept;
        if kept == more.len() { Ok(()) } else { Err(fmt::Error) }
    }
}

#[cfg(test)]
mod tests {
    use super::Text;

    #[test]
    fn long_text_is_cut_between_characters() {
        let text = Text::of(format_args!("{}", "é".repeat(300)));
        assert_eq!(text.as_str(), "é".repeat(255));
        assert_eq!(text.as_c_str().count_bytes(), 510);
    }
}
