//! The safe Rust API: each function names its views and calls `ops`.

pub mod bitcode;
#[cfg(feature = "cuda")]
mod device;
mod elementwise;
pub mod hsigmoid;
pub mod layers;
mod matrices;
mod owned;
mod training;
mod tree;
mod view;

#[cfg(feature = "cuda")]
pub use device::*;
pub use elementwise::*;
pub use matrices::*;
pub use owned::{Matrix, Vector};
pub use training::*;
pub use view::{View, ViewMut};

use crate::base::element::Element;
use crate::base::operand::{Operand, Output};
use crate::ops::settings::{Given, Role};

/// Turns a public argument into the parameter that `ops` declares.
trait Argument<Parameter> {
    fn named(self, name: &'static str) -> Parameter;
}

impl<Same> Argument<Same> for Same {
    fn named(self, _: &'static str) -> Same {
        self
    }
}

impl<'a, T: Element> Argument<Operand<'a>> for View<'a, T> {
    fn named(self, name: &'static str) -> Operand<'a> {
        self.operand(name)
    }
}

impl<'a, T: Element> Argument<Output<'a>> for ViewMut<'a, T> {
    fn named(self, name: &'static str) -> Output<'a> {
        self.output(name)
    }
}

impl<'a, T: Element> Argument<Option<Operand<'a>>> for Option<View<'a, T>> {
    fn named(self, name: &'static str) -> Option<Operand<'a>> {
        self.map(|view| view.operand(name))
    }
}

impl<'a, T: Element> Argument<Option<Output<'a>>> for Option<ViewMut<'a, T>> {
    fn named(self, name: &'static str) -> Option<Output<'a>> {
        self.map(|view| view.output(name))
    }
}

impl<T: Element> Given<'_, ViewMut<'_, T>> {
    pub fn role(&self) -> Role {
        Role::Matrix(T::DTYPE)
    }
}

impl<T: Element> Given<'_, View<'_, T>> {
    pub fn role(&self) -> Role {
        Role::Matrix(T::DTYPE)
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
            #[allow(unused_imports, reason = "not every function has such an argument")]
            use $crate::ops::settings::{AnyOther, Given};
            $crate::ops::settings::check([$((stringify!($argument), Given(&$argument).role())),*])
                .and_then(|()| $crate::ops::$module::$name($($crate::api::Argument::named($argument, stringify!($argument))),*))
                .map_err(|error| error.within(stringify!($name)))
        }
    )*};
}

use forward;
