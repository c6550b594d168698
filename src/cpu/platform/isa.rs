//! Picks the instruction set, once per process.

use std::ffi::CStr;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use fearless_simd::Level;

use crate::base::environment;

/// The instruction sets that kernels are compiled for, weakest first.
#[cfg(target_arch = "x86_64")]
const NAMES: &[&CStr] = &[c"sse2", c"avx2", c"avx512"];
#[cfg(target_arch = "aarch64")]
const NAMES: &[&CStr] = &[c"neon"];
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
const NAMES: &[&CStr] = &[c"portable"];

/// An atomic, not a `OnceLock`: a `fork` must never catch it half initialised.
static CHOSEN: AtomicU8 = AtomicU8::new(u8::MAX);

/// As [`Products`] counts.
#[cfg(target_arch = "x86_64")]
static PRODUCTS: AtomicU8 = AtomicU8::new(u8::MAX);

/// The position in `NAMES` of the set in use, which the CPU is known to have.
#[inline(always)]
pub fn chosen() -> u8 {
    match CHOSEN.load(Relaxed) {
        u8::MAX => choose(),
        chosen => chosen,
    }
}

/// [`chosen`], but AVX2 for rows that would leave half of every AVX-512 vector empty.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn chosen_for(row_bytes: usize) -> u8 {
    if row_bytes <= 32 { chosen().min(1) } else { chosen() }
}

/// The set that matrix products use.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub enum Products {
    Sse2,
    Avx2,
    /// Skylake and Cascade Lake servers have too little of it for `with_simd!`, but enough for these.
    Avx512,
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn for_products() -> Products {
    loop {
        match PRODUCTS.load(Relaxed) {
            2 => return Products::Avx512,
            1 => return Products::Avx2,
            0 => return Products::Sse2,
            _ => _ = choose(),
        }
    }
}

/// Whether that set multiplies 16-bit integers faster than floats.
pub fn has_faster_integers() -> bool {
    #[cfg(target_arch = "x86_64")]
    match for_products() {
        Products::Avx512 => is_x86_feature_detected!("avx512vnni"),
        // AMD's cores before Zen 3, which brought VAES, have only one such unit.
        Products::Avx2 => !is_x86_feature_detected!("sse4a") || is_x86_feature_detected!("vaes"),
        Products::Sse2 => false,
    }
    #[cfg(not(target_arch = "x86_64"))]
    false
}

#[cold]
fn choose() -> u8 {
    let cap = environment::setting(c"REKERN_CPU", &format_args!("one of {NAMES:?}"), |value| {
        NAMES.iter().position(|name| name.to_bytes().eq_ignore_ascii_case(value.as_bytes()))
    });
    let allowed = cap.map_or(u8::MAX, |cap| cap as u8);
    let chosen = if cfg!(only_sse2) { 0 } else { best(Level::new()).min(allowed) };
    #[cfg(target_arch = "x86_64")]
    {
        let has_avx512 =
            is_x86_feature_detected!("avx512f") && is_x86_feature_detected!("avx512vl");
        PRODUCTS.store(if chosen == 1 && has_avx512 { allowed.min(2) } else { chosen }, Relaxed);
    }
    CHOSEN.store(chosen, Relaxed);
    chosen
}

#[cfg(target_arch = "x86_64")]
fn best(level: Level) -> u8 {
    u8::from(level.as_avx2().is_some()) + u8::from(level.as_avx512().is_some())
}

#[cfg(not(target_arch = "x86_64"))]
fn best(_: Level) -> u8 {
    0
}

pub fn name() -> &'static CStr {
    NAMES[usize::from(chosen())]
}

/// The instruction set that CPU kernels run on: `"sse2"`, `"avx2"`, `"avx512"` or `"neon"`.
///
/// It is the best that the CPU has, unless the variable `REKERN_CPU` names a weaker one. On
/// Skylake servers it is `"avx2"`, though matrix products use AVX-512 there.
pub fn instruction_set() -> &'static str {
    name().to_str().expect("the names are ASCII")
}

/// Only a closure that is an argument can have an attribute.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub fn closure<R, F: FnOnce() -> R>(body: F) -> F {
    body
}

/// Compiles an expression once for each instruction set, and evaluates the chosen one. With `move` it
/// gets copies of what it names, which saves a short call some loads. With `row_bytes` it gets the set
/// that suits rows of that length.
///
/// A buffer declared inside may take its stack twice, since the SSE2 copy can be inlined into the caller.
#[cfg(target_arch = "x86_64")]
macro_rules! with_simd {
    // A function of its own, so that a profile shows the kernel's name. The features are the token's.
    (@ $function:ident, $token:ident, $features:literal, $simd:ident, [$($capture:tt)?] $body:expr) => {{
        #[target_feature(enable = $features)]
        fn $function<R>(body: impl FnOnce() -> R) -> R {
            body()
        }
        // SAFETY: `chosen` names only a set that the CPU has.
        let $simd = unsafe { fearless_simd::$token::assume_supported() };
        let body = $crate::cpu::platform::isa::closure(#[inline(always)] $($capture)? || $body);
        // SAFETY: as above.
        unsafe { $function(body) }
    }};
    (@ $chosen:ident($($bytes:expr)?), $simd:ident, $capture:tt $body:expr) => {
        match $crate::cpu::platform::isa::$chosen($($bytes)?) {
            0 => $crate::cpu::platform::isa::with_simd!(@ sse2, Sse2, "sse2", $simd, $capture $body),
            #[cfg(only_sse2)]
            _ => unreachable!(),
            #[cfg(not(only_sse2))]
            1 => $crate::cpu::platform::isa::with_simd!(
                @ avx2, Avx2, "avx2,bmi1,bmi2,cmpxchg16b,f16c,fma,fxsr,lzcnt,movbe,popcnt,xsave", $simd, $capture $body
            ),
            #[cfg(not(only_sse2))]
            _ => $crate::cpu::platform::isa::with_simd!(
                @ avx512, Avx512,
                "adx,aes,avx512bitalg,avx512bw,avx512cd,avx512dq,avx512f,avx512ifma,avx512vbmi,avx512vbmi2,\
                 avx512vl,avx512vnni,avx512vpopcntdq,bmi1,bmi2,cmpxchg16b,fma,fxsr,gfni,lzcnt,movbe,pclmulqdq,\
                 popcnt,rdrand,rdseed,sha,vaes,vpclmulqdq,xsave,xsavec,xsaveopt,xsaves",
                $simd, $capture $body
            ),
        }
    };
    (|$simd:ident| $body:expr) => { $crate::cpu::platform::isa::with_simd!(@ chosen(), $simd, [] $body) };
    (move |$simd:ident| $body:expr) => { $crate::cpu::platform::isa::with_simd!(@ chosen(), $simd, [move] $body) };
    (row_bytes: $bytes:expr, $($capture:ident)? |$simd:ident| $body:expr) => {
        $crate::cpu::platform::isa::with_simd!(@ chosen_for($bytes), $simd, [$($capture)?] $body)
    };
}

#[cfg(not(target_arch = "x86_64"))]
macro_rules! with_simd {
    ($(row_bytes: $bytes:expr,)? $(move)? |$simd:ident| $body:expr) => {{
        $(let _ = $bytes;)?
        fearless_simd::dispatch!(fearless_simd::Level::baseline(), $simd => $body)
    }};
}

pub(crate) use with_simd;
