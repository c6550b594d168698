//! Copies and fills: by the C library when they are small, and on rekern's threads when large.

use std::ffi::c_void;

use crate::error::{self, INVALID_PITCH_VALUE, INVALID_VALUE, Result, require};
use crate::heap::Heap;
use crate::rekern::{Matrix, rk_copy};

/// A transfer below this size ends before a second thread could help.
const THREADED_BYTES: usize = 256 << 10;

const WORD: usize = size_of::<i32>();

/// `height` rows of `width` bytes, neither 0.
#[derive(Clone, Copy)]
pub struct Region {
    start: *mut u8,
    pitch: usize,
    width: usize,
    height: usize,
}

impl Region {
    /// Returns `None` if there are no bytes, whatever the pointer is.
    #[inline(always)]
    pub fn new(
        name: &str,
        start: *const c_void,
        pitch: usize,
        [width, height]: [usize; 2],
        must_be_allocated: bool,
    ) -> Result<Option<Self>> {
        if width == 0 || height == 0 {
            return Ok(None);
        }
        require!(
            pitch >= width,
            INVALID_PITCH_VALUE,
            "the pitch of {name} is {pitch}; expected at least the width, {width}"
        );
        require!(!start.is_null(), INVALID_VALUE, "{name} is null");
        let span = (height - 1).saturating_mul(pitch).saturating_add(width);
        let room = Heap::lock().room_at(start.addr());
        require!(
            room.is_some() || !must_be_allocated,
            INVALID_VALUE,
            "{name} is {start:p}; expected a pointer into a live allocation"
        );
        let room = room.unwrap_or((isize::MAX as usize).min(usize::MAX - start.addr()));
        require!(span <= room, INVALID_VALUE, "{name} spans {span} bytes; expected at most {room}");
        Ok(Some(Self { start: start.cast_mut().cast(), pitch, width, height }))
    }

    fn row(self, row: usize) -> *mut u8 {
        self.start.wrapping_add(row * self.pitch)
    }

    fn end(self) -> *mut u8 {
        self.row(self.height - 1).wrapping_add(self.width)
    }

    /// The region as a matrix, if it is made of whole words and is worth rekern's threads.
    fn as_large_matrix(self) -> Option<Matrix> {
        let Self { start, pitch, width, height } = self;
        (width * height >= THREADED_BYTES && (start.addr() | pitch | width).is_multiple_of(WORD))
            .then(|| Matrix::on_host(start.cast::<i32>(), height, width / WORD, pitch / WORD))
    }
}

/// Regions of one pitch may overlap, as when a framework shifts the rows of a buffer.
///
/// # Safety
/// The regions must have one shape, `to` must be writable and `from` readable.
#[inline(always)]
pub unsafe fn copy(to: Region, from: Region) -> Result {
    if (to.end() <= from.start || from.end() <= to.start)
        && let (Some(to), Some(from)) = (to.as_large_matrix(), from.as_large_matrix())
    {
        // SAFETY: the caller's promise.
        return error::check(unsafe { rk_copy(to, from) }, error::code_of);
    }
    // SAFETY: the caller's promise.
    let copy_row = |row| unsafe { from.row(row).copy_to(to.row(row), to.width) };
    if to.start > from.start && to.start < from.end() {
        (0..to.height).rev().for_each(copy_row);
    } else {
        (0..to.height).for_each(copy_row);
    }
    Ok(())
}

/// # Safety
/// The region must be writable.
pub unsafe fn fill(to: Region, byte: u8) -> Result {
    if let Some(to) = to.as_large_matrix() {
        let word = i32::from_ne_bytes([byte; WORD]);
        // SAFETY: the caller's promise, and `word` outlives the call.
        let status = unsafe { rk_copy(to, Matrix::on_host(&word, 1, 1, 1)) };
        return error::check(status, error::code_of);
    }
    // SAFETY: the caller's promise.
    (0..to.height).for_each(|row| unsafe { to.row(row).write_bytes(byte, to.width) });
    Ok(())
}
