//! Calls from a case, and the spoiling of one of their arguments.

use std::cell::Cell;

use crate::host;
use crate::library::*;
use crate::matrix::{DType, Matrix};
use crate::trial::Trial;

/// Calls a native function, which must succeed.
#[macro_export]
macro_rules! call {
    ($trial:expr, $name:ident($($argument:expr),*)) => {
        $crate::attempt!($trial, $name($($argument),*)).succeeds()
    };
}

/// Calls a native function, and gives its [`Outcome`].
#[macro_export]
macro_rules! attempt {
    ($trial:expr, $name:ident($($argument:expr),*)) => {{
        let call = $crate::call::Call::new($trial, stringify!($name).into());
        let status = $crate::raw!($name($($crate::call::Argument::<()>::pass(&$argument, &call)),*) -> i32);
        call.returned(|| status)
    }};
}

/// Calls the `cudaF_` or `cudaD_` symbol for the trial's type, and gives its [`Outcome`].
#[macro_export]
macro_rules! legacy {
    (@pass $real:ty, $call:ident, $symbol:ident, [$($value:ident)*] $next:expr, $($rest:expr,)*) => {{
        let value = $crate::call::Argument::<$real>::pass(&$next, &$call);
        $crate::legacy!(@pass $real, $call, $symbol, [$($value)* value] $($rest,)*)
    }};
    (@pass $real:ty, $call:ident, $symbol:ident, [$($value:ident)*]) => {{
        $call.make(&|repeats| {
            // SAFETY: a test passes the header's types, and a mismatch would fail it.
            let function: extern "C" fn($($crate::raw!(@infer $value)),*) = unsafe { $crate::library::symbol(&$symbol) };
            $crate::host::invoke(&(|| (0..repeats).for_each(|_| function($($value),*))) as &dyn Fn())
        })
    }};
    ($trial:expr, $name:ident($($argument:expr),*)) => {{
        $crate::legacy!($trial, "" [$trial.typed_name(stringify!($name))]($($argument),*))
    }};
    ($trial:expr, $library:literal [$name:expr]($($argument:expr),*)) => {{
        let name = String::from($name);
        let symbol = format!("{}{name}", $library);
        let call = $crate::call::Call::new($trial, name);
        if $trial.real == $crate::matrix::DType::F32 {
            $crate::legacy!(@pass f32, call, symbol, [] $($argument,)*);
        } else {
            $crate::legacy!(@pass f64, call, symbol, [] $($argument,)*);
        }
        call.returned(|| $crate::raw!(rk_take_error() -> i32))
    }};
}

/// As `legacy!`, for one of Kaldi's symbols. `[name]` gives a whole name, and `..launch` both Gr and Bl.
#[macro_export]
macro_rules! kaldi {
    ($trial:expr, $name:ident $arguments:tt) => {
        $crate::kaldi!($trial, [$trial.typed_name(stringify!($name))] $arguments)
    };
    ($trial:expr, [$name:expr](..$launch:expr, $($argument:expr),*)) => {{
        let (grid, block) = $launch;
        $crate::kaldi!($trial, [$name](grid, block, $($argument),*))
    }};
    ($trial:expr, [$name:expr] $arguments:tt) => {
        $crate::legacy!($trial, "kaldi::" [$name] $arguments)
    };
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct RkMatrix {
    pub data: *mut u8,
    pub rows: usize,
    pub cols: usize,
    pub stride: usize,
    pub dtype: u32,
    pub place: u32,
}

impl RkMatrix {
    pub const NONE: Self =
        Self { data: std::ptr::null_mut(), rows: 0, cols: 0, stride: 0, dtype: 0, place: 0 };

    pub fn of(matrix: &Matrix) -> Self {
        let (rows, cols, stride, place) = (matrix.rows, matrix.cols, matrix.stride, matrix.place);
        Self { data: matrix.address(), rows, cols, stride, dtype: matrix.dtype as u32, place }
    }
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Dim3(pub u32, pub u32, pub u32);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct MatrixDim {
    pub rows: i32,
    pub cols: i32,
    pub stride: i32,
}

/// What an argument is, and so what can be wrong with it.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Matrix,
    Pointer,
    Dim,
}

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Null,
    Misaligned,
    BadStride,
    Overflow,
    UnknownType,
    UnknownPlace,
    OtherType,
    OtherPlace,
    OtherShape,
    Overlap,
}

impl Kind {
    pub fn faults(self) -> &'static [Fault] {
        use Fault::*;
        match self {
            Self::Pointer => &[Null, Misaligned],
            Self::Dim => &[BadStride],
            Self::Matrix => &[
                Null,
                Misaligned,
                BadStride,
                Overflow,
                UnknownType,
                UnknownPlace,
                OtherType,
                OtherPlace,
                OtherShape,
                Overlap,
            ],
        }
    }
}

/// A fault in the trial's `argument`th argument that can have one.
#[derive(Clone, Copy, Debug)]
pub struct Sabotage {
    pub argument: usize,
    pub fault: Fault,
}

/// Ends a case early, once its spoiled call has been refused.
pub struct Refused;

pub struct Call<'a> {
    trial: &'a Trial<'a>,
    name: String,
    /// The first matrix passed, which is an output.
    output: Cell<Option<RkMatrix>>,
    /// The status that a spoiled argument must bring.
    spoiled: Cell<Option<i32>>,
    before: Vec<Vec<u8>>,
    /// Whether the symbol computes with such operands, which a case of its own then checks.
    pub takes_unaligned: bool,
}

impl<'a> Call<'a> {
    pub fn new(trial: &'a Trial<'a>, name: String) -> Self {
        crate::raw!(rk_take_error() -> i32);
        let (output, spoiled) = Default::default();
        host::limit_next_call(trial.allocations);
        Self { trial, name, output, spoiled, before: snapshot(trial), takes_unaligned: false }
    }

    /// `symbol` makes the call as often as it is told.
    pub fn make(&self, symbol: &dyn Fn(u32)) {
        crate::peer::beside(self.trial, &self.name, symbol);
    }

    /// Registers an argument, and returns its fault if it is to have one.
    fn fault(&self, kind: Kind) -> Option<Fault> {
        let mut arguments = self.trial.arguments.borrow_mut();
        arguments.push(kind);
        self.trial
            .sabotage
            .filter(|sabotage| sabotage.argument + 1 == arguments.len())
            .map(|s| s.fault)
    }

    fn spoil(&self, m: &mut RkMatrix, matrix: &Matrix, fault: Fault) -> Option<i32> {
        let size = matrix.dtype.size();
        match fault {
            Fault::Null if !m.data.is_null() => m.data = std::ptr::null_mut(),
            Fault::Misaligned if !m.data.is_null() && !self.takes_unaligned => {
                m.data = m.data.wrapping_add(size / 2)
            }
            Fault::BadStride if m.rows > 1 && m.cols > 0 => m.stride = m.cols - 1,
            Fault::Overflow if !m.data.is_null() => (m.rows, m.stride) = (5, usize::MAX / 4 + 1),
            Fault::UnknownType => m.dtype = 9,
            Fault::UnknownPlace => m.place = 7,
            Fault::OtherType if !matrix.any_type.get() => {
                m.dtype = (m.dtype + 1) % 4 + 1;
                return Some(RK_ERROR_TYPE);
            }
            Fault::OtherPlace => {
                m.place ^= 1;
                return Some(RK_ERROR_PLACE);
            }
            Fault::OtherShape if !matrix.any_shape.get() && !m.data.is_null() => {
                (m.rows, m.cols, m.stride) = (m.rows + 2, m.cols + 2, m.stride + 2);
                return Some(RK_ERROR_SHAPE);
            }
            Fault::Overlap
                if !m.data.is_null() && [DType::F32, DType::F64].contains(&matrix.dtype) =>
            {
                let output =
                    self.output.get().filter(|y| y.dtype == m.dtype && y.rows > 0 && y.cols > 1)?;
                m.data = output.data.wrapping_add(size);
                return Some(RK_ERROR_OVERLAP);
            }
            _ => return None,
        }
        Some(RK_ERROR_ARGUMENT)
    }

    /// A few hundred cells must need no heap.
    fn check_allocations(&self, allocations: usize) {
        let cells = self.trial.matrices.borrow().iter().map(|m| m.rows * m.cols).sum::<usize>();
        let is_exempt = self.name.starts_with("rk_tree_");
        assert!(cells > 256 || is_exempt || allocations == 0, "a small call allocates");
    }

    pub fn returned(self, status: impl FnOnce() -> i32) -> Outcome<'a> {
        let (allocations, status) = (host::allocations(), status());
        if status == RK_OK && self.trial.on_host() {
            self.check_allocations(allocations);
        }
        if status == RK_ERROR_MEMORY && self.trial.allocations.is_some() {
            self.spoiled.set(Some(status));
        }
        let late = self.trial.memory.finish();
        let outcome = Outcome { status: if status == RK_OK { late } else { status }, call: self };
        let Some(status) = outcome.call.spoiled.get() else { return outcome };
        outcome.is_refused(status, &[]);
        std::panic::resume_unwind(Box::new(Refused))
    }
}

fn snapshot(trial: &Trial<'_>) -> Vec<Vec<u8>> {
    trial.matrices.borrow().iter().map(|matrix| matrix.bytes()).collect()
}

#[must_use]
pub struct Outcome<'a> {
    pub status: i32,
    call: Call<'a>,
}

impl Outcome<'_> {
    #[track_caller]
    pub fn succeeds(self) {
        assert_eq!(self.status, RK_OK, "{}", text("rk_last_error"));
        self.call.trial.succeeded.borrow_mut().push(self.call.name);
    }

    /// For a call whose only index is out of range. A device reports that at the next synchronise.
    #[track_caller]
    pub fn is_refused_or_skipped(self) {
        assert_eq!(self.status, RK_ERROR_INDEX);
        assert!(snapshot(self.call.trial).starts_with(&self.call.before), "it wrote something");
    }

    /// The status is as given, the message is whole and has each phrase, and nothing was written.
    #[track_caller]
    pub fn is_refused(self, status: i32, phrases: &[&str]) {
        let message = text("rk_last_error");
        assert_eq!(self.status, status, "the last message is {message:?}");
        assert!(
            message.starts_with(&format!("{}: ", self.call.name)),
            "{message:?} names another call"
        );
        for phrase in phrases.iter().chain(&["expected"]) {
            assert!(message.contains(phrase), "{message:?} lacks {phrase:?}");
        }
        assert!(
            snapshot(self.call.trial).starts_with(&self.call.before),
            "a refused call wrote something"
        );
    }
}

/// How a case's value is passed: to a native function if `Abi` is `()`, else to a legacy symbol of
/// that float type.
pub trait Argument<Abi> {
    type C;
    fn pass(&self, call: &Call<'_>) -> Self::C;
}

impl Argument<()> for Matrix {
    type C = RkMatrix;

    fn pass(&self, call: &Call<'_>) -> RkMatrix {
        let mut matrix = RkMatrix::of(self);
        let is_first = call.output.get().is_none();
        // The first matrix sets the place: alone in the wrong one, it would be dereferenced there.
        let fault = call
            .fault(Kind::Matrix)
            .filter(|fault| !(is_first && matches!(fault, Fault::OtherPlace)));
        if let Some(fault) = fault {
            call.spoiled.set(call.spoil(&mut matrix, self, fault));
        }
        call.output.set(call.output.get().or(Some(matrix)));
        matrix
    }
}

impl Argument<()> for Option<Matrix> {
    type C = RkMatrix;

    fn pass(&self, call: &Call<'_>) -> RkMatrix {
        self.as_ref().map_or(RkMatrix::NONE, |matrix| Argument::<()>::pass(matrix, call))
    }
}

macro_rules! legacy_arguments {
    ($($real:ty),*) => {$(
        impl Argument<$real> for Matrix {
            type C = *mut u8;

            fn pass(&self, call: &Call<'_>) -> *mut u8 {
                let mut matrix = RkMatrix::of(self);
                if let Some(fault) = call.fault(Kind::Pointer) {
                    call.spoiled.set(call.spoil(&mut matrix, self, fault));
                }
                matrix.data
            }
        }

        impl Argument<$real> for f64 {
            type C = $real;

            fn pass(&self, _: &Call<'_>) -> $real {
                *self as $real
            }
        }
    )*};
}

legacy_arguments!(f32, f64);

impl<Abi> Argument<Abi> for MatrixDim {
    type C = Self;

    fn pass(&self, call: &Call<'_>) -> Self {
        if call.fault(Kind::Dim).is_none() {
            return *self;
        }
        call.spoiled.set(Some(RK_ERROR_ARGUMENT));
        Self { stride: -1 - self.stride, ..*self }
    }
}

/// A size or a stride that is passed as an `int`.
#[derive(Clone, Copy)]
pub struct N(pub usize);

impl<Abi> Argument<Abi> for N {
    type C = i32;

    fn pass(&self, call: &Call<'_>) -> i32 {
        if call.fault(Kind::Dim).is_none() {
            return self.0 as i32;
        }
        call.spoiled.set(Some(RK_ERROR_ARGUMENT));
        -1 - self.0 as i32
    }
}

/// A value whose C type is the same in every ABI.
pub struct Plain<T>(pub T);

impl<Abi, T: Copy> Argument<Abi> for Plain<T> {
    type C = T;

    fn pass(&self, _: &Call<'_>) -> T {
        self.0
    }
}

macro_rules! as_they_are {
    ($([$($generic:ident),*] $abi:ty, $type:ty;)*) => {$(
        impl<$($generic),*> Argument<$abi> for $type {
            type C = Self;

            fn pass(&self, _: &Call<'_>) -> Self {
                *self
            }
        }
    )*};
}

as_they_are! {
    [] (), f64;
    [] (), RkMatrix;
    [Abi] Abi, bool;
    [Abi] Abi, u32;
    [Abi] Abi, u64;
    [Abi] Abi, usize;
    [Abi] Abi, Dim3;
    [Abi, T] Abi, *const T;
    [Abi, T] Abi, *mut T;
}
