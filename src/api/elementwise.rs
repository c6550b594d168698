//! Element-wise operations, from the table in `ops`.

use super::{View, ViewMut, forward};
use crate::base::element::{Element, Float};
use crate::ops::elementwise::operations;

macro_rules! safe_functions {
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

operations!(safe_functions);

/// As [`copy`], from one element type to another.
///
/// ```
/// use rekern::{View, ViewMut};
///
/// let mut y = [0_i32; 3];
/// rekern::convert(ViewMut::row(&mut y), View::row(&[-1.9, 1e20, f64::NAN]))?;
/// assert_eq!(y, [-1, i32::MAX, 0]);
/// # Ok::<(), rekern::Error>(())
/// ```
pub fn convert<Y: Element, X: Element>(y: ViewMut<Y>, x: View<X>) -> crate::Result<()> {
    crate::ops::elementwise::copy(y.output("y"), x.operand("x"))
        .map_err(|error| error.within("convert"))
}
