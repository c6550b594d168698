//! TNet's symbols. Each is written once, and exported for float and for double.

mod kernels;
mod launch;
mod random;

/// Exports a pair of symbols, in which `$real` is `f32` and `f64`. The body is an expression of
/// `Result<()>` that makes its operands through the `Launch` in `$launch`.
macro_rules! export {
    (<$real:ident> |$launch:ident| $(
        $(#[$doc:meta])*
        fn $single:ident / $double:ident $parameters:tt $body:block
    )*) => {$(
        $crate::capi::tnet::export!(@one f32, $real, $launch, $(#[$doc])* $single $parameters $body);
        $crate::capi::tnet::export!(@one f64, $real, $launch, $(#[$doc])* $double $parameters $body);
    )*};
    (@one $type:ty, $real:ident, $launch:ident, $(#[$doc:meta])* $name:ident ($($parameter:ident: $parameter_type:ty),*) $body:block) => {
        pub mod $name {
            use super::*;

            type $real = $type;

            $(#[$doc])*
            #[unsafe(no_mangle)]
            pub unsafe extern "C-unwind" fn $name($($parameter: $parameter_type),*) {
                use $crate::capi::tnet::launch::{Launch, Parameter};
                let on_device = || $($parameter.is_on_device())||*;
                // SAFETY: as for the original kernel, each pointer must be valid for its `MatrixDim`.
                unsafe { Launch::run(stringify!($name), on_device, |$launch| $body) }
            }
        }
    };
}

use export;
