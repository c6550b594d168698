//! From checked operands, whose type and place are tags, to the kernel of one back end and type.

use crate::base::element::Element;
use crate::base::operand::{Operand, Output};
use crate::cpu::grid::{Floats, FloatsMut, Grid, GridMut, Indices, IndicesMut};

/// Turns an argument of `ops` into the parameter that a kernel declares.
pub trait Convert<Parameter> {
    fn convert(self) -> Parameter;
}

impl<Same> Convert<Same> for Same {
    #[inline(always)]
    fn convert(self) -> Same {
        self
    }
}

/// Implements each conversion for one operand, an optional one, and arrays of both.
macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $to:ty;)*) => {$(
        impl<$($generics)*> Convert<$to> for $from {
            #[inline(always)]
            fn convert(self) -> $to {
                self.into()
            }
        }

        impl<$($generics)*> Convert<Option<$to>> for Option<$from> {
            #[inline(always)]
            fn convert(self) -> Option<$to> {
                self.map(Into::into)
            }
        }

        impl<$($generics)*, const N: usize> Convert<[$to; N]> for [$from; N] {
            #[inline(always)]
            fn convert(self) -> [$to; N] {
                crate::cpu::simd::each(self, Into::into)
            }
        }

        impl<$($generics)*, const N: usize> Convert<[Option<$to>; N]> for [Option<$from>; N] {
            #[inline(always)]
            fn convert(self) -> [Option<$to>; N] {
                self.map(Convert::convert)
            }
        }
    )*};
}

conversions! {
    ['a, T: Element] Operand<'a> => Grid<'a, T>;
    ['a, T: Element] Output<'a> => GridMut<'a, T>;
    ['a] Operand<'a> => Indices<'a>;
    ['a] Output<'a> => IndicesMut<'a>;
    ['a] Operand<'a> => Floats<'a>;
    ['a] Output<'a> => FloatsMut<'a>;
    ['a] Output<'a> => Operand<'a>;
}

/// Calls a CPU kernel in the float type of `$lead`, with each operand as a typed view. After `untyped`,
/// the kernel is compiled once, whatever the types. It rounds to nearest, unless a `Rounding` follows.
macro_rules! on_host {
    (untyped $lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {{
        use $crate::cpu::platform::float_mode::{self, Rounding};
        use $crate::ops::dispatch::Convert;
        float_mode::with(Rounding::ToNearest, #[inline(always)] || {
            $crate::cpu::kernels::$module::$kernel($($argument.convert()),*)
        })
    }};
    ($lead:expr, $module:ident::$kernel:ident $arguments:tt) => {
        $crate::ops::dispatch::on_host!(
            $lead, $module::$kernel $arguments, $crate::cpu::platform::float_mode::Rounding::ToNearest
        )
    };
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*), $rounding:expr) => {{
        use $crate::base::element::DType;
        use $crate::cpu::{kernels, platform::float_mode};
        use $crate::ops::dispatch::Convert;
        float_mode::with($rounding, #[inline(always)] || match $lead.dtype() {
            DType::F32 => kernels::$module::$kernel::<f32>($($argument.convert()),*),
            DType::F64 => kernels::$module::$kernel::<f64>($($argument.convert()),*),
            other @ (DType::I32 | DType::I64 | DType::Byte) => Err($crate::ops::check::no_float($lead.name(), other)),
        })
    }};
}

/// As `on_host!`, or else the plan of the same name if `$lead` is on a device.
macro_rules! dispatch {
    (untyped $($call:tt)*) => { dispatch!([untyped] $($call)*) };
    ([$($untyped:ident)?] $lead:expr, $module:ident::$kernel:ident($($argument:expr),*) $(, $rounding:expr)?) => {
        match $lead.place() {
            $crate::base::operand::Place::Host => {
                $crate::ops::dispatch::on_host!($($untyped)? $lead, $module::$kernel($($argument),*) $(, $rounding)?)
            }
            #[cfg(feature = "cuda")]
            $crate::base::operand::Place::Cuda => {
                use $crate::ops::dispatch::Convert;
                $crate::cuda::plans::$module::$kernel($($argument.convert()),*)
            }
            #[cfg(not(feature = "cuda"))]
            $crate::base::operand::Place::Cuda => Err($crate::base::error::no_cuda($lead.name())),
        }
    };
    ($($call:tt)*) => { dispatch!([] $($call)*) };
}

pub(super) use {dispatch, on_host};
