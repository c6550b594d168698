//! The table of Kaldi's symbols. Its comments become those of `<rekern/kaldi.h>`.

/// Each entry names symbols that differ only in their types, and goes to `define!`. In a plain pair,
/// `Real` is `f32` and then `f64`. `name<A, B>` says what `Real` and `Other` are.
macro_rules! symbols {
    ($($(#[$doc:meta])* fn $($name:ident $(<$real:ty, $other:ty>)?)/+ ($($parameter:tt)*) $body:block)*) => {$(
        symbols!(@types [$(#[$doc])*] [$($name $(: $real, $other)?;)+] ($($parameter)*) $body);
    )*};
    (@types $docs:tt [$only:ident;] $($rest:tt)*) => {
        define!($docs [$only: f32, f32;] $($rest)*);
    };
    (@types $docs:tt [$single:ident; $double:ident;] $($rest:tt)*) => {
        define!($docs [$single: f32, f32; $double: f64, f64;] $($rest)*);
    };
    (@types $($entry:tt)*) => {
        define!($($entry)*);
    };
}

mod blocks;
mod broadcast;
mod chain;
mod convert;
mod elementwise;
mod gather;
mod reduce;
mod rows;
mod sparse;
mod triangle;

use super::prelude;
