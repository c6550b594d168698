//! The table of cases, on each instruction set of this machine and with each source of GEMM.

mod support;

use std::process::Command;

use xtask::Run;
use xtask::package::{Package, UNOPTIMISED};

/// Found here, apart from the library, so that a fault in its detection shows.
fn instruction_sets() -> Vec<&'static str> {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::is_x86_feature_detected as has;
        let ice_lake =
            has!("avx512vbmi2") && has!("avx512bitalg") && has!("avx512ifma") && has!("gfni");
        [("sse2", true), ("avx2", has!("avx2") && has!("fma")), ("avx512", ice_lake)]
            .into_iter()
            .filter_map(|(name, present)| present.then_some(name))
            .collect()
    }
    #[cfg(not(target_arch = "x86_64"))]
    vec!["neon"]
}

fn conformance(package: &Package) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_conformance"));
    command.arg(package.library()).env_remove("REKERN_CPU");
    command
}

fn on_each_instruction_set(arguments: &[&str]) {
    let run = |seed: usize, set: &str| {
        let mut command = conformance(Package::standard());
        // Large shapes take the same paths on every set, so the older ones get a sample.
        command.args((instruction_sets().last() != Some(&set)).then_some("--large=1"));
        command.env("REKERN_CPU", set).arg(format!("--variant={seed}")).args(arguments);
        let report = command.read().unwrap();
        assert!(report.contains(&format!("instruction set: {set}\n")), "{report}");
        println!("{report}");
    };
    std::thread::scope(|scope| {
        for (seed, set) in instruction_sets().into_iter().enumerate() {
            scope.spawn(move || run(seed, set));
        }
    });
}

#[test]
fn every_case_holds_on_each_instruction_set() {
    on_each_instruction_set(&[]);
}

#[test]
fn every_case_holds_on_a_small_stack_with_traps_on_and_the_heap_exhausted() {
    on_each_instruction_set(&["--hostile", "--large=1"]);
}

/// On a Skylake server they alone use AVX-512, so no run above reaches those kernels.
#[test]
fn products_hold_on_the_default_instruction_set() {
    let products = ["--large=1", "gemm", "rk_conv", "rk_rnn", "log_probs"];
    for mode in ["--variant=7", "--hostile"] {
        conformance(Package::standard()).arg(mode).args(products).read().unwrap();
    }
}

#[test]
#[ignore = "takes minutes for each instruction set"]
fn every_float_is_within_four_ulp() {
    on_each_instruction_set(&["--every-float"]);
}

#[test]
fn the_best_instruction_set_is_the_default() {
    let report = conformance(Package::standard()).arg("rk_fill").read().unwrap();
    assert!(
        report.contains(&format!("instruction set: {}\n", instruction_sets().last().unwrap())),
        "{report}"
    );
    assert!(report.contains("blas=embedded"), "{report}");
}

#[test]
#[cfg_attr(not(has_openblas), ignore = "needs OpenBLAS")]
fn products_hold_with_the_system_blas() {
    let package =
        Package::install("system-blas", &["-DREKERN_BLAS=system".into(), UNOPTIMISED.into()])
            .unwrap();
    assert!(conformance(&package).arg("gemm").read().unwrap().contains("blas=system"));
    let imports = Command::new("nm").arg("-Du").arg(package.library()).read().unwrap();
    assert!(imports.contains("cblas_sgemm") && imports.contains("cblas_dgemm"));
    // Here librekern imports the very names that librekern_blas exports.
    let caller = support::blas_caller("blas_on_system", &package, &["-lrekern_blas"]);
    Command::new(caller).arg("agrees_with_plain_loops").read().unwrap();
    support::consume("blas", &[format!("-DWHERE={}", package.prefix.display())]);
}
