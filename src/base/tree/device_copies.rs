//! The copies of a tree that devices hold. The CUDA back end makes them, and the tree frees them.

use std::sync::{Mutex, MutexGuard, PoisonError};

#[derive(Debug)]
pub struct DeviceCopy {
    /// A reset gives a context a new ID, so a lost copy is simply made again.
    pub context_id: u64,
    pub address: u64,
    pub free: fn(&Self),
}

impl Drop for DeviceCopy {
    fn drop(&mut self) {
        (self.free)(self);
    }
}

#[derive(Debug, Default)]
pub struct DeviceCopies(Mutex<Vec<DeviceCopy>>);

impl DeviceCopies {
    pub fn lock(&self) -> MutexGuard<'_, Vec<DeviceCopy>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A cloned tree uploads its own.
impl Clone for DeviceCopies {
    fn clone(&self) -> Self {
        Self::default()
    }
}
