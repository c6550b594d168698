//! Looks for what some tests need and a fresh machine may lack. Without it they are ignored, and so
//! counted. CI must have it all.

use std::env;
use std::path::PathBuf;

fn main() {
    let lib = PathBuf::from(format!("/usr/lib/{}-linux-gnu", env::consts::ARCH));
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let program = |name| path.iter().any(|folder| folder.join(name).is_file());
    let libraries = |files: &[&str]| files.iter().all(|file| lib.join(file).exists());
    let openblas = [
        "libopenblas.so",
        "openblas-pthread/libopenblas.so.0",
        "openblas64-pthread/libopenblas64.so.0",
    ];
    for (name, is_here) in [
        ("lld", program("clang") && program("ld.lld")),
        ("musl", program("musl-gcc")),
        ("netlib", libraries(&["blas/xblat3s", "blas/libblas.so.3"])),
        ("openblas", libraries(&openblas)),
        ("qemu", program("qemu-x86_64")),
        ("valgrind", program("valgrind")),
    ] {
        assert!(is_here || env::var_os("CI").is_none(), "{name} is missing; see .ci/run");
        println!("cargo::rustc-check-cfg=cfg(has_{name})");
        if is_here {
            println!("cargo::rustc-cfg=has_{name}");
        }
    }
    println!("cargo::rerun-if-changed=/var/lib/dpkg/status");
    println!("cargo::rerun-if-env-changed=CI");
}
