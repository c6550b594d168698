//! Element-wise operations, from the table in `ops`.

use super::{View, ViewMut, forward};
use crate::base::element::{Element, Float};
use crate::ops::elementwise::operations;

macro_rules! functions {
    ($(
        $(#[$doc:meta])*
        fn $name:ident / $export:ident<$($generic:ident: $bound:ident),*>(
            $($argument:ident: $type:ty),*
        ) $(, $fast_path:ident)? = $body:expr;
    )*) => {
        forward! {
            elementwise:
            $($(#[$doc])* pub fn $name<$($generic: $bound),*>($($argument: $type),*);)*
        }
    };
}

operations!(functions);
