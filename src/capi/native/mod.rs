//! The native C API, `<rekern/rekern.h>`.

mod bitcode;
mod device;
mod elementwise;
mod fast_path;
#[cfg(feature = "private-abi")]
mod hostrt;
mod hsigmoid;
mod layers;
mod library;
mod matrices;
mod training;
mod types;

/// Exports functions that convert each argument to what the `ops` function declares, and call it.
///
/// A group that starts with `short_rows:` is compiled twice more, for short rows of each float type.
/// On those the checks would otherwise cost several times the mathematics. A matrix that is something
/// else in such a call names its test from `fast_path`, after a `|`.
macro_rules! functions {
    (short_rows: $($functions:tt)*) => {
        functions!(@each [RK_F32 RK_F64] $($functions)*);
    };
    (@each $dtypes:tt $(
        $(#[$attribute:meta])*
        fn $name:ident($($argument:ident: $type:ty $(| $test:ident)?),* $(,)?) => $operation:path;
    )*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $crate::capi::boundary::status::rk_status {
            let any_operands = || functions!(@call $name $operation; $($argument),*);
            functions!(@short $dtypes ($($argument $($test)?),*) functions!(@call $name $operation; $($argument),*));
            $crate::capi::boundary::report::out_of_line(any_operands)
        }
    )*};
    (@short [] $($rest:tt)*) => {};
    (@short [$dtype:ident $($more:ident)*] ($($argument:ident $($test:ident)?),*) $call:expr) => {
        // The arguments again, if each passes its test, and now with constants in their fields.
        let tested = $crate::capi::native::fast_path::all_pass(#[inline(always)] || {
            Some(($(functions!(@test $($test)?)($argument, $crate::capi::native::types::$dtype)?,)*))
        });
        if let Some(($($argument,)*)) = tested {
            return $call;
        }
        functions!(@short [$($more)*] ($($argument $($test)?),*) $call);
    };
    (@test) => { $crate::capi::native::fast_path::short_row };
    (@test $test:ident) => { $crate::capi::native::fast_path::$test };
    (@call $name:ident $operation:path; $($argument:ident),*) => {
        $crate::capi::boundary::report::guard(stringify!($name), #[inline(always)] || {
            use $crate::capi::native::types::FromC;
            #[allow(unused_imports, reason = "not every function has such an argument")]
            use $crate::ops::settings::{AnyOther, Given};
            $crate::ops::settings::check([$((stringify!($argument), Given(&$argument).role())),*])?;
            // SAFETY: the header asks the caller for what `from_c` needs: valid memory.
            $operation($(unsafe { FromC::from_c($argument, stringify!($argument)) }?),*)
        })
    };
    ($($functions:tt)*) => {
        functions!(@each [] $($functions)*);
    };
}

use functions;
