//! How a call that returns a status is exported.

use std::cell::Cell;
use std::mem::MaybeUninit;

use crate::error::{Code, Result, error};

/// Exports functions whose bodies are `Result`s, through one of the guards of `error`. A second name
/// is the one that NVIDIA's header links to where each thread has its own default stream.
macro_rules! export {
    ($guard:ident; $(fn $($name:ident)/+ ($($parameters:tt)*) $body:block)*) => {$(
        export!(@entry $guard [$($name)+] ($($parameters)*) $body);
    )*};
    (@entry $guard:ident [$name:ident $($alias:ident)?] $parameters:tt $body:block) => {
        export!(@one $guard $name $name $parameters $body);
        $(export!(@one $guard $name $alias $parameters $body);)?
    };
    (@one $guard:ident $name:ident $symbol:ident ($($parameter:ident: $type:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $symbol($($parameter: $type),*) -> $crate::error::Code {
            $crate::error::$guard(stringify!($name), || $body)
        }
    };
}

pub(crate) use export;

/// Where a call leaves a result. C passes a null pointer as `None`, and may pass one place twice.
pub type Out<'a, T> = Option<&'a Cell<MaybeUninit<T>>>;

/// The function that writes the result, or else an error with this code.
pub fn required<T>(name: &str, out: Out<T>, code: Code) -> Result<impl Fn(T)> {
    let out = out.ok_or_else(|| error!(code, "{name} is null"))?;
    Ok(|value| out.set(MaybeUninit::new(value)))
}
