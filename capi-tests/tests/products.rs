//! The matrix product as a guest. The scenarios are in `programs/products.cpp`.

mod support;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use xtask::Run;

fn build(name: &str, options: &[&str]) -> PathBuf {
    let arguments = [&["-O1", "capi-tests/programs/products.cpp", "-lrekern", "-ldl"], options];
    support::program(name, "c++", "c++11", &arguments.concat())
}

static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| build("products", &[]));

fn scenario(name: &str) -> Command {
    let mut command = Command::new(&*PROGRAM);
    command.arg(name).env_clear();
    command
}

#[test]
fn it_runs_in_a_plugins_constructor_once_the_pool_has_started() {
    let plugin = build("products_plugin.so", &["-DPLUGIN", "-shared", "-fPIC"]);
    scenario("in_a_plugins_constructor").env("PLUGIN", plugin).read().unwrap();
}

#[test]
fn neither_the_threads_nor_an_exhausted_heap_change_a_bit() {
    scenario("same_bits").read().unwrap();
}

#[test]
fn sums_of_millions_of_terms_stay_accurate() {
    scenario("long_sums").read().unwrap();
}

#[test]
#[cfg(target_arch = "x86_64")]
fn it_uses_the_best_instructions_that_are_allowed_and_reads_no_sysfs() {
    let avx2 = if is_x86_feature_detected!("avx2") { "fused\n" } else { "unfused\n" };
    let best = if is_x86_feature_detected!("avx512vl") { "fused, 16 lanes\n" } else { avx2 };
    assert_eq!(scenario("instructions").read().unwrap(), best);
    for (cap, expected) in [("sse2", "unfused\n"), ("avx2", avx2), ("avx512", best)] {
        assert_eq!(scenario("instructions").env("REKERN_CPU", cap).read().unwrap(), expected);
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(has_qemu), ignore = "needs qemu-user")]
fn it_runs_on_a_cpu_with_fma_but_no_avx2() {
    let mut qemu = Command::new("qemu-x86_64");
    qemu.args(["-cpu", "Opteron_G5"]).arg(&*PROGRAM).arg("instructions");
    assert_eq!(qemu.env_remove("REKERN_CPU").read().unwrap(), "unfused\n");
}
