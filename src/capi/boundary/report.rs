//! How a failure crosses the boundary: one panic guard, each thread's last error, and the handler.

use std::cell::{Cell, RefCell};
use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicPtr, Ordering};

use super::status::{self, RK_OK, rk_error_handler, rk_status};
use crate::base::environment;
use crate::base::error::{Error, Result, error};
use crate::base::text::Text;

// These have no destructor, so they still work in a C++ static destructor.
thread_local! {
    static STATUS: Cell<rk_status> = const { Cell::new(RK_OK) };
    static MESSAGE: RefCell<Text> = const { RefCell::new(Text::EMPTY) };
}

static HANDLER: AtomicPtr<()> = AtomicPtr::new(std::ptr::null_mut());

/// Runs the body of an entry point, and records its failure or its panic.
#[inline(always)]
pub fn guard(entry_point: &'static str, body: impl FnOnce() -> Result<()>) -> rk_status {
    match catch_unwind(AssertUnwindSafe(body)) {
        Ok(Ok(())) => RK_OK,
        Ok(Err(error)) => record(entry_point, error),
        Err(panic) => record(entry_point, panicked(panic)),
    }
}

#[cold]
fn panicked(panic: Box<dyn std::any::Any + Send>) -> Error {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic");
    error!(Internal, "internal error: {cause}")
}

#[cold]
fn record(entry_point: &str, error: Error) -> rk_status {
    let status = status::of(error.kind());
    MESSAGE.set(Text::of(format_args!("{entry_point}: {error}")));
    STATUS.set(status);
    status
}

#[inline(never)]
pub fn last_message() -> *const c_char {
    MESSAGE.with_borrow(|text| text.as_c_str().as_ptr())
}

pub fn take_status() -> rk_status {
    STATUS.replace(RK_OK)
}

pub fn swap_handler(handler: rk_error_handler) -> rk_error_handler {
    let address = handler.map_or(std::ptr::null_mut(), |handler| handler as *mut ());
    as_handler(HANDLER.swap(address, Ordering::AcqRel))
}

fn as_handler(address: *mut ()) -> rk_error_handler {
    // SAFETY: `HANDLER` only ever holds null or a handler, and null is `None`.
    unsafe { std::mem::transmute::<*mut (), rk_error_handler>(address) }
}

/// Passes on the failure of a call that cannot return it. `is_seen_later` says whether the program
/// will hear of it in another way. If not, it must not go on with stale data.
///
/// The handler may throw, and the program's unwinder is not the one that is linked in here. So no
/// caller may hold anything that needs dropping, or a guard.
#[cold]
#[inline(never)]
pub fn handle(status: rk_status, is_seen_later: bool) {
    match as_handler(HANDLER.load(Ordering::Acquire)) {
        // SAFETY: the program installed this function for exactly this call.
        Some(handler) => unsafe { handler(status, last_message()) },
        None => by_default(is_seen_later),
    }
}

#[inline(never)]
fn by_default(is_seen_later: bool) {
    MESSAGE.with_borrow(|text| environment::warn(format_args!("{}", text.as_str())));
    if !is_seen_later {
        std::process::abort();
    }
}

/// Keeps the registers, the stack and the landing pads that `body` needs out of its caller.
#[inline(never)]
pub fn out_of_line<R>(body: impl FnOnce() -> R) -> R {
    body()
}
