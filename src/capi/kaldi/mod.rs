//! Kaldi's kernels. `librekern_kaldi` has their public names, since six are TNet's too, and jumps to
//! the private symbols that are defined here. Both compile `symbols/` and `types.rs`.

#![allow(clippy::too_many_arguments, reason = "Kaldi defines the signatures")]

mod arguments;
mod indexed;
mod layouts;
mod lists;
mod symbols;
mod types;

use std::cell::Cell;

use super::boundary::legacy::{Pointers, run_symbol};
use super::boundary::tally;
use crate::base::error::Result;
use crate::base::operand::Place;
use crate::cuda::driver::DefaultStream;

/// Defines the symbols of one entry of the table. They share one body, which sees each parameter as
/// [`arguments::Lift`] makes it, and so knows types only as tags.
macro_rules! define {
    ($docs:tt [$($name:ident: $real:ty, $other:ty;)+] $parameters:tt $body:block) => {
        #[allow(dead_code, reason = "not every entry uses each alias")]
        const _: () = {
            type Real = f32;
            type Other = f32;
            type Element = MatrixElement<Real>;

            define!(@body body $parameters $body);
            $(const _: () = {
                type Real = $real;
                type Other = $other;
                type Element = MatrixElement<Real>;

                define!(@symbol $name body $parameters);
            };)+
        };
    };
    (@body $function:ident ($($parameter:ident: $type:ty),*) $body:block) => {
        #[inline(never)]
        #[allow(unused_variables, clippy::extra_unused_lifetimes)]
        fn $function<'a>($($parameter: <$type as Lift>::Lifted<'a>),*) -> Result<()> $body
    };
    (@symbol $name:ident $function:ident ($($parameter:ident: $type:ty),*)) => {
        #[unsafe(export_name = concat!("rekern_private_", stringify!($name)))]
        unsafe extern "C-unwind" fn symbol($($parameter: $type),*) {
            let is_on_device = || false $(|| Parameter::is_on_device($parameter))*;
            let body = |_call: &Launch| $function($($parameter.lift(_call, stringify!($parameter))?),*);
            // SAFETY: as for the original, each pointer must be valid for the sizes beside it.
            unsafe { run(stringify!($name), &is_on_device, &body) }
        }
    };
}

use define;

/// One call. Holding it is the proof that the call's pointers are valid.
pub struct Launch {
    /// A device, once any pointer has been found on one.
    place: Cell<Place>,
}

/// [`run_symbol`], compiled once. Kaldi does all its work on the per-thread stream.
///
/// # Safety
/// Each pointer that `body` lifts must be valid for the shape that it is then given.
unsafe fn run(
    symbol: &'static str,
    is_on_device: &dyn Fn() -> bool,
    body: &dyn Fn(&Launch) -> Result<()>,
) {
    let body = || {
        let _stream = DefaultStream::per_thread();
        body(&Launch { place: Cell::new(Place::Host) })
    };
    let start = tally::rekern_private_start_call();
    run_symbol(symbol, Pointers::Anywhere, is_on_device, body);
    if start != 0 {
        tally::rekern_private_count_call(&symbol, start, false);
    }
}

/// What the table's entries use.
mod prelude {
    pub(super) use super::arguments::*;
    pub(super) use super::indexed::*;
    pub(super) use super::layouts::*;
    pub(super) use super::lists::*;
    pub(super) use super::types::*;
    pub(super) use super::{Launch, define, run};
    pub(super) use crate::base::error::Result;
    pub(super) use crate::base::operand::{Layout, Output};
    pub(super) use crate::base::settings::triangle::Triangle::{Lower, Upper};
    pub(super) use crate::base::settings::{Quantum, Transpose, Update};
    pub(super) use crate::capi::boundary::geometry::{MatrixDim, dim3};
    pub(super) use crate::capi::boundary::legacy::Parameter;
    pub(super) use crate::ops::elementwise::formulas::*;
    pub(super) use crate::ops::elementwise::map;
    pub(super) use crate::ops::*;
}
