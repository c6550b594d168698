//! Guard pages cover the operands, but not packing buffers and other scratch memory. valgrind sees
//! those, on AVX2. `cargo xtask memcheck` runs this.

use std::process::Command;

use xtask::Run;
use xtask::package::Package;

/// The cases of each kind of kernel that has scratch memory.
const SAMPLE: [&[&str]; 2] =
    [&["gemm", "rk_conv"], &["rk_rnn", "hsigmoid", "bitcode", "scatter", "rk_transpose"]];

#[test]
#[ignore = "takes minutes"]
fn no_kernel_leaves_its_scratch_memory_or_reads_what_it_has_not_written() {
    let check = |names: &[&str]| {
        let mut valgrind = Command::new("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=9", "--fair-sched=yes", "--redzone-size=128"]);
        // The runner counts allocations with a `malloc` of its own.
        valgrind.args([
            "--soname-synonyms=somalloc=nouserintercepts",
            env!("CARGO_BIN_EXE_conformance"),
        ]);
        valgrind.arg(Package::standard().library()).args(["--brief", "--large=0"]).args(names);
        valgrind.read().unwrap();
    };
    std::thread::scope(|scope| SAMPLE.map(|names| _ = scope.spawn(move || check(names))));
}
