//! What one symbol does for the callers in one library.
//!
//! A process may hold several BLAS libraries, with different integers and limits. So each symbol
//! looks for the BLAS behind it once for each library that calls it.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Acquire, Release};

use crate::behind::{Blas, Symbol};
use crate::decode::Integers;
use crate::shared::private::{
    Client, Illegal, Outcome, Routine, rekern_private_count_call, rekern_private_start_call,
};
use crate::threads::Threads;
use crate::{loader, xerbla};

unsafe extern "C-unwind" {
    safe fn rk_report(status: i32);
}

/// Those of one symbol, as a list that only grows.
pub struct Bindings {
    /// With a 0 after it.
    symbol: &'static str,
    first: AtomicPtr<Binding>,
}

pub struct Binding {
    callers: Range<usize>,
    next: *const Binding,
    symbol: &'static str,
    behind: Option<Symbol>,
    integers: Integers,
    threads: Threads,
    is_counted: bool,
}

impl Bindings {
    pub const fn new(symbol: &'static str) -> Self {
        Self { symbol, first: AtomicPtr::new(ptr::null_mut()) }
    }

    #[inline(always)]
    fn find<'a>(&self, caller: usize) -> Option<&'a Binding> {
        let mut next = self.first.load(Acquire).cast_const();
        loop {
            // SAFETY: a binding in the list is never changed or freed.
            let binding = unsafe { next.as_ref() }?;
            if binding.callers.contains(&caller) {
                return Some(binding);
            }
            next = binding.next;
        }
    }

    /// `room` holds a new binding if the heap is exhausted.
    #[inline(always)]
    pub fn of<'a>(&self, caller: usize, room: &'a mut MaybeUninit<Binding>) -> &'a Binding {
        self.find(caller).unwrap_or_else(|| self.add(caller, room))
    }

    /// Computes a call if it is brief, and nothing about it or its caller is unusual.
    ///
    /// # Safety
    /// As for [`Binding::serve`].
    #[inline(always)]
    pub unsafe fn serve_at_once<R: Routine>(
        &self,
        caller: usize,
        arguments: impl FnOnce(Integers) -> Result<R, Illegal>,
    ) -> bool {
        self.find(caller).is_some_and(|binding| {
            matches!((binding.integers, binding.is_counted), (Integers::Bits32, false))
        }) && arguments(Integers::Bits32)
            // SAFETY: the caller's promise.
            .is_ok_and(|routine| matches!(unsafe { routine.run(&Client::InAHurry) }, Outcome::Done))
    }

    #[cold]
    #[inline(never)]
    fn add<'a>(&self, caller: usize, room: &'a mut MaybeUninit<Binding>) -> &'a Binding {
        let name = CStr::from_bytes_with_nul(self.symbol.as_bytes()).expect("it ends with a 0");
        let blas = Blas::behind(name, caller);
        let binding = Binding {
            callers: loader::code_around(caller),
            next: self.first.load(Acquire),
            symbol: self.symbol.trim_end_matches('\0'),
            behind: blas.map(|blas| blas.routine),
            integers: blas.map_or(Integers::Bits32, |blas| blas.integers),
            threads: Threads::of(blas.map(|blas| blas.library)),
            is_counted: rekern_private_start_call() != 0,
        };
        // SAFETY: the memory is new, and has the size and the alignment of a binding.
        match unsafe { libc::malloc(size_of::<Binding>()).cast::<MaybeUninit<Binding>>().as_mut() }
        {
            // Of two that are added at once, one is lost from the list, and is made again.
            Some(lasting) => {
                let binding = lasting.write(binding);
                self.first.store(binding, Release);
                binding
            }
            None => room.write(binding),
        }
    }
}

impl Binding {
    #[inline(always)]
    pub fn integers(&self) -> Integers {
        self.integers
    }

    /// Computes a call, or hands the other BLAS's routine to `pass_on`. That, or an error handler, may
    /// throw or jump away, so nothing here needs dropping.
    ///
    /// # Safety
    /// Each pointer of the arguments must be valid for the sizes given with it.
    #[inline(always)]
    pub unsafe fn serve<R: Routine>(
        &self,
        arguments: impl FnOnce() -> Result<R, Illegal>,
        pass_on: impl FnOnce(Symbol),
    ) {
        let start = if self.is_counted { rekern_private_start_call() } else { 0 };
        let client = Client::Blas {
            is_alone: self.behind.is_none(),
            threads: &|shape| self.threads.allowance(shape),
        };
        // SAFETY: the caller's promise.
        let outcome =
            arguments().map_or_else(Outcome::Illegal, |routine| unsafe { routine.run(&client) });
        let mut is_passed_on = false;
        match (outcome, self.behind) {
            (Outcome::Done, _) => {}
            (Outcome::Failed(status), _) => rk_report(status),
            // It may allow what the reference does not. If not, it has its own way to say so.
            (Outcome::Illegal(_) | Outcome::Declined, Some(behind)) => {
                is_passed_on = true;
                pass_on(behind);
            }
            (Outcome::Illegal(illegal), None) => xerbla::report(self.symbol, &illegal),
            (Outcome::Declined, None) => unreachable!("with no other BLAS, the core makes copies"),
        }
        if self.is_counted {
            rekern_private_count_call(&self.symbol, start, is_passed_on);
        }
    }
}
