//! The files of the core that the libraries beside it compile too.

#![allow(dead_code, non_camel_case_types, reason = "each library uses some of them")]

#[path = "../src/base/environment.rs"]
pub mod environment;
#[path = "../src/base/settings/flags.rs"]
pub mod flags;
#[path = "../src/base/lent.rs"]
pub mod lent;
#[path = "../src/capi/boundary/matrix.rs"]
pub mod matrix;
#[path = "../src/capi/boundary/private.rs"]
pub mod private;
#[path = "../src/base/text.rs"]
pub mod text;

/// Runs the body of an entry point, and counts the call if `rekern-run --report` asks for that.
#[inline(always)]
pub fn counted<R>(symbol: &str, body: impl FnOnce() -> R) -> R {
    let start = private::rekern_private_start_call();
    let result = body();
    if start != 0 {
        private::rekern_private_count_call(&symbol, start, false);
    }
    result
}
