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

/// The rounding of a module's kernels. A product follows the caller's, as that of a BLAS does.
macro_rules! rounding_in {
    (gemm) => {
        $crate::cpu::platform::float_mode::Rounding::Callers
    };
    ($module:ident) => {
        $crate::cpu::platform::float_mode::Rounding::ToNearest
    };
}

/// Calls a CPU kernel in the float type of `$lead`, with each operand as a typed view.
macro_rules! on_host {
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {{
        use $crate::cpu::platform::float_mode::KernelMode;
        use $crate::ops::dispatch::Convert;
        let room = &mut std::mem::MaybeUninit::uninit();
        let _mode = KernelMode::enter($crate::ops::dispatch::rounding_in!($module), room);
        if $lead.dtype() == $crate::base::element::DType::F32 {
            $crate::cpu::kernels::$module::$kernel::<f32>($($argument.convert()),*)
        } else {
            $crate::cpu::kernels::$module::$kernel::<f64>($($argument.convert()),*)
        }
    }};
}

/// Calls a CPU kernel that is compiled once, whatever the types of its operands.
macro_rules! once_on_host {
    ($lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {{
        use $crate::cpu::platform::float_mode::{KernelMode, Rounding};
        use $crate::ops::dispatch::Convert;
        let room = &mut std::mem::MaybeUninit::uninit();
        let _mode = KernelMode::enter(Rounding::ToNearest, room);
        $crate::cpu::kernels::$module::$kernel($($argument.convert()),*)
    }};
}

/// Calls `$module::$kernel` of the back end that holds `$lead`. After `untyped`, the CPU's is not generic.
macro_rules! dispatch {
    (untyped $($call:tt)*) => { dispatch!(@once_on_host $($call)*) };
    (@$on_host:ident $lead:expr, $module:ident::$kernel:ident($($argument:expr),*)) => {
        match $lead.place() {
            $crate::base::operand::Place::Host => {
                $crate::ops::dispatch::$on_host!($lead, $module::$kernel($($argument),*))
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
    ($($call:tt)*) => { dispatch!(@on_host $($call)*) };
}

/// As `dispatch!`, for an operation that has no CUDA kernel.
macro_rules! host_only {
    (untyped $($call:tt)*) => { host_only!(@once_on_host $($call)*) };
    (@$on_host:ident $lead:expr, $($call:tt)*) => {
        match $lead.place() {
            $crate::base::operand::Place::Host => $crate::ops::dispatch::$on_host!($lead, $($call)*),
            $crate::base::operand::Place::Cuda => Err($crate::base::error::no_kernel($lead.name())),
        }
    };
    ($($call:tt)*) => { host_only!(@on_host $($call)*) };
}

pub(super) use {dispatch, host_only, on_host, once_on_host, rounding_in};
