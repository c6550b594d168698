//! A difficult host process around one call: a small stack, floating-point traps, another rounding mode
//! and an exhausted heap.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use crate::memory::{GuardedHost, Memory};

/// What a call may use of a thread's 32 KiB. The rest is for the C library and the caller.
const STACK_BYTES: usize = 24 << 10;

/// `FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW`, and `FE_DOWNWARD`, `FE_UPWARD` and `FE_TOWARDZERO`.
#[cfg(target_arch = "x86_64")]
const FENV: (c_int, [c_int; 3]) = (0xd, [0x400, 0x800, 0xc00]);
#[cfg(not(target_arch = "x86_64"))]
const FENV: (c_int, [c_int; 3]) = (0x7, [0x80_0000, 0x40_0000, 0xc0_0000]);

pub const DIRECTED_ROUNDINGS: [c_int; 3] = FENV.1;

unsafe extern "C" {
    safe fn feenableexcept(traps: c_int) -> c_int;
    safe fn fedisableexcept(traps: c_int) -> c_int;
    safe fn feclearexcept(flags: c_int) -> c_int;
    safe fn fesetround(mode: c_int) -> c_int;
    safe fn fegetround() -> c_int;
}

/// Whether every call gets the small stack and the traps.
pub static IS_HOSTILE: AtomicBool = AtomicBool::new(false);

/// How many more allocations succeed, on any thread.
static ALLOWANCE: AtomicUsize = AtomicUsize::new(usize::MAX);
static ALLOCATIONS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    static NEXT_ALLOWANCE: Cell<Option<usize>> = const { Cell::new(None) };
    static LAST_ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static ROUNDING: Cell<c_int> = const { Cell::new(0) };
    static BODY: Cell<*mut ()> = const { Cell::new(std::ptr::null_mut()) };
}

/// For the program's own `malloc` and its kin.
pub fn may_allocate() -> bool {
    ALLOCATIONS.fetch_add(1, Relaxed);
    let is_allowed = ALLOWANCE.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_ok();
    if !is_allowed {
        // SAFETY: it is this thread's `errno`. `pthread_create` aborts on any other value.
        unsafe { *libc::__errno_location() = libc::ENOMEM };
    }
    is_allowed
}

/// Exhausts the heap in the next call, after this many allocations.
pub fn limit_next_call(allocations: Option<usize>) {
    NEXT_ALLOWANCE.set(allocations);
}

/// How often the last call asked for memory.
pub fn allocations() -> usize {
    LAST_ALLOCATIONS.get()
}

/// Makes the library's calls within `body` in this rounding mode.
pub fn rounding<R>(mode: c_int, body: impl FnOnce() -> R) -> R {
    ROUNDING.set(mode);
    let result = body();
    ROUNDING.set(0);
    result
}

/// Makes one call into the library, which must leave the floating-point mode as it found it.
pub fn invoke<R>(call: impl FnOnce() -> R) -> R {
    let (is_hostile, mut call, mut outcome) = (IS_HOSTILE.load(Relaxed), Some(call), None);
    let traps = if is_hostile { FENV.0 } else { 0 };
    let mut body = || {
        feclearexcept(traps);
        // Most Arm cores have no traps to turn on.
        let expected = (if feenableexcept(traps) < 0 { 0 } else { traps }, ROUNDING.get());
        fesetround(ROUNDING.get());
        ALLOWANCE.store(NEXT_ALLOWANCE.take().unwrap_or(usize::MAX), Relaxed);
        ALLOCATIONS.store(0, Relaxed);
        let result = call.take().map(|call| call());
        ALLOWANCE.store(usize::MAX, Relaxed);
        LAST_ALLOCATIONS.set(ALLOCATIONS.load(Relaxed));
        outcome = result.zip(Some((fedisableexcept(traps), fegetround()) == expected));
        fesetround(0);
    };
    if is_hostile {
        on_small_stack(&mut body)
    } else {
        body()
    }
    let (result, keeps_mode) = outcome.expect("the call has returned");
    assert!(keeps_mode, "the call changed the floating-point mode");
    result
}

/// An unmapped page lies below the stack, so that an overflow is a crash.
fn on_small_stack(mut body: &mut dyn FnMut()) {
    extern "C" fn start() {
        // SAFETY: `on_small_stack` is waiting, with the closure.
        unsafe { (*BODY.get().cast::<&mut dyn FnMut()>())() }
    }
    let stack = GuardedHost.allocate(STACK_BYTES, 16, false);
    BODY.set((&raw mut body).cast());
    // SAFETY: the stack and both contexts outlive the switch, and `uc_link` leads back here.
    unsafe {
        let [mut here, mut there]: [libc::ucontext_t; 2] = std::mem::zeroed();
        libc::getcontext(&mut there);
        there.uc_stack.ss_sp = stack.address().cast();
        there.uc_stack.ss_size = STACK_BYTES;
        there.uc_link = &raw mut here;
        libc::makecontext(&mut there, start, 0);
        libc::swapcontext(&raw mut here, &there);
    }
}
