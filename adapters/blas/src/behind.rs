//! Finds the BLAS that a caller would have had without this library.

use std::ffi::{CStr, c_int};

use crate::decode::Integers;
pub use crate::loader::Symbol;
use crate::loader::{self, Library};

#[derive(Clone, Copy)]
pub struct Blas {
    pub library: Library,
    pub routine: Symbol,
    pub integers: Integers,
}

impl Blas {
    /// Looks where the loader would have: in the rest of the global scope, and then in what the
    /// caller's library needs, as Python and R load their modules with `RTLD_LOCAL`.
    pub fn behind(name: &CStr, caller: usize) -> Option<Self> {
        let within = |library: Library| {
            let blas = library.symbol(name).and_then(Self::defining);
            library.close();
            blas
        };
        // A wrapper that jumps here, or a pointer from `dlsym`, hides the true caller. A wrong guess of
        // 64 bits would read garbage, while one of 32 is right for all but the largest sizes.
        let is_safe_guess = |blas: &Self| matches!(blas.integers, Integers::Bits32);
        (loader::next_symbol(name).and_then(Self::defining))
            .or_else(|| within(Library::at(caller)?))
            .or_else(|| loader::libraries().filter_map(within).find(is_safe_guess))
    }

    /// Its library stays open for good.
    fn defining(routine: Symbol) -> Option<Self> {
        let own_code = loader::code_around((Self::defining as *const ()).addr());
        let address = Some(routine.addr().get()).filter(|address| !own_code.contains(address))?;
        let library = Library::at(address)?;
        Some(Self { library, routine, integers: integers_of(library) })
    }
}

/// Asks for the largest of three values, with a length that is negative if it is read as 64 bits.
fn integers_of(library: Library) -> Integers {
    type Fortran = unsafe extern "C" fn(&i64, *const f32, &i64) -> c_int;
    type Cblas = unsafe extern "C" fn(i64, *const f32, i64) -> c_int;
    let (len, values) = (-1 << 32 | 3, [1.0, 1.0, 2.0]);
    // SAFETY: these are the routines' signatures, and at either width they stay within the values.
    let place = unsafe {
        let fortran =
            library.function::<Fortran>(c"isamax_").map(|find| find(&len, values.as_ptr(), &1));
        fortran.or_else(|| {
            library.function::<Cblas>(c"cblas_isamax").map(|find| find(len, values.as_ptr(), 1))
        })
    };
    if place == Some(0) { Integers::Bits64 } else { Integers::Bits32 }
}
