//! The handles of `cusolverDn.h`, which Kaldi makes whether or not it solves anything.

use crate::error::Code;
use crate::export::{Out, export, required};
use crate::handle::Handle;

const NOT_INITIALIZED: Code = 1;

export! {
    library_call;

    fn cusolverDnCreate(handle: Out<Handle>) {
        required("handle", handle, NOT_INITIALIZED).map(|set| set(Handle::new()))
    }

    fn cusolverDnDestroy(handle: Handle) {
        handle.check(NOT_INITIALIZED)
    }

    fn cusolverDnSetStream(handle: Handle, _stream: Handle) {
        handle.check(NOT_INITIALIZED)
    }
}
