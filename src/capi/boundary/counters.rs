//! The table in which the processes under `rekern-run --report` count their calls. It is a file that
//! each of them maps, so the counts of one that is killed are kept. The reporter compiles this too.

use std::ffi::CStr;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

/// Names the file.
pub const VARIABLE: &CStr = c"REKERN_PRIVATE_REPORT";

/// A hash table, with twice as many rows as there are symbols. Zeros are an empty one.
#[repr(C)]
pub struct Table(pub [Row; 1024]);

#[repr(C, align(128))]
pub struct Row {
    hash: AtomicU64,
    pub calls: AtomicU64,
    pub passed_on: AtomicU64,
    pub nanoseconds: AtomicU64,
    /// Padded with zeros.
    pub name: [AtomicU8; 96],
}

impl Table {
    pub fn row(&self, name: &str) -> Option<&Row> {
        let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        let hash = name.bytes().fold(0xcbf2_9ce4_8422_2325, fnv).max(1);
        let (before, after) = self.0.split_at(hash as usize % self.0.len());
        after.iter().chain(before).find(|row| {
            match row.hash.compare_exchange(0, hash, Relaxed, Relaxed) {
                Ok(_) => {
                    row.name
                        .iter()
                        .zip(name.bytes())
                        .for_each(|(cell, byte)| cell.store(byte, Relaxed));
                    true
                }
                Err(taken_by) => taken_by == hash,
            }
        })
    }
}
