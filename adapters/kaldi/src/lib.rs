//! Kaldi's kernel symbols. Each jumps to its private twin in `librekern.so`, so a process has one core,
//! one thread pool and one error state.

#![allow(missing_docs, non_camel_case_types, non_snake_case, reason = "Kaldi defines these")]
#![allow(clippy::missing_safety_doc, clippy::too_many_arguments, reason = "Kaldi defines these")]

#[path = "../../../src/capi/kaldi/symbols/mod.rs"]
mod symbols;
#[path = "../../../src/capi/kaldi/types.rs"]
mod types;

/// Exports the symbols of one entry of the table. The body is the core's business.
macro_rules! define {
    ($docs:tt [$($name:ident: $real:ty, $other:ty;)+] $parameters:tt $body:block) => {
        $(define!(@one $docs $name $real, $other, $parameters);)+
    };
    (@one [$($doc:tt)*] $name:ident $real:ty, $other:ty, ($($parameter:ident: $type:ty),*)) => {
        #[allow(dead_code, unused_imports)]
        pub mod $name {
            use super::*;

            type Real = $real;
            type Other = $other;
            type Element = MatrixElement<Real>;

            $($doc)*
            #[unsafe(no_mangle)]
            pub unsafe extern "C-unwind" fn $name($($parameter: $type),*) {
                unsafe extern "C-unwind" {
                    #[link_name = concat!("rekern_private_", stringify!($name))]
                    fn twin($($parameter: $type),*);
                }
                // SAFETY: the twin is made from the same entry.
                unsafe { twin($($parameter),*) }
            }
        }
    };
}

use define;

mod prelude {
    pub(crate) use crate::define;
    pub use crate::types::*;

    #[repr(C)]
    pub struct dim3(u32, u32, u32);

    #[repr(C)]
    pub struct MatrixDim(c_int, c_int, c_int);
}
