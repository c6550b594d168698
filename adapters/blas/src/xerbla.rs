//! Reports an illegal argument to the program's own handler, or else to that of its BLAS.

use std::ffi::{c_char, c_int};

use crate::arguments::{Call, Interface, Refusal};
use crate::text::Text;

/// Each is null unless another part of the process defines it.
#[repr(C)]
struct Handlers {
    xerbla: Option<unsafe extern "C-unwind" fn(*const c_char, &c_int, usize)>,
    cblas_xerbla: Option<unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...)>,
    /// Netlib's CBLAS renumbers the arguments while this is set. Ours are right already.
    is_row_major: *mut c_int,
}

// A definition would replace the handlers of the BLAS behind us, and stable Rust has no weak imports.
std::arch::global_asm!(
    ".weak xerbla_, cblas_xerbla, RowMajorStrg",
    ".pushsection .data.rel.ro.rekern_handlers, \"aw\"",
    ".balign 8",
    ".globl rekern_handlers",
    "rekern_handlers: .quad xerbla_, cblas_xerbla, RowMajorStrg",
    ".popsection",
);

unsafe extern "C" {
    static rekern_handlers: Handlers;
}

#[cold]
pub fn report(
    Call { routine, interface }: Call,
    Refusal { position, name, value, expected }: Refusal,
) {
    let padded = Text::of(format_args!("{routine:6}"));
    let message = Text::of(format_args!("{name} is {value}; expected {expected}\n"));
    let (routine, message) = (padded.as_c_str().as_ptr(), message.as_c_str().as_ptr());
    // SAFETY: the loader has filled the table, and these are the signatures that BLAS gives its handlers.
    unsafe {
        match (interface, &rekern_handlers) {
            (Interface::Cblas, Handlers { cblas_xerbla: Some(xerbla), is_row_major, .. }) => {
                if let Some(is_row_major) = is_row_major.as_mut() {
                    *is_row_major = 0;
                }
                xerbla(position + 1, routine, c"%s".as_ptr(), message);
            }
            // OpenBLAS reports to this one from both interfaces.
            (_, Handlers { xerbla: Some(xerbla), .. }) => {
                xerbla(routine, &position, padded.as_str().len())
            }
            _ => _ = dprintf(2, c"rekern: %s: %s".as_ptr(), routine, message),
        }
    }
}

unsafe extern "C" {
    fn dprintf(file: c_int, format: *const c_char, ...) -> c_int;
}
