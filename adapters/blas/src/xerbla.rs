//! Reports an illegal argument in a process that has no other BLAS to pass the call on to.

use std::ffi::{c_char, c_int};
use std::fmt::Write;

use crate::shared::private::Illegal;
use crate::shared::text::Text;

/// Each is null unless the program defines it.
#[repr(C)]
struct Handlers {
    xerbla: Option<unsafe extern "C-unwind" fn(*const c_char, &c_int, usize)>,
    cblas_xerbla: Option<unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...)>,
}

// A definition would replace the handlers of a BLAS behind us, and stable Rust has no weak imports.
std::arch::global_asm!(
    ".weak xerbla_, cblas_xerbla",
    ".pushsection .data.rel.ro.rekern_handlers, \"aw\"",
    ".balign 8",
    ".globl rekern_handlers",
    "rekern_handlers: .quad xerbla_, cblas_xerbla",
    ".popsection",
);

unsafe extern "C" {
    static rekern_handlers: Handlers;
    fn dprintf(file: c_int, format: *const c_char, ...) -> c_int;
}

#[cold]
pub fn report(symbol: &str, illegal: &Illegal) {
    let fortran_name = symbol.strip_suffix('_');
    let mut name = Text::EMPTY;
    // A name is far shorter than a text can be.
    let _ = match fortran_name {
        Some(lower) => format_upper(&mut name, lower),
        None => name.write_str(symbol),
    };
    let message = Text::of(format_args!("{illegal}\n"));
    let (routine, message) = (name.as_c_str().as_ptr(), message.as_c_str().as_ptr());
    // SAFETY: the loader has filled the table, and these are the signatures that BLAS gives its handlers.
    unsafe {
        match rekern_handlers {
            Handlers { cblas_xerbla: Some(xerbla), .. } if fortran_name.is_none() => {
                xerbla(illegal.position + 1, routine, c"%s".as_ptr(), message);
            }
            // OpenBLAS reports to this one from both interfaces.
            Handlers { xerbla: Some(xerbla), .. } => {
                xerbla(routine, &illegal.position, name.as_str().len())
            }
            _ => _ = dprintf(2, c"rekern: %s: %s".as_ptr(), routine, message),
        }
    }
}

/// Fortran's names have six capitals or blanks.
fn format_upper(text: &mut Text, name: &str) -> std::fmt::Result {
    let mut letters = name.chars().chain([' '; 6]).take(6);
    letters.try_for_each(|letter| text.write_char(letter.to_ascii_uppercase()))
}
