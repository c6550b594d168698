//! The native C API, `<rekern/rekern.h>`.

mod bitcode;
mod device;
mod elementwise;
mod hsigmoid;
mod layers;
mod library;
mod matrices;
pub mod status;
mod types;

/// Exports functions that convert each argument to what the `ops` function declares, and call it.
macro_rules! export {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($($argument:ident: $type:ty),* $(,)?) => $operation:path;
    )*) => {$(
        $(#[$attribute])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name($($argument: $type),*) -> $crate::capi::native::status::rk_status {
            use $crate::capi::native::types::FromC;
            let status = $crate::capi::report::guard(stringify!($name), || {
                // SAFETY: the header asks the caller for what `from_c` needs: valid memory.
                $operation($(unsafe { FromC::from_c($argument, stringify!($argument)) }?),*)
            });
            if status != $crate::capi::native::status::RK_OK
                && [$($crate::capi::native::types::is_on_device(&$argument)),*].contains(&true)
            {
                $crate::capi::report::blame_device();
            }
            status
        }
    )*};
}

use export;
