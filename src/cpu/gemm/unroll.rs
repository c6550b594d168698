//! Keeps a micro-kernel's sums in registers, whatever the optimiser thinks of its loops.

/// A loop over a constant count of up to 8, written out. An array that a real loop indexes has to
/// live in memory.
macro_rules! unrolled {
    ($index:ident < $count:expr => $body:expr) => {
        $crate::cpu::gemm::unroll::unrolled!($index < $count => $body, in 0 1 2 3 4 5 6 7)
    };
    ($index:ident < $count:expr => $body:expr, in $($value:literal)*) => {{
        const { assert!($count <= 8) };
        $(if const { $value < $count } {
            let $index: usize = const { $value % $count };
            $body;
        })*
    }};
}

pub(super) use unrolled;

/// The same pointer, whose origin the optimiser forgets. It would otherwise keep a multiple of the
/// stride for each unrolled step, and run out of registers.
#[inline(always)]
#[allow(unused_mut, reason = "on other targets")]
pub fn opaque<T>(mut pointer: *const T) -> *const T {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: it does nothing.
    unsafe {
        std::arch::asm!("/* {} */", inout(reg) pointer, options(pure, readonly, nostack, preserves_flags));
    }
    pointer
}
