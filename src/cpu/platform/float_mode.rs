//! A thread's floating-point environment: its rounding, its traps, and its treatment of subnormals.

use std::mem::MaybeUninit;

/// Room for any C library's `fenv_t`.
#[repr(C)]
pub struct FloatMode([u64; 8]);

/// cbindgen:ignore
mod fenv {
    use std::ffi::c_int;

    use super::FloatMode;

    unsafe extern "C" {
        pub fn fegetenv(mode: *mut FloatMode) -> c_int;
        pub fn feholdexcept(mode: *mut FloatMode) -> c_int;
        pub fn fesetround(rounding: c_int) -> c_int;
        pub fn fesetenv(mode: *const FloatMode) -> c_int;
    }
}

impl FloatMode {
    pub fn current() -> Self {
        let mut mode = Self([0; 8]);
        // SAFETY: it writes one `fenv_t`.
        unsafe { fenv::fegetenv(&mut mode) };
        mode
    }

    pub fn adopt(&self) {
        // SAFETY: it came from a thread that calls rekern in this mode.
        unsafe { fenv::fesetenv(self) };
    }
}

/// Which rounding a kernel runs with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rounding {
    /// Elementary functions and compensated sums are only right with this.
    ToNearest,
    /// A matrix product's, as in a BLAS, and that of plain arithmetic.
    Callers,
}

/// Runs a kernel with the caller's traps off: vector code computes in lanes whose results it then drops,
/// so even harmless input raises exceptions.
#[inline(always)]
pub fn with<R>(rounding: Rounding, kernel: impl FnOnce() -> R) -> R {
    // Moving the caller's mode with the guard would stall every short call.
    let room = &mut MaybeUninit::uninit();
    let _callers = Restore((!is_default()).then(|| change(rounding, room)));
    kernel()
}

#[cold]
fn change(rounding: Rounding, room: &mut MaybeUninit<FloatMode>) -> &FloatMode {
    /// `FE_TONEAREST`
    const TO_NEAREST: std::ffi::c_int = 0;
    let before = room.write(FloatMode([0; 8]));
    // SAFETY: it writes one `fenv_t`, and sets the mode that Rust assumes.
    unsafe {
        fenv::feholdexcept(before);
        if rounding == Rounding::ToNearest {
            fenv::fesetround(TO_NEAREST);
        }
    }
    before
}

struct Restore<'a>(Option<&'a FloatMode>);

impl Drop for Restore<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(before) = self.0 {
            before.adopt();
        }
    }
}

/// Whether no trap is on and rounding is to nearest. `fegetenv` would cost more than a short call.
#[inline(always)]
fn is_default() -> bool {
    #[cfg(target_arch = "x86_64")]
    {
        const TRAP_MASKS: u32 = 0x1f80;
        const ROUNDING: u32 = 0x6000;
        let mut mxcsr = 0_u32;
        // SAFETY: it writes one word.
        unsafe { std::arch::asm!("stmxcsr [{}]", in(reg) &mut mxcsr, options(nostack)) };
        mxcsr & (TRAP_MASKS | ROUNDING) == TRAP_MASKS
    }
    #[cfg(target_arch = "aarch64")]
    {
        const TRAP_ENABLES: u64 = 0x9f00;
        const ROUNDING: u64 = 0xc0_0000;
        let fpcr: u64;
        // SAFETY: it only reads the register.
        unsafe { std::arch::asm!("mrs {}, fpcr", out(reg) fpcr, options(nomem, nostack)) };
        fpcr & (TRAP_ENABLES | ROUNDING) == 0
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    false
}
