//! Symbols that take raw pointers and return no status, as the originals' do.

use std::cell::Cell;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::geometry::{MatrixDim, dim3};
use super::report;
use super::status::RK_OK;
use crate::base::element::Element;
use crate::base::error::{ErrorKind, Result};
use crate::base::operand::{Layout, Operand, Output, Place};
use crate::cuda::driver;

/// Exports legacy symbols. Each body is a `Result<()>` that makes its operands through the [`Call`] in
/// `$call`. `$pointers` says where the ABI's pointers may lie.
///
/// `fn cudaF_name / cudaD_name` exports a pair, in which `Real` is `f32` and `f64`.
macro_rules! legacy_symbols {
    ($pointers:ident, |$call:ident| $(
        $(#[$doc:meta])*
        fn $single:ident / $double:ident $parameters:tt $body:block
    )*) => {$(
        $crate::capi::boundary::legacy::legacy_symbols!(@typed f32, $pointers, $call, $(#[$doc])* $single $parameters $body);
        $crate::capi::boundary::legacy::legacy_symbols!(@typed f64, $pointers, $call, $(#[$doc])* $double $parameters $body);
    )*};
    (@typed $real:ty, $pointers:ident, $call:ident, $(#[$doc:meta])* $name:ident $parameters:tt $body:block) => {
        pub mod $name {
            use super::*;

            type Real = $real;

            $crate::capi::boundary::legacy::legacy_symbols!($pointers, |$call| $(#[$doc])* fn $name $parameters $body);
        }
    };
    ($pointers:ident, |$call:ident| $(
        $(#[$doc:meta])*
        fn $name:ident($($parameter:ident: $type:ty),*) $body:block
    )*) => {$(
        $(#[$doc])*
        #[unsafe(no_mangle)]
        pub unsafe extern "C-unwind" fn $name($($parameter: $type),*) {
            use $crate::capi::boundary::legacy::{Call, Parameter, Pointers};
            let is_on_device = || $($parameter.is_on_device())||*;
            // SAFETY: as for the original, each pointer must be valid for the sizes beside it.
            unsafe { Call::run(stringify!($name), Pointers::$pointers, is_on_device, |$call| $body) }
        }
    )*};
}

pub(in crate::capi) use legacy_symbols;

/// Whether hostrt is loaded, whose `cudaGetLastError` reports the failure of a kernel.
static HAS_HOST_RUNTIME: AtomicBool = AtomicBool::new(false);

#[cfg(feature = "private-abi")]
#[unsafe(no_mangle)]
extern "C" fn rekern_private_attach_runtime() {
    HAS_HOST_RUNTIME.store(true, Relaxed);
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pointers {
    OnHost,
    /// The driver is asked where each lies.
    Anywhere,
}

/// Runs a symbol's body, and passes a failure to the handler. `is_on_device` is asked only then, as the
/// body may fail before it has looked at any pointer.
#[inline(always)]
pub fn run_symbol(
    symbol: &'static str,
    pointers: Pointers,
    is_on_device: impl FnOnce() -> bool,
    body: impl FnOnce() -> Result<()>,
) {
    let status = report::out_of_line(|| report::guard(symbol, body));
    if status != RK_OK {
        // NVIDIA's own `cudaGetLastError` cannot see a failure of ours.
        let is_a_launch = pointers == Pointers::Anywhere && HAS_HOST_RUNTIME.load(Relaxed);
        report::handle(status, is_a_launch && !report::out_of_line(is_on_device));
    }
}

/// One call of a legacy symbol. Holding it is the proof that the call's pointers are valid.
pub struct Call {
    pointers: Pointers,
    /// Where the first pointer lies.
    first: Cell<Option<Place>>,
}

impl Call {
    /// [`run_symbol`] for a body that makes its operands through a call.
    ///
    /// # Safety
    /// Each pointer that `body` turns into an operand must be valid for the layout given with it, and
    /// writable if it becomes an output.
    #[inline(always)]
    pub unsafe fn run(
        symbol: &'static str,
        pointers: Pointers,
        is_on_device: impl FnOnce() -> bool,
        body: impl FnOnce(&Self) -> Result<()>,
    ) {
        let call = Self { pointers, first: Cell::new(None) };
        run_symbol(symbol, pointers, is_on_device, || body(&call));
    }

    #[inline(always)]
    pub fn input<T: Element>(
        &self,
        name: &'static str,
        data: *const T,
        layout: Layout,
    ) -> Result<Operand<'_>> {
        let (place, mapping) = if self.pointers == Pointers::OnHost {
            (Place::Host, None)
        } else if layout.is_empty() {
            // An operand with no cells may point anywhere, so it goes wherever the first one went.
            (self.first.get().unwrap_or(Place::Host), None)
        } else {
            driver::locate(name, data.cast()).map(|memory| (memory.place(), memory.mapping()))?
        };
        self.first.set(self.first.get().or(Some(place)));
        // SAFETY: the promise made to `run`, and the mapping is this pointer's.
        unsafe {
            Ok(Operand::new(name, data.cast_mut().cast(), layout, T::DTYPE, place)?.mapped(mapping))
        }
    }

    #[inline(always)]
    pub fn output<T: Element>(
        &self,
        name: &'static str,
        data: *mut T,
        layout: Layout,
    ) -> Result<Output<'_>> {
        // SAFETY: the promise made to `run`.
        self.input(name, data, layout).map(|operand| unsafe { Output::new(operand) })
    }
}

/// A parameter of a legacy symbol.
pub trait Parameter: Copy {
    /// Whether it points to a device, or might.
    fn is_on_device(self) -> bool {
        false
    }
}

impl<T> Parameter for *const T {
    fn is_on_device(self) -> bool {
        match driver::place_of("", self.cast()) {
            Ok(place) => place != Place::Host,
            Err(error) => error.kind() == ErrorKind::Device,
        }
    }
}

impl<T> Parameter for *mut T {
    fn is_on_device(self) -> bool {
        self.cast_const().is_on_device()
    }
}

impl Parameter for dim3 {}
impl Parameter for MatrixDim {}
impl Parameter for usize {}
impl Parameter for f32 {}
impl Parameter for f64 {}
