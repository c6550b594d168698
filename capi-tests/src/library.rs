//! The library under test.

use std::ffi::{CStr, c_char};
use std::path::Path;
use std::sync::OnceLock;

static LIBRARY: OnceLock<libloading::Library> = OnceLock::new();
static KALDI: OnceLock<libloading::Library> = OnceLock::new();

pub const RK_OK: i32 = 0;
pub const RK_ERROR_ARGUMENT: i32 = 1;
pub const RK_ERROR_SHAPE: i32 = 2;
pub const RK_ERROR_TYPE: i32 = 3;
pub const RK_ERROR_INDEX: i32 = 4;
pub const RK_ERROR_OVERLAP: i32 = 5;
pub const RK_ERROR_PLACE: i32 = 6;
pub const RK_ERROR_UNSUPPORTED: i32 = 7;
pub const RK_ERROR_MEMORY: i32 = 8;

pub fn load(path: &Path) {
    extern "C" fn quiet(_: i32, _: *const c_char) {}
    // SAFETY: when it is loaded, librekern only notes how the process was started.
    LIBRARY.get_or_init(|| unsafe { libloading::Library::new(path) }.expect("the library loads"));
    let kaldi = path.with_file_name("librekern_kaldi.so.1");
    // SAFETY: it runs nothing when it is loaded.
    KALDI
        .get_or_init(|| unsafe { libloading::Library::new(kaldi) }.expect("Kaldi's library loads"));
    crate::raw!(rk_set_error_handler(quiet as extern "C" fn(_, _)) -> usize);
}

/// A name that starts with `kaldi::` is looked for in that library.
///
/// # Safety
/// `F` must be the symbol's type.
pub unsafe fn symbol<F: Copy>(name: &str) -> F {
    let (library, name) =
        name.strip_prefix("kaldi::").map_or((&LIBRARY, name), |name| (&KALDI, name));
    // SAFETY: the caller's promise.
    if let Some(theirs) = unsafe { crate::peer::symbol(name) } {
        return theirs;
    }
    // SAFETY: the caller's promise.
    let symbol = unsafe { library.get().expect("a library is loaded").get::<F>(name.as_bytes()) };
    *symbol.unwrap_or_else(|error| panic!("{error}"))
}

/// The text that a function without arguments returns.
pub fn text(function: &str) -> String {
    let text = crate::raw!([function]() -> *const c_char);
    // SAFETY: these functions return C strings.
    unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned()
}

/// Calls a symbol whose parameters have the types of the arguments.
#[macro_export]
macro_rules! raw {
    ($name:ident($($argument:expr),*) -> $result:ty) => {
        $crate::raw!([stringify!($name)]($($argument),*) -> $result)
    };
    ([$name:expr]($($argument:expr),*) -> $result:ty) => {{
        let name: &str = $name;
        let function: extern "C" fn($($crate::raw!(@infer $argument)),*) -> $result = {
            // SAFETY: a test passes the header's types, and a mismatch would fail it.
            unsafe { $crate::library::symbol(name) }
        };
        $crate::raw!(@invoke function [] $($argument,)*)
    }};
    // The arguments are evaluated first, in the test's own surroundings.
    (@invoke $function:ident [$($value:ident)*] $next:expr, $($rest:expr,)*) => {{
        let value = $next;
        $crate::raw!(@invoke $function [$($value)* value] $($rest,)*)
    }};
    (@invoke $function:ident [$($value:ident)*]) => {
        $crate::host::invoke(|| $function($($value),*))
    };
    (@infer $argument:expr) => { _ };
}
