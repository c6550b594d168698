//! Element-wise operations, from the table in `ops`.

use super::functions;
use super::types::rk_matrix;
use crate::ops::elementwise::{self as ops, operations};

// The table's types are the Rust API's.
type ViewMut = rk_matrix;
type View = rk_matrix;

macro_rules! exports {
    ($(
        $(#[$doc:meta])*
        fn $name:ident / $export:ident<$($generic:ident: $bound:ident),*>(
            $($argument:ident: $kind:ident $(<$element:ident>)?),*
        ) $(, $fast_path:ident)? = $body:expr;
    )*) => {$(
        functions! {
            $($fast_path:)?
            $(#[$doc])*
            fn $export($($argument: $kind),*) => ops::$name;
        }
    )*};
}

operations!(exports);
