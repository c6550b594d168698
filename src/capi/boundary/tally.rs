//! Counts calls for `rekern-run --report`. Without that, a call pays for one load.

use std::ptr;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use super::counters::{Table, VARIABLE};
use crate::cpu::platform::shared_file;

/// Null if nothing is counted.
static TABLE: AtomicPtr<Table> = AtomicPtr::new(NOT_LOOKED_FOR);
const NOT_LOOKED_FOR: *mut Table = ptr::dangling_mut();

#[inline(always)]
fn table() -> Option<&'static Table> {
    let table = TABLE.load(Relaxed);
    // SAFETY: a table is never unmapped, and any bytes are a valid one.
    unsafe { if table == NOT_LOOKED_FOR { open() } else { table }.as_ref() }
}

#[cold]
fn open() -> *mut Table {
    let table = shared_file::map_named_by(VARIABLE, size_of::<Table>()).cast();
    TABLE.store(table, Relaxed);
    table
}

#[unsafe(no_mangle)]
pub extern "C" fn rekern_private_start_call() -> u64 {
    table().map_or(0, |_| shared_file::nanoseconds())
}

#[unsafe(no_mangle)]
pub extern "C" fn rekern_private_count_call(name: &&str, start: u64, is_passed_on: bool) {
    let Some(table) = table() else { return };
    let elapsed = shared_file::nanoseconds() - start;
    if let Some(row) = table.row(name) {
        row.calls.fetch_add(1, Relaxed);
        row.passed_on.fetch_add(is_passed_on.into(), Relaxed);
        row.nanoseconds.fetch_add(elapsed, Relaxed);
    }
}
