//! The embedded kernels. They are loaded as a driver "library", which outlives every context, so
//! nothing here goes stale when the program resets a device.

use std::ptr::null_mut;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64};

use super::loader::{CUdeviceptr, CUresult, Driver, call, sys};
use crate::base::element::DType;
use crate::base::error::{Result, require};
use crate::base::text::Text;

/// What `build.rs` compiled, such as "sm_80,sm_90,compute_90", or "none".
pub const ARCHITECTURES: &str = env!("REKERN_BUILT_ARCHITECTURES");

#[repr(align(16))]
struct Aligned<Bytes: ?Sized>(Bytes);

static FATBIN: &Aligned<[u8]> =
    &Aligned(*include_bytes!(concat!(env!("OUT_DIR"), "/kernels.fatbin")));

pub fn has_kernels() -> bool {
    !FATBIN.0.is_empty()
}

fn library(driver: &Driver) -> Result<sys::CUlibrary> {
    static LIBRARY: AtomicPtr<sys::CUlib_st> = AtomicPtr::new(null_mut());
    static LOADING: Mutex<()> = Mutex::new(());
    let is_missing = || LIBRARY.load(Acquire).is_null();
    if is_missing()
        && let _alone = LOADING.lock()
        && is_missing()
    {
        let (mut library, code, none) = (null_mut(), FATBIN.0.as_ptr().cast(), null_mut());
        // SAFETY: the code is a fatbin that lasts as long as the process, and there are no options.
        unsafe {
            call!(
                driver,
                cuLibraryLoadData(&mut library, code, null_mut(), none, 0, null_mut(), none, 0)
            )
        }?;
        LIBRARY.store(library, Release);
    }
    Ok(LIBRARY.load(Acquire))
}

/// A place in the table of kernels. A launch takes no lock, and a key is never removed.
struct Slot {
    key: AtomicU64,
    kernel: AtomicPtr<sys::CUkern_st>,
}

/// The slot that has or now gets `key`, by linear probing, unless the table is full.
fn slot_of(key: u64) -> Option<&'static Slot> {
    const BITS: u32 = 11;
    static SLOTS: [Slot; 1 << BITS] =
        [const { Slot { key: AtomicU64::new(0), kernel: AtomicPtr::new(null_mut()) } }; _];
    let first = (key.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - BITS)) as usize;
    SLOTS[first..].iter().chain(&SLOTS[..first]).find(|slot| match slot.key.load(Relaxed) {
        0 => slot.key.compare_exchange(0, key, Relaxed, Relaxed).err().is_none_or(|won| won == key),
        taken => taken == key,
    })
}

/// The kernel `name_f32`, `name_f64` or `name_i64`.
pub fn kernel(driver: &Driver, name: &'static str, dtype: DType) -> Result<sys::CUkernel> {
    // A static name is known by its address and its length.
    assert!(name.len() < 64);
    let slot =
        slot_of((name.as_ptr().addr() as u64) << 8 | (name.len() as u64) << 2 | dtype as u64);
    let mut kernel = slot.map_or(null_mut(), |slot| slot.kernel.load(Acquire));
    if kernel.is_null() {
        let (library, entry) = (library(driver)?, Text::of(format_args!("{name}_{dtype}")));
        // SAFETY: the library is loaded, and the name is a C string.
        let status =
            unsafe { (driver.cuLibraryGetKernel)(&mut kernel, library, entry.as_c_str().as_ptr()) };
        require!(
            status != CUresult::CUDA_ERROR_NOT_FOUND as u32,
            Unsupported,
            "the operands are on a CUDA device; expected host memory, as {name} has no kernel"
        );
        driver.check("cuLibraryGetKernel", status)?;
        slot.inspect(|slot| slot.kernel.store(kernel, Release));
    }
    Ok(kernel)
}

/// The current context's `rk_bad_index`.
pub fn bad_index(driver: &Driver) -> Result<CUdeviceptr> {
    let (library, name) = (library(driver)?, c"rk_bad_index");
    let mut address = 0;
    // SAFETY: the library is loaded, and the name is a C string.
    unsafe { call!(driver, cuLibraryGetGlobal(&mut address, &mut 0, library, name.as_ptr())) }?;
    Ok(address)
}
