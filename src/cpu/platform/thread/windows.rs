//! Windows has neither signals nor forks, so the standard library's threads will do.

use super::{ProcessCpus, Run, STACK_BYTES};
use crate::cpu::platform::start_up::start_up;

pub fn current_id() -> usize {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor).addr())
}

pub fn spawn<R: Run>(body: &'static R, _: &ProcessCpus) -> bool {
    let thread = std::thread::Builder::new().name("rekern".into());
    thread.stack_size(STACK_BYTES + start_up().tls_bytes).spawn(|| body.run()).is_ok()
}

pub fn after_fork(_: extern "C" fn()) -> bool {
    true
}
