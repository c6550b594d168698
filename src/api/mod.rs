//! The safe Rust API: each function names its views and calls `ops`.

pub mod bitcode;
#[cfg(feature = "cuda")]
mod device;
mod elementwise;
pub mod hsigmoid;
pub mod layers;
mod matrices;

#[cfg(feature = "cuda")]
pub use device::*;
pub use elementwise::*;
pub use matrices::*;

use crate::element::Element;
use crate::operand::Operand;
use crate::view::{View, ViewMut};

/// Turns a public argument into the parameter that `ops` declares.
trait Argument<Parameter> {
    fn named(self, name: &'static str) -> Parameter;
}

impl<Same> Argument<Same> for Same {
    fn named(self, _: &'static str) -> Same {
        self
    }
}

impl<T: Element> Argument<Operand> for View<'_, T> {
    fn named(self, name: &'static str) -> Operand {
        self.operand(name)
    }
}

impl<T: Element> Argument<Option<Operand>> for Option<ViewMut<'_, T>> {
    fn named(self, name: &'static str) -> Option<Operand> {
        self.map(|view| view.as_view().operand(name))
    }
}

impl<T: Element> Argument<Operand> for ViewMut<'_, T> {
    fn named(self, name: &'static str) -> Operand {
        self.as_view().operand(name)
    }
}

impl<T: Element> Argument<Option<Operand>> for Option<View<'_, T>> {
    fn named(self, name: &'static str) -> Option<Operand> {
        self.map(|view| view.operand(name))
    }
}

/// Declares public functions that forward to the functions of the same names in `ops::$module`.
macro_rules! forward {
    ($module:ident: $(
        $(#[$attribute:meta])*
        pub fn $name:ident<$($generic:ident: $bound:ident),*>($($argument:ident: $type:ty),* $(,)?);
    )*) => {$(
        $(#[$attribute])*
        pub fn $name<$($generic: $bound),*>($($argument: $type),*) -> $crate::Result<()> {
            $crate::ops::$module::$name($($crate::api::Argument::named($argument, stringify!($argument))),*)
                .map_err(|error| error.within(stringify!($name)))
        }
    )*};
}

use forward;
