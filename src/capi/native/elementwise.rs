//! Element-wise operations, from the table in `ops`.

use super::export;
use super::types::rk_matrix;
use crate::ops::elementwise::{self as ops, operations};

macro_rules! parameter {
    (f64) => {
        f64
    };
    ($view:ident) => {
        rk_matrix
    };
}

macro_rules! exports {
    ($(
        $(#[$doc:meta])*
        fn $name:ident / $export:ident<$($generic:ident: $bound:ident),*>(
            $($argument:ident: $kind:ident $(<$element:ident>)?),*
        ) $(, $fast_path:ident)? = $body:expr;
    )*) => {$(
        export! {
            $($fast_path:)?
            $(#[$doc])*
            fn $export($($argument: parameter!($kind)),*) => ops::$name;
        }
    )*};
}

operations!(exports);
